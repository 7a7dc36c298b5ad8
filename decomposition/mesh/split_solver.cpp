#include "decomposition/mesh/split_solver.hpp"

namespace lockstep {

SplitSolver::Grid::Grid(const MeshTeam& team, int firstTag, const Stream& stream, const MeshView& spread)
    : fft(planDistributedFft(team, firstTag + 1, spread.size, stream)),
      charges(stream, fft->pointsOf(team.own).count()),
      whole(spread),
      owned{.size = fft->pointsOf(team.own).size,
            .chargeScale = spread.chargeScale,
            .charges = charges.data(),
            .values = fft->values()},
      halo(team, firstTag, stream, sizeof(float)) {}

SplitSolver::SplitSolver(const MeshTeam& team, const Stream& stream, const System& system, const Mesh& mesh)
    : stream_(stream), own_(team.own) {
    for (int tag = MeshTeam::kFirstTag; const MeshView& grid : mesh.grids()) {
        grids_.emplace_back(team, tag, stream, grid).fft->listMessages(transposeMessages_);
        tag += 1 + kFftTags;
    }
    for (int part = 0; const DistributedFft::Spectrum& first : grids_.front().fft->spectrum()) {
        std::vector<Complex*> spectra;
        for (const Grid& grid : grids_) {
            spectra.push_back(grid.fft->spectrum()[part].modes);
        }
        modes_.emplace_back(stream, system, mesh.grids().front().geometry, first.block, spectra);
        ++part;
    }
}

void SplitSolver::followBox() const {
    for (const ModeSolver& modes : modes_) {
        modes.followBox();
    }
}

void SplitSolver::setFootprints(const std::vector<PointSet>& footprints) {
    if (std::exchange(footprints_, footprints) == footprints) {
        return;
    }
    haloMessages_ = {};
    for (Grid& grid : grids_) {
        grid.halo.plan(
            {[&](int member) { return footprints[member]; }, {.size = grid.whole.size}},
            {[&](int member) { return PointSet::of(grid.fft->pointsOf(member)); }, grid.fft->pointsOf(own_)});
        for (const Direction direction : {Direction::Forward, Direction::Backward}) {
            grid.halo.listMessages(direction, haloMessages_[static_cast<int>(direction)]);
        }
    }
}

void SplitSolver::collectCharges() {
    for (Grid& grid : grids_) {
        grid.halo.start<PackAndClear>(Direction::Forward, grid.whole.charges);
    }
    for (Grid& grid : grids_) {
        grid.halo.finish<UnpackAdding>(grid.owned.charges);
    }
}

void SplitSolver::solve(const StepContext& context) {
    for (const Grid& grid : grids_) {
        launch(stream_, product(grid.owned.size), TakeCharges{grid.owned, context});
        grid.fft->forward();
    }
    for (const ModeSolver& modes : modes_) {
        modes.solve(context);
    }
    for (const Grid& grid : grids_) {
        grid.fft->backward();
    }
}

void SplitSolver::returnPotential() {
    for (Grid& grid : grids_) {
        grid.halo.start(Direction::Backward, grid.owned.values);
    }
    for (Grid& grid : grids_) {
        grid.halo.finish(grid.whole.values);
    }
}

void SplitSolver::findStrayCharge(GlobalSums* globalSums) const {
    for (const Grid& grid : grids_) {
        launch(stream_, product(grid.whole.size), ReportStrayCharge{grid.whole.charges, &globalSums->fault});
    }
}

}  // namespace lockstep
