// The three sources of force. Each runs on the side of its stream and overwrites a force array of its own.
#pragma once

#include "app/step/phase_timers.hpp"
#include "app/step/schedule.hpp"
#include "kernels/bonded/bonded.hpp"
#include "kernels/nonbonded/nonbonded.hpp"
#include "kernels/pairlist/pair_list.hpp"
#include "kernels/pme/mesh.hpp"

namespace lockstep {

class ForceTask {
public:
    explicit ForceTask(const Stream& stream) : stream_(stream) {}
    virtual ~ForceTask() = default;

    [[nodiscard]] const Stream& stream() const { return stream_; }
    virtual void compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) = 0;

private:
    const Stream& stream_;
};

class PairTask final : public ForceTask {
public:
    PairTask(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping,
             const ListPlan& plan, const CellGrid& grid)
        : ForceTask(stream),
          list_(stream, atoms, system, grouping, plan, grid),
          nonbonded_(stream, atoms, system, grouping, plan.imaging) {}

    void compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) override;

private:
    PairList list_;
    Nonbonded nonbonded_;
};

class BondedTask final : public ForceTask {
public:
    BondedTask(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping)
        : ForceTask(stream), bonded_(stream, atoms, system, grouping) {}

    void compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) override;

private:
    Bonded bonded_;
};

class MeshTask final : public ForceTask {
public:
    MeshTask(const Stream& stream, const System& system, std::span<const Position> positions,
             FixedForce* forces)
        : ForceTask(stream), mesh_(stream, system, positions, forces) {}

    void compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) override;

private:
    Mesh mesh_;
};

}  // namespace lockstep
