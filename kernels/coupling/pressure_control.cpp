#include "kernels/coupling/pressure_control.hpp"

#include "kernels/device/launch.hpp"

namespace lockstep {

PressureControl::PressureControl(const Stream& stream, const AtomView& atoms, const System& system,
                                 std::span<const KineticSum> kinetic)
    : stream_(stream),
      atoms_(atoms),
      system_(system),
      kinetic_(kinetic),
      corrections_(system),
      state_(stream, 1),
      givenSums_(stream, 1) {}

void PressureControl::set(const PressureState& state) {
    stream_.copy(state_.data(), &state, 1);
    stream_.synchronize();
}

void PressureControl::apply(const Stream& stream, BarostatWork work, const StepContext& context) const {
    queue(stream, work, context, &context.globalSums->sums);
}

void PressureControl::apply(BarostatWork work, const StepContext& context, const EnergySums& sums) {
    stream_.copy(givenSums_.data(), &sums, work.couples ? 1 : 0);
    queue(stream_, work, context, givenSums_.data());
}

void PressureControl::queue(const Stream& stream, BarostatWork work, const StepContext& context,
                            EnergySums* sums) const {
    launch(stream, 1,
           ApplyBarostat{.work = work,
                         .context = context,
                         .sums = sums,
                         .kinetic = kinetic_.data(),
                         .kineticSums = static_cast<int>(kinetic_.size()),
                         .correction = corrections_.virialAt(context.lambdas),
                         .cutoff = system_.interactions.cutoff,
                         .state = state_.data(),
                         .geometry = atoms_.geometry});
}

void PressureControl::adjustAtoms() const {
    const BarostatKind kind = system_.dynamics.barostat.kind;
    if (kind == BarostatKind::CellRescale) {
        launch(stream_, atoms_.layout.homeSlots(), ScaleVelocities{atoms_.velocities, state_.data()});
    }
    // As in GROMACS, only Parrinello-Rahman's box takes frozen atoms along.
    if (kind != BarostatKind::ParrinelloRahman && !system_.topology.frozenAxes.empty()) {
        launch(stream_, atoms_.layout.homeSlots(), HoldFrozenAtoms{atoms_, state_.data()});
    }
}

BoxDrag PressureControl::drag() const {
    return {&state_.data()->drag, system_.dynamics.barostat.isotropy == Isotropy::None};
}

}  // namespace lockstep
