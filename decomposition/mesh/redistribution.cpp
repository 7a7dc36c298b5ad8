#include "decomposition/mesh/redistribution.hpp"

#include <algorithm>

namespace lockstep {

namespace {

/// For each member of the team, the points that this rank has in `distribution` and that member has in
/// `other`.
std::vector<PointSet> partsOf(const MeshDistribution& distribution, const MeshDistribution& other,
                              const MeshTeam& team) {
    const PointSet own = distribution.pointsOf(team.own);
    std::vector<PointSet> parts(team.size);
    for (int member = 0; member < team.size; ++member) {
        parts[member] = intersection(own, other.pointsOf(member));
    }
    return parts;
}

int countOf(const std::vector<PointSet>& parts) {
    std::size_t count = 0;
    for (const PointSet& part : parts) {
        count += part.count();
    }
    return static_cast<int>(count);
}

}  // namespace

void Redistribution::plan(const MeshDistribution& from, const MeshDistribution& to) {
    const std::vector<PointSet> leaving = partsOf(from, to, team_);
    const std::vector<PointSet> arriving = partsOf(to, from, team_);
    const auto staying = static_cast<int>(leaving[team_.own].count());
    messages_.reserve(stream_, bytesPerPoint_ * (countOf(leaving) + countOf(arriving) - staying));
    from_ = makeEnd(from, leaving, staying);
    to_ = makeEnd(to, arriving, countOf(leaving));

    for (int member = 0; member < team_.size; ++member) {
        const std::size_t bytes =
            bytesPerPoint_ * std::max(leaving[member].count(), arriving[member].count());
        if (member != team_.own && bytes > 0) {
            std::unique_ptr<Channel>& channel = channels_[team_.firstRank + member];
            if (!channel) {
                channel = team_.transport.connect(team_.firstRank + member, tag_, stream_);
            }
            channel->reserve(bytes, bytes);
        }
    }
}

/// Lays out this rank's messages for `distribution`. In the buffer, those for other ranks begin at point
/// `place`.
Redistribution::End Redistribution::makeEnd(const MeshDistribution& distribution,
                                            const std::vector<PointSet>& parts, int place) const {
    const Int3 size = distribution.array.size;
    const Int3 strides =
        distribution.ySlowest ? Int3{size.z, size.x * size.z, 1} : Int3{size.y * size.z, size.z, 1};
    End end;
    std::vector<Piece> pieces;
    std::vector<int> offsets;
    for (int member = 0; member < team_.size; ++member) {
        const PointSet& part = parts[member];
        if (part.count() == 0) {
            continue;
        }
        const Int3 counts =
            Vec3<std::size_t>{part.planes[0].size(), part.planes[1].size(), part.planes[2].size()}.as<int>();
        pieces.push_back(
            {end.lines, counts, static_cast<int>(offsets.size()), member == team_.own ? 0 : place});
        end.lines += counts.x * counts.y;
        for (int axis = 0; axis < 3; ++axis) {
            for (const int plane : part.planes[axis]) {
                offsets.push_back((plane - distribution.array.first[axis]) * strides[axis]);
            }
        }
        if (member != team_.own) {
            end.messages[team_.firstRank + member] =
                messages_.span().subspan(bytesPerPoint_ * place, bytesPerPoint_ * part.count());
            place += product(counts);
        }
    }
    end.pieces = {stream_, pieces};
    end.offsets = {stream_, offsets};
    return end;
}

void Redistribution::startMessages() {
    for (const auto& [peer, bytes] : receiver(direction_).messages) {
        channels_.at(peer)->startReceive(bytes);
    }
    for (const auto& [peer, bytes] : sender(direction_).messages) {
        channels_.at(peer)->startSend(bytes);
    }
}

void Redistribution::finishMessages() {
    for (const auto& [peer, bytes] : receiver(direction_).messages) {
        channels_.at(peer)->finishReceive();
    }
    for (const auto& [peer, bytes] : sender(direction_).messages) {
        channels_.at(peer)->finishSend();
    }
}

void Redistribution::listMessages(Direction direction, std::vector<Message>& messages) const {
    for (const auto& [peer, bytes] : sender(direction).messages) {
        messages.push_back({peer, bytes.size()});
    }
}

}  // namespace lockstep
