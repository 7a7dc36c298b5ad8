#include "kernels/nonbonded/dispersion_pairs.hpp"

#include "kernels/device/launch.hpp"
#include "kernels/model/dispersion_mesh.hpp"

namespace lockstep {

DispersionPairs::DispersionPairs(const Stream& stream, const AtomView& atoms, Region region,
                                 const System& system, const Grouping& grouping)
    : stream_(stream),
      atoms_(atoms),
      region_(region),
      cutoffSquared_(static_cast<float>(square(system.interactions.lennardJonesEnd()))),
      exclusions_(stream, findExcludedGroups(system.topology, grouping)) {
    const double beta = dispersionBetaOf(system.interactions);
    const double cutoff = system.interactions.lennardJonesEnd();
    share_ = fitDispersionShare(beta, cutoff);
    if (system.interactions.shiftLennardJones) {
        shift_ = static_cast<float>(dispersionShareAt(cutoff, beta).value);
    }
    const auto chargeOf = [&](const Atom& atom) {
        return DispersionCharge{
            static_cast<float>(dispersionChargeOf(system.topology, atom.type)),
            static_cast<float>(dispersionChargeOf(system.topology, atom.in(EndState::B).type))};
    };
    charges_ = Buffer(stream, grouping.tabulate(system.topology, chargeOf));
}

void DispersionPairs::compute(const Rows& rows, const StepContext& context) const {
    const int lanes = stream_.onDevice() ? 8 : 1;
    launchSumming(stream_, rows.count * atoms_.layout.groupSize * lanes,
                  RemoveMeshDispersion{atoms_, context, region_, rows, lanes, share_, cutoffSquared_, shift_,
                                       charges_.data(), exclusions_.view()},
                  context.sums());
}

}  // namespace lockstep
