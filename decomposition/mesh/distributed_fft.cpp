#include "decomposition/mesh/distributed_fft.hpp"

#include <list>

namespace lockstep {

namespace {

/// Some z modes on their way through the transforms along y and x, on a stream of their own.
struct Lane {
    Stream stream;
    MeshBlock alongY, alongX;
    Buffer<Complex> yModes, xModes;
    std::unique_ptr<LineFft> yLines, xLines;
    Redistribution toY, toX;
    Event done;

    Lane(const MeshTeam& team, int firstTag, const MeshBlocks& blocks, int lane, Side side)
        : stream(side, Priority::Urgent),
          alongY(blocks.alongY(team.own, lane)),
          alongX(blocks.alongX(team.own, lane)),
          yModes(stream, alongY.count()),
          xModes(stream, alongX.count()),
          yLines(planLines({alongY.size.y, alongY.size.x * alongY.size.z, yModes.data()}, stream)),
          xLines(planLines({alongX.size.x, alongX.size.y * alongX.size.z, xModes.data()}, stream)),
          toY(team, firstTag, stream, sizeof(Complex)),
          toX(team, firstTag + 1, stream, sizeof(Complex)) {
        const MeshDistribution z{[&](int member) { return PointSet::of(blocks.alongZ(member)); },
                                 blocks.alongZ(team.own)};
        const MeshDistribution y{[&](int member) { return PointSet::of(blocks.alongY(member, lane)); },
                                 alongY, true};
        const MeshDistribution x{[&](int member) { return PointSet::of(blocks.alongX(member, lane)); },
                                 alongX};
        toY.plan(z, y);
        toX.plan(y, x);
    }
};

class TransposingFft final : public DistributedFft {
public:
    TransposingFft(const MeshTeam& team, int firstTag, Int3 size, const Stream& stream)
        : stream_(stream),
          blocks_(size, team.size),
          values_(stream, blocks_.points(team.own).count()),
          zModes_(stream, blocks_.alongZ(team.own).count()),
          zLines_(planLines(
              {size.z, blocks_.points(team.own).count() / size.z, zModes_.data(), values_.data()}, stream)) {
        for (int lane = 0; lane < MeshBlocks::kLanes; ++lane) {
            lanes_.emplace_back(team, firstTag + 2 * lane, blocks_, lane, stream.side());
        }
    }

    [[nodiscard]] MeshBlock pointsOf(int member) const override { return blocks_.points(member); }
    [[nodiscard]] float* values() const override { return values_.data(); }

    [[nodiscard]] std::vector<Spectrum> spectrum() const override {
        std::vector<Spectrum> parts;
        for (const Lane& lane : lanes_) {
            parts.push_back({lane.alongX, lane.xModes.data()});
        }
        return parts;
    }

    void forward() override {
        zLines_->forward();
        fork();
        for (Lane& lane : lanes_) {
            lane.toY.start(Direction::Forward, zModes_.data());
        }
        for (Lane& lane : lanes_) {
            lane.toY.finish(lane.yModes.data());
            lane.yLines->forward();
            lane.toX.start(Direction::Forward, lane.yModes.data());
        }
        for (Lane& lane : lanes_) {
            lane.toX.finish(lane.xModes.data());
            lane.xLines->forward();
        }
        join();
    }

    void backward() override {
        fork();
        for (Lane& lane : lanes_) {
            lane.xLines->backward();
            lane.toX.start(Direction::Backward, lane.xModes.data());
        }
        for (Lane& lane : lanes_) {
            lane.toX.finish(lane.yModes.data());
            lane.yLines->backward();
            lane.toY.start(Direction::Backward, lane.yModes.data());
        }
        for (Lane& lane : lanes_) {
            lane.toY.finish(zModes_.data());
        }
        join();
        zLines_->backward();
    }

    void listMessages(std::vector<Message>& messages) const override {
        for (const Lane& lane : lanes_) {
            for (const Direction direction : {Direction::Forward, Direction::Backward}) {
                lane.toY.listMessages(direction, messages);
                lane.toX.listMessages(direction, messages);
            }
        }
    }

private:
    void fork() {
        ready_.record(stream_);
        for (const Lane& lane : lanes_) {
            lane.stream.wait(ready_);
        }
    }

    void join() {
        for (Lane& lane : lanes_) {
            lane.done.record(lane.stream);
            stream_.wait(lane.done);
        }
    }

    const Stream& stream_;
    MeshBlocks blocks_;
    Buffer<float> values_;
    Buffer<Complex> zModes_;
    std::unique_ptr<LineFft> zLines_;
    std::list<Lane> lanes_;
    Event ready_;
};

}  // namespace

std::unique_ptr<DistributedFft> planDistributedFft(const MeshTeam& team, int firstTag, Int3 size,
                                                   const Stream& stream) {
    return std::make_unique<TransposingFft>(team, firstTag, size, stream);
}

}  // namespace lockstep
