// One step of a PP rank. A call on the GPU only queues work; a call on the CPU does it.
#include "app/step/pp_rank.hpp"
#include "app/step/step_context.hpp"

namespace lockstep {

void PpRank::step(const StepWork& work) {
    if (work.searches) {
        repartition(work);
    }
    shareHomePositions();

    // Positions leave for the mesh and the neighbours while the GPU computes the interior.
    startMesh(work);
    startHalo(Phase::HaloPositions);
    compute(Region::Interior, Side::Device, work);
    startCoupling(work);
    mesh_->passOn();
    finishHalo();

    compute(Region::Boundary, Side::Device, work);
    compute(Region::Boundary, Side::Host, work);
    collectForces(Region::Boundary);

    // The halo's forces go home during the rest of the mesh and the CPU's share of the interior.
    startHalo(Phase::HaloForces);
    mesh_->complete();
    compute(Region::Interior, Side::Host, work);
    finishHalo();
    collective_.measure(work);
    joinBoundary();
    finishMesh();
    collectForces(Region::Interior);
    collective_.apply(work);
    atoms_.setField(system_.fieldAt(work.step));

    if (work.takesSnapshot()) {
        leapfrog_.sample(samples_.data());
    }

    // Constraints that cross a domain's boundary need the neighbours' unconstrained steps.
    timers_.begin(Phase::Update, updateStream());
    const StepContext context = contextOf(atoms_, placement_.update, work);
    for (const Advance& pass : leapfrog_.passesOfStep(context, finishCoupling(work))) {
        leapfrog_.startPass(context, pass);
        exchangeConstraintHalo();
        leapfrog_.finishPass();
    }
    timers_.end(Phase::Update);
    couple(work);
}

void PpRank::shareHomePositions() {
    {
        const auto timer = timeCopies(Phase::CopyPositions, Region::Interior);
        atoms_.sharePositions(Region::Interior);
    }
    if (hasBoundaryWork()) {
        atoms_.waitForPositions(atoms_.stream(Side::Device, Region::Boundary), Region::Interior);
    }
    if (domains_) {
        timers_.begin(Phase::DomainForces, updateStream());
    }
}

void PpRank::startMesh(const StepWork& work) {
    if (placement_.mesh) {
        atoms_.waitForPositions(meshStream_, Region::Interior);
        mesh_->start(contextOf(atoms_, meshStream_.side(), work));
    }
}

void PpRank::finishMesh() {
    const bool remote = placement_.mesh && !plan_.ranks.holdsMesh(peers_.world.rank());
    const auto timer =
        remote ? std::make_optional<PhaseTimers::Scope>(timers_, Phase::WaitForForces, updateStream())
               : std::nullopt;
    mesh_->finish();
    join(meshStream_);
}

void PpRank::startHalo(Phase phase) {
    if (!domains_) {
        return;
    }
    Halo& halo = domains_->halo();
    const bool positions = phase == Phase::HaloPositions;

    haloInFlight_ = phase;
    timers_.begin(phase, haloStream());
    for (const Routes::Leg& leg : halo.routes().legs) {
        const std::size_t bytes =
            positions ? leg.out.count * sizeof(Position) : leg.in.count * sizeof(FixedForce);
        if (bytes > 0) {
            timers_.addMessage(phase, leg.peer, bytes * plan_.grouping.groupSize);
        }
    }
    positions ? halo.startPositions() : halo.startForces();
    if (!positions && hasHostInterior()) {
        timers_.end(phase);
    }
    if (!plan_.overlap) {
        finishHalo();
    }
}

void PpRank::finishHalo() {
    const std::optional<Phase> phase = std::exchange(haloInFlight_, std::nullopt);
    if (phase == Phase::HaloPositions) {
        domains_->halo().finishPositions();
        timers_.end(*phase);
        const auto timer = timeCopies(Phase::CopyPositions, Region::Boundary);
        atoms_.sharePositions(Region::Boundary);
    } else if (phase == Phase::HaloForces) {
        if (hasHostInterior()) {
            timers_.resume(*phase, haloStream());
        }
        domains_->halo().finishForces();
        timers_.end(*phase);
    }
}

void PpRank::compute(Region region, Side side, const StepWork& work) {
    for (const std::unique_ptr<ForceTask>& task : tasks_) {
        if (task->region() == region && task->stream().side() == side) {
            // The GPU's streams hold the positions' copies themselves, or have waited already.
            if (side == Side::Host) {
                atoms_.waitForPositions(task->stream(), region);
            }
            task->compute(work, contextOf(atoms_, side, work), timers_);
        }
    }
}

void PpRank::joinBoundary() {
    if (hasBoundaryWork()) {
        join(atoms_.stream(Side::Device, Region::Boundary));
    }
    if (domains_) {
        if (!updateStream().onDevice()) {
            // The host's clock times the GPU's part too.
            atoms_.stream(Side::Device, Region::Interior).synchronize();
        }
        timers_.end(Phase::DomainForces);
    }
}

void PpRank::collectForces(Region region) {
    const auto timer = timeCopies(Phase::CopyForces, region);
    atoms_.collectForces(region);
}

/// Queues, beside the forces, the couplings that this step's update needs.
void PpRank::startCoupling(const StepWork& work) {
    if (!work.couplesFirst()) {
        return;
    }
    const Stream& stream = couplingStream();
    atoms_.waitForPositions(stream, Region::Interior);
    const auto timer = timers_.time(Phase::Coupling, stream);
    if (work.measuresKineticEnergyFirst) {
        coupling_.measureBefore(stream, work.step);
    }
    if (work.queuesBarostatFirst) {
        pressure_->apply(stream, {.couples = true}, atoms_.context(placement_.update, work.step - 1, true));
    }
    if (work.rescalesVelocities) {
        coupling_.applyThermostat(stream, work.step, contextOf(atoms_, placement_.update, work));
    }
}

VelocityScaling PpRank::finishCoupling(const StepWork& work) {
    if (work.couplesFirst()) {
        join(couplingStream());
    }
    return {work.rescalesVelocities ? coupling_.scales() : nullptr,
            work.driftsBox ? pressure_->drag() : BoxDrag{}};
}

/// The update's timer pauses meanwhile.
void PpRank::exchangeConstraintHalo() {
    if (!constraintHalo_) {
        return;
    }
    timers_.end(Phase::Update);
    {
        const auto timer = timers_.time(Phase::HaloConstraints, updateStream());
        for (const Routes::Leg& leg : constraintHalo_->routes().legs) {
            if (leg.out.count > 0) {
                timers_.addMessage(Phase::HaloConstraints, leg.peer, leg.out.count * sizeof(FreeMotion));
            }
        }
        constraintHalo_->exchange();
    }
    timers_.resume(Phase::Update, updateStream());
}

void PpRank::couple(const StepWork& work) {
    if (work.measuresKineticEnergy) {
        const auto timer = timers_.time(Phase::Coupling, updateStream());
        coupling_.measureBefore(updateStream(), work.step + 1);
    }
    if (work.removesMomentum) {
        const auto timer = timers_.time(Phase::Coupling, updateStream());
        coupling_.removeMomentum(work.step);
    }
    if (work.setsEnergiesAside) {
        setEnergiesAside(work);
    } else if (work.queuesBarostat) {
        queueBarostat(work);
    }
}

void PpRank::queueBarostat(const StepWork& work) {
    const auto timer = timers_.time(Phase::Coupling, updateStream());
    StepContext context = contextOf(atoms_, placement_.update, work);
    if (!plan_.isSelfContained()) {
        if (work.couplesPressure) {
            couplingSums_.addForBarostat(context.globalSums);
        }
        context.globalSums = couplingSums_.forBarostat();
    }
    pressure_->apply(updateStream(), {work.driftsBox, work.couplesPressure}, context);
    if (work.movesBox) {
        couplingSums_.shareBox(atoms_.view(placement_.update).geometry);
        adjustAtomsToBox();
        adjustMeshToBox();
    }
}

void PpRank::setEnergiesAside(const StepWork& work) {
    EnergySums* sums = contextOf(atoms_, placement_.update, work).sums();
    updateStream().copy(sumsSetAside_.data(), sums, 1);
    if (work.queuesBarostat) {
        queueBarostat(work);
    }
    updateStream().clear(sums, 1);
    copyCouplingsToHost(work, HostCopy::SetAside);
}

void PpRank::join(const Stream& stream) {
    if (const Stream& interior = atoms_.stream(stream.side(), Region::Interior);
        stream.onDevice() && &stream != &interior) {
        forcesReady_.record(stream);
        interior.wait(forcesReady_);
    }
}

std::optional<PhaseTimers::Scope> PpRank::timeCopies(Phase phase, Region region) {
    if (!placement_.spansBothSides()) {
        return std::nullopt;
    }
    return std::make_optional<PhaseTimers::Scope>(timers_, phase, atoms_.stream(Side::Device, region));
}

}  // namespace lockstep
