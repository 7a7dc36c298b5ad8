#include "kernels/pme/slab_solver.hpp"

#include <numeric>

#include "kernels/pme/grids.hpp"

namespace lockstep {
namespace {

std::unique_ptr<MeshTransforms> planTransforms(const MeshSlabs& slabs, int member, const Stream& stream) {
    if constexpr (kWithCuda) {
        if (stream.onDevice()) {
            std::unique_ptr<MeshTransforms> fast = planTransformsOnGpu(slabs, member, stream);
            return fast ? std::move(fast) : planGeneralTransforms(slabs, member, stream);
        }
    }
    return planTransformsOnCpu(slabs, member);
}

std::vector<Complex*> equalParts(std::span<Complex> whole, std::size_t count) {
    std::vector<Complex*> parts(count);
    for (std::size_t part = 0; part < count; ++part) {
        parts[part] = whole.data() + part * (whole.size() / count);
    }
    return parts;
}

/// See `Modes::order`.
std::vector<int> modeOrder(const MeshTransforms& transforms, Int3 size) {
    std::vector<int> order(size.x + size.y + modesOf(size).size.z);
    const std::array axes{std::span(order).first(size.x), std::span(order).subspan(size.x, size.y),
                          std::span(order).subspan(size.x + size.y)};
    for (const std::span<int> axis : axes) {
        std::iota(axis.begin(), axis.end(), 0);
    }
    transforms.arrange(axes[0], axes[1], axes[2]);
    return order;
}

}  // namespace

SlabSolver::SlabSolver(const Stream& stream, const System& system, const Geometry* geometry,
                       const MeshSlabs& slabs, int member)
    : slabs_(slabs),
      member_(member),
      transforms_(planTransforms(slabs, member, stream)),
      sentModes_(slabs.members > 1 ? modesOf(slabs.slabOf(member).size).count() : 0),
      sent_(stream, gridsOf(system).size() * sentModes_),
      storage_(stream, gridsOf(system).size() * slabs.columnsOf(member).count()),
      columns_(equalParts(storage_.span(), gridsOf(system).size())),
      solver_(stream, system, geometry, slabs.columnsOf(member), modeOrder(*transforms_, slabs.size),
              columns_) {}

std::span<Complex> SlabSolver::planeModesFor(int grid, int other) const {
    const MeshBlock columns = slabs_.columnsOf(other);
    const int first = columns.first.y * slabs_.slabOf(member_).size.x * columns.size.z;
    return sent_.span().subspan(std::size_t{1} * grid * sentModes_ + first,
                                slabs_.modesBetween(member_, other));
}

std::span<Complex> SlabSolver::columnModesFrom(int grid, int other) const {
    const MeshBlock columns = slabs_.columnsOf(member_);
    const int first = slabs_.slabOf(other).first.x * columns.size.y * columns.size.z;
    return {columns_[grid] + first, static_cast<std::size_t>(slabs_.modesBetween(other, member_))};
}

SlabModes SlabSolver::planeModes(int grid) const {
    const Int3 size = modesOf(slabs_.slabOf(member_).size).size;
    return {.kept = columnModesFrom(grid, member_).data(),
            .sent = sent_.data() + std::ptrdiff_t{grid} * sentModes_,
            .planes = size.x,
            .lines = size.y,
            .lineLength = size.z,
            .linesEach = slabs_.linesEach(),
            .own = member_};
}

void SlabSolver::transformPlanes(std::span<const MeshView> grids, const StepContext& context) const {
    for (int grid = 0; grid < std::ssize(grids) && slabs_.slabOf(member_).count() > 0; ++grid) {
        transforms_->transformPlanes({grids[grid].charges, 1 / grids[grid].chargeScale, context},
                                     planeModes(grid));
    }
}

void SlabSolver::solveColumns(const StepContext& context) const {
    if (storage_.size() == 0 ||
        (columns_.size() == 1 && transforms_->solveColumns(solver_.work(), context))) {
        return;
    }
    for (Complex* columns : columns_) {
        transforms_->transformColumns(columns, Direction::Forward);
    }
    solver_.solve(context);
    for (Complex* columns : columns_) {
        transforms_->transformColumns(columns, Direction::Backward);
    }
}

void SlabSolver::restorePlanes(std::span<const MeshView> grids) const {
    for (int grid = 0; grid < std::ssize(grids) && slabs_.slabOf(member_).count() > 0; ++grid) {
        transforms_->restorePlanes(planeModes(grid), grids[grid].values);
    }
}

}  // namespace lockstep
