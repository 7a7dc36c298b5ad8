// The forces that a PP rank computes itself. Each task runs in the stream of its side and region, and
// overwrites a force array of its own.
#pragma once

#include <memory>
#include <vector>

#include "app/step/domain_summary.hpp"
#include "app/step/phase_timers.hpp"
#include "app/step/run_plan.hpp"
#include "kernels/atoms/cell_grid.hpp"
#include "kernels/bonded/bonded.hpp"
#include "kernels/pairlist/work_sample.hpp"

namespace lockstep {

class ForceTask {
public:
    ForceTask(const AtomData& atoms, Side side, Region region)
        : stream_(atoms.stream(side, region)), region_(region) {}
    virtual ~ForceTask() = default;

    [[nodiscard]] const Stream& stream() const { return stream_; }
    [[nodiscard]] Region region() const { return region_; }

    /// After a repartition, queues the search of a task that has one, so that searches run side by side.
    virtual void startSearch(const StepContext& /*context*/, PhaseTimers& /*timers*/) {}
    /// Then finds the task's interactions, and counts them in `summary`.
    virtual void findWork(DomainSummary& summary, PhaseTimers& timers) = 0;
    virtual void compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) = 0;
    /// After `findWork`, counts the entries that its pair kernel reads in a step. Waits for the stream.
    virtual std::int64_t countWork() { return 0; }
    /// Adds about `density` samples for each entry that it counted as pair work.
    virtual void sampleWork(double /*density*/, std::vector<WorkSample>& /*samples*/) {}

private:
    const Stream& stream_;
    Region region_;
};

/// Any term may reach into the halo, so all are boundary work.
class BondedTask final : public ForceTask {
public:
    BondedTask(const AtomData& atoms, Side side, const System& system, const Grouping& grouping)
        : ForceTask(atoms, side, Region::Boundary), bonded_(stream(), atoms.view(side), system, grouping) {}

    void findWork(DomainSummary& summary, PhaseTimers& timers) override;
    void compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) override;

private:
    Bonded bonded_;
};

/// In the order in which they run.
std::vector<std::unique_ptr<ForceTask>> makeForceTasks(const AtomData& atoms, const System& system,
                                                       const RunPlan& plan, const CellGrid& grid);

/// The choices that `plan` makes for the GPU's pair lists, in their setting.
Tiling tilingFor(const System& system, const RunPlan& plan);

}  // namespace lockstep
