#include "app/step/particle_rank.hpp"

#include <fmt/format.h>

#include <ranges>

namespace lockstep {

void ParticleRank::step(const StepWork& work) {
    sharePositions(work);
    if (link_) {
        // The GPU computes while the host passes the positions on, and the mesh rank while the CPU does.
        {
            meshStream_.wait(atoms_.positionsReady(meshStream_.side()));
            const auto timer = timers_.time(Phase::SendPositions, meshStream_);
            link_->startExchange();
            computeForcesOn(Side::Device, work);
            link_->finishSendingPositions();
        }
        computeForcesOn(Side::Host, work);
        const auto timer = timers_.time(Phase::WaitForForces, updateStream());
        link_->finishReceivingForces();
        join(meshStream_);
    } else {
        computeForcesOn(Side::Device, work);
        computeForcesOn(Side::Host, work);
    }
    collectForces();
    if (work.takesSnapshot()) {
        snapshot_ = atoms_.snapshot(work.step);
    }
    integrate(work);
}

ParticleRank::ParticleRank(const System& system, const RunPlan& plan, Transport* transport,
                           PhaseTimers& timers)
    : placement_(plan.particlePlacement()),
      timers_(timers),
      atoms_(system, plan.grouping, placement_),
      meshStream_(placement_.mesh.value_or(Side::Host), Priority::Urgent),
      bondedStream_(placement_.bonded.value_or(Side::Host), Priority::Urgent),
      grid_(system.box, plan.schedule.lists.outerRadius, plan.grouping.groupCount()),
      sort_(updateStream(), atoms_.view(placement_.update), plan.grouping, grid_),
      leapfrog_(updateStream(), atoms_.view(placement_.update), system, plan.grouping),
      coupling_(updateStream(), atoms_.view(placement_.update), system, plan.grouping),
      energyBook_(system) {
    if (placement_.mesh) {
        const AtomView view = atoms_.view(meshStream_.side());
        const auto slots = static_cast<std::size_t>(view.layout.slots());
        const LinkBuffers buffers{{view.positions, slots}, {view.meshForces, slots}};
        if (transport != nullptr) {
            link_.emplace(*transport, plan.ranks.linkPeer(0), meshStream_, buffers);
        } else {
            tasks_.push_back(
                std::make_unique<MeshTask>(meshStream_, system, buffers.positions, view.meshForces));
        }
    }
    if (placement_.bonded) {
        tasks_.push_back(std::make_unique<BondedTask>(bondedStream_, atoms_.view(bondedStream_.side()),
                                                      system, plan.grouping));
    }
    tasks_.push_back(std::make_unique<PairTask>(atoms_.stream(placement_.pairs),
                                                atoms_.view(placement_.pairs), system, plan.grouping,
                                                plan.schedule.lists, grid_));

    const std::int64_t firstStep = plan.schedule.firstStep;
    if (!system.dynamics.continuation) {
        leapfrog_.constrainStart(atoms_.context(placement_.update, firstStep, false));
        failOn(takeTally().fault, firstStep);
        if (plan.schedule.intervals.momentumRemoval > 0) {
            coupling_.removeMomentum();
        }
    }
    coupling_.measureBefore(firstStep);
}

void ParticleRank::sharePositions(const StepWork& work) {
    if (work.searches) {
        const auto timer = timers_.time(Phase::Sort, updateStream());
        sort_.run();
        atoms_.shareOrder();
    }
    const auto timer = timeCopies(Phase::CopyPositions);
    atoms_.sharePositions();
}

void ParticleRank::computeForcesOn(Side side, const StepWork& work) {
    const auto isHere = [side](const auto& task) { return task->stream().side() == side; };
    for (const auto& task : tasks_ | std::views::filter(isHere)) {
        task->stream().wait(atoms_.positionsReady(side));
        task->compute(work, atoms_.context(side, work.step, work.computesEnergy), timers_);
    }
    for (const auto& task : tasks_ | std::views::filter(isHere)) {
        join(task->stream());
    }
}

void ParticleRank::join(const Stream& stream) {
    if (const Stream& main = atoms_.stream(stream.side()); &stream != &main) {
        forcesReady_.record(stream);
        main.wait(forcesReady_);
    }
}

void ParticleRank::collectForces() {
    const auto timer = timeCopies(Phase::CopyForces);
    atoms_.collectForces();
}

std::optional<PhaseTimers::Scope> ParticleRank::timeCopies(Phase phase) {
    if (!placement_.spansBothSides()) {
        return std::nullopt;
    }
    return std::make_optional<PhaseTimers::Scope>(timers_, phase, atoms_.stream(Side::Device));
}

void ParticleRank::integrate(const StepWork& work) {
    {
        const auto timer = timers_.time(Phase::Update, updateStream());
        leapfrog_.step(atoms_.context(placement_.update, work.step, work.computesEnergy),
                       work.rescalesVelocities ? coupling_.drawVelocityFactors(work.step) : nullptr);
    }
    if (work.measuresKineticEnergy) {
        const auto timer = timers_.time(Phase::Coupling, updateStream());
        coupling_.measureBefore(work.step + 1);
    }
    if (work.removesMomentum) {
        const auto timer = timers_.time(Phase::Coupling, updateStream());
        coupling_.removeMomentum();
    }
}

Energies ParticleRank::energies(std::int64_t step, const EnergySums& sums) const {
    return energyBook_.balance(step, sums, coupling_.kineticEnergy(), coupling_.thermostatEnergy());
}

void ParticleRank::failOn(const FaultRecord& fault, std::int64_t step) const {
    if (!fault.occurred()) {
        return;
    }
    constexpr std::array kWhat{"the force on atom {} is beyond the range of the sums, or not a number",
                               "the charge at a mesh point is beyond the range of the sums",
                               "the constraints on atom {} have no solution",
                               "atom {} crossed much of the box in one step",
                               "the bonds around atom {} are stretched far beyond their length"};
    const std::int64_t faultStep = step - (static_cast<std::uint32_t>(step) - fault.step());
    throw Error(
        ExitCode::RunFailed,
        fmt::format("step {}: {}. The system is unstable: minimise it, or shorten the time step.", faultStep,
                    fmt::format(fmt::runtime(kWhat[static_cast<int>(fault.kind())]),
                                atoms_.atomInSlot(fault.slot()) + 1)));
}

}  // namespace lockstep
