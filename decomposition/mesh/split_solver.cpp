#include "decomposition/mesh/split_solver.hpp"

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

// Each grid has a channel to each member for its modes, and one for each run between them.
constexpr int kModeChannel = 0, kFirstRunChannel = 1, kMostRuns = 2;

template <class T>
Bytes bytesAt(T* first, int count) {
    return std::as_writable_bytes(std::span(first, count));
}

}  // namespace

SplitSolver::SplitSolver(const MeshTeam& team, const Stream& stream, const System& system, const Mesh& mesh)
    : team_(team),
      stream_(stream),
      mesh_(mesh),
      division_{system.interactions.meshSize, team.size},
      solver_(stream, system, mesh.grids().front().geometry, division_, team.own),
      chargesToSlabs_(stream),
      modesToColumns_(stream),
      modesToPlanes_(stream),
      potentialToFootprints_(stream) {
    const int points = division_.slabOf(team.own).count();
    for (int index = 0; index < std::ssize(mesh.grids()); ++index) {
        Grid& grid = grids_.emplace_back();
        grid.slabCharges = Buffer<std::int32_t>(stream, points);
        grid.slabValues = Buffer<float>(stream, points);
        slabs_.push_back({.chargeScale = mesh.grids()[index].chargeScale,
                          .charges = grid.slabCharges.data(),
                          .values = grid.slabValues.data()});
        for (int member = 0; member < team.size; ++member) {
            const Bytes planes = std::as_writable_bytes(solver_.planeModesFor(index, member));
            const Bytes columns = std::as_writable_bytes(solver_.columnModesFrom(index, member));
            if (member != team.own && !(planes.empty() && columns.empty())) {
                modesToColumns_.add(connect(member, index, kModeChannel, planes, columns));
                modesToPlanes_.add(connect(member, index, kModeChannel, columns, planes));
            }
        }
    }
}

MessageGroup::Member SplitSolver::connect(int member, int grid, int use, ConstBytes out, Bytes in) {
    const int peer = team_.firstRank + member;
    const int tag = MeshTeam::kFirstTag + grid * (kFirstRunChannel + kMostRuns) + use;
    std::unique_ptr<Channel>& channel = channels_[{peer, tag}];
    if (!channel) {
        channel = team_.transport.connect(peer, tag, stream_);
    }
    const std::size_t bytes = std::max(out.size(), in.size());
    channel->reserve(bytes, bytes);
    return {channel.get(), peer, out, in};
}

void SplitSolver::setFootprints(std::span<const Footprint> footprints) {
    chargesToSlabs_.clear();
    potentialToFootprints_.clear();
    for (int grid = 0; grid < std::ssize(grids_); ++grid) {
        planRuns(grid, footprints);
    }
}

void SplitSolver::planRuns(int index, std::span<const Footprint> footprints) {
    Grid& grid = grids_[index];
    const MeshView& own = mesh_.grids()[index];
    const auto runsBetween = [&](int footprint, int slab) {
        return runsIn(footprints[footprint].points, division_.slabOf(slab), division_.size.x);
    };
    std::size_t guestPoints = 0;
    for (int member = 0; member < team_.size; ++member) {
        for (const PlaneRun& run : runsBetween(member, team_.own)) {
            guestPoints += member != team_.own ? run.points.count() : 0;
        }
    }
    grid.guestCharges.reserve(stream_, guestPoints);
    grid.guestValues.reserve(stream_, guestPoints);

    grid.allRuns.clear();
    for (const PlaneRun& run : runsBetween(team_.own, team_.own)) {
        append({run.points, own.charges + run.firstPoint, own.values + run.firstPoint}, grid.allRuns);
    }
    std::vector<PlaneRun> allLeaving;
    std::size_t place = 0;
    for (int member = 0; member < team_.size; ++member) {
        std::vector<PlaneRun> leaving = runsBetween(team_.own, member);
        std::vector<PlaneRun> arriving = runsBetween(member, team_.own);
        const std::size_t runs = member != team_.own ? std::max(leaving.size(), arriving.size()) : 0;
        leaving.resize(runs);
        arriving.resize(runs);
        for (int run = 0; run < std::ssize(leaving); ++run) {
            const int first = leaving[run].firstPoint;
            const int out = leaving[run].points.count();
            const int in = arriving[run].points.count();
            std::int32_t* charges = grid.guestCharges.data() + place;
            float* values = grid.guestValues.data() + place;
            chargesToSlabs_.add(connect(member, index, kFirstRunChannel + run,
                                        bytesAt(own.charges + first, out), bytesAt(charges, in)));
            potentialToFootprints_.add(connect(member, index, kFirstRunChannel + run, bytesAt(values, in),
                                               bytesAt(own.values + first, out)));
            append({arriving[run].points, charges, values}, grid.allRuns);
            allLeaving.push_back(leaving[run]);
            place += in;
        }
    }
    grid.runsInSlab = grid.allRuns;
    for (const PlaneRun& run : allLeaving) {
        append({run.points, own.charges + run.firstPoint, nullptr}, grid.allRuns);
    }
}

void SplitSolver::append(const HeldRun& run, std::vector<HeldRuns>& batches) const {
    if (run.points.count() == 0) {
        return;
    }
    if (batches.empty() || batches.back().count == HeldRuns::kMost) {
        batches.push_back({.meshSize = division_.size, .itemsPerLine = stream_.onDevice() ? 8 : 1});
    }
    batches.back().add(run);
}

void SplitSolver::sumCharges(const StepContext& context) const {
    for (const Grid& grid : grids_) {
        for (const HeldRuns& runs : grid.allRuns) {
            launch(stream_, runs.items(),
                   AddRuns{runs, grid.slabCharges.data(), &mesh_.grids().front().excursions->left, context});
        }
    }
}

void SplitSolver::sharePotential() const {
    for (const Grid& grid : grids_) {
        for (const HeldRuns& runs : grid.runsInSlab) {
            launch(stream_, runs.items(), FillRuns{runs, grid.slabValues.data()});
        }
    }
}

}  // namespace lockstep
