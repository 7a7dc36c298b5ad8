#include "kernels/collective/slab_correction.hpp"

#include "kernels/core/units.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

ByEndState chargesOf(const Atom& atom) {
    return {static_cast<float>(atom.charge), static_cast<float>(atom.in(EndState::B).charge)};
}

}  // namespace

SlabCorrection::SlabCorrection(const Stream& stream, const AtomView& atoms, const System& system,
                               const Grouping& grouping)
    : atoms_(atoms),
      coulombFactor_(system.interactions.coulombFactor),
      netCharges_{static_cast<float>(system.topology.totalCharge(EndState::A)),
                  static_cast<float>(system.topology.totalCharge(EndState::B))},
      charges_(stream, grouping.tabulate(system.topology, chargesOf)),
      dipoles_(stream, 1),
      moments_(stream, 1) {}

SlabInputs SlabCorrection::inputsFor(const StepContext& context) const {
    return {atoms_, context, charges_.data(), netCharges_, static_cast<float>(2 * kPi * coulombFactor_)};
}

void SlabCorrection::measure(const Stream& stream, const StepContext& context, bool /*searches*/,
                             const SumOverDomains& sumOverDomains) {
    launchSumming(stream, atoms_.layout.homeSlots(), SumDipole{inputsFor(context)}, moments_.data());
    sumOverDomains(integersOf(moments_.span()));
    launchSumming(stream, 1, TakeDipole{inputsFor(context), moments_.data(), dipoles_.data()},
                  sumsOfFirstDomain(atoms_, context));
}

void SlabCorrection::apply(const Stream& stream, const StepContext& context) const {
    launch(stream, atoms_.layout.homeSlots(), ApplySlabForce{inputsFor(context), dipoles_.data()});
}

}  // namespace lockstep
