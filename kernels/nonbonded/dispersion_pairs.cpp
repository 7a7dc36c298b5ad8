#include "kernels/nonbonded/dispersion_pairs.hpp"

#include "kernels/model/dispersion_mesh.hpp"

namespace lockstep {

DispersionPairs::DispersionPairs(const Stream& stream, const AtomView& atoms, Region region,
                                 const System& system, const Grouping& grouping)
    : atoms_(atoms),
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

ListedPairs<RemoveMeshDispersion> DispersionPairs::at(const StepContext& context) const {
    return {{share_, cutoffSquared_, shift_, context.lambdas[Lambda::LennardJones], charges_.data()},
            atoms_,
            context,
            region_,
            exclusions_.view()};
}

}  // namespace lockstep
