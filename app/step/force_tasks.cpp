#include "app/step/force_tasks.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/nonbonded/dispersion_pairs.hpp"
#include "kernels/nonbonded/nonbonded.hpp"
#include "kernels/pairlist/row_list.hpp"
#include "kernels/perturbed/perturbed_pairs.hpp"
#include "kernels/tiles/tile_list.hpp"

namespace lockstep {
namespace {

/// `List` is the CPU's `RowList` or the GPU's `TileList`.
template <class List>
class PairTask final : public ForceTask {
public:
    PairTask(const AtomData& atoms, Region region, const System& system, const RunPlan& plan,
             const CellGrid& grid, const auto&... listOptions)
        : ForceTask(atoms, plan.placement.pairs, region),
          list_(stream(), atoms.view(stream().side()), region, system, plan.grouping, plan.schedule.lists,
                grid, listOptions...),
          nonbonded_(stream(), atoms.view(stream().side()), region, system, plan.grouping) {
        if (system.topology.hasPerturbedAtoms()) {
            perturbed_.emplace(stream(), atoms.view(stream().side()), region, system, plan.grouping);
        }
        if (system.interactions.dispersionTolerance) {
            dispersion_.emplace(stream(), atoms.view(stream().side()), region, system, plan.grouping);
        }
    }

    void startSearch(const StepContext& context, PhaseTimers& timers) override {
        const auto timer = timers.time(searchPhase(), stream());
        nonbonded_.findWork();
        list_.startSearch(context);
    }

    void findWork(DomainSummary& summary, PhaseTimers& timers) override {
        timers.resume(searchPhase(), stream());
        summary.listEntries += list_.finishSearch();
        list_.prune();
        timers.end(searchPhase());
    }

    void compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) override {
        const bool interior = region() == Region::Interior;
        if (work.prunes && !work.searches) {
            const auto timer = timers.time(interior ? Phase::Prune : Phase::BoundaryPrune, stream());
            list_.prune();
        }
        const auto timer = timers.time(interior ? Phase::Pairs : Phase::BoundaryPairs, stream());
        nonbonded_.compute(list_.view(), context);
        if (perturbed_) {
            sumListedPairs(stream(), perturbed_->at(context), list_.view());
        }
        if (dispersion_) {
            sumListedPairs(stream(), dispersion_->at(context), list_.view());
        }
    }

    std::int64_t countWork() override { return work_ = list_.countPruned(); }

    void sampleWork(double density, std::vector<WorkSample>& samples) override {
        const auto count = static_cast<int>(std::ceil(density * static_cast<double>(work_)));
        std::ranges::copy(list_.sampleWork(count), std::back_inserter(samples));
    }

private:
    [[nodiscard]] Phase searchPhase() const {
        return region() == Region::Interior ? Phase::Search : Phase::BoundarySearch;
    }

    std::int64_t work_ = 0;
    List list_;
    Nonbonded nonbonded_;
    std::optional<PerturbedPairs> perturbed_;
    std::optional<DispersionPairs> dispersion_;
};

}  // namespace

Tiling tilingFor(const System& system, const RunPlan& plan) {
    Tiling tiling = plan.tiling;
    tiling.setting = {.cutoff = system.interactions.cutoff,
                      .hasMesh = plan.placement.mesh == Side::Device && plan.ranks.pmeRanks == 0,
                      .hasBonded = plan.placement.bonded == Side::Device,
                      .hasHalo = plan.hasHalo(),
                      .ranksOnGpu = std::min(plan.ppRanksOnGpu, plan.ranks.ppRanks())};
    return tiling;
}

std::vector<std::unique_ptr<ForceTask>> makeForceTasks(const AtomData& atoms, const System& system,
                                                       const RunPlan& plan, const CellGrid& grid) {
    std::vector<std::unique_ptr<ForceTask>> tasks;
    const auto addPairs = [&](Region region) {
        if (plan.placement.pairs == Side::Device) {
            tasks.push_back(std::make_unique<PairTask<TileList>>(atoms, region, system, plan, grid,
                                                                 tilingFor(system, plan)));
        } else {
            tasks.push_back(std::make_unique<PairTask<RowList>>(atoms, region, system, plan, grid));
        }
    };
    // These fit beside the interior's tiles, while the boundary's must wait for them to end.
    if (plan.placement.bonded) {
        tasks.push_back(std::make_unique<BondedTask>(atoms, *plan.placement.bonded, system, plan.grouping));
    }
    addPairs(Region::Interior);
    if (plan.hasHalo()) {
        addPairs(Region::Boundary);
    }
    return tasks;
}

void BondedTask::findWork(DomainSummary& summary, PhaseTimers& timers) {
    const auto timer = timers.time(Phase::LocalTopology, stream());
    summary.bondedTerms += bonded_.selectTerms();
}

void BondedTask::compute(const StepWork& /*work*/, const StepContext& context, PhaseTimers& timers) {
    const auto timer = timers.time(Phase::Bonded, stream());
    bonded_.compute(context);
}

}  // namespace lockstep
