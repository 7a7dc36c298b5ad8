#include "app/compare/replay/gap.hpp"

#include <algorithm>
#include <numeric>

namespace lockstep::compare {
namespace {

GapSize sizeOf(const std::vector<double>& gaps) {
    const double squares = std::inner_product(gaps.begin(), gaps.end(), gaps.begin(), 0.0);
    return {std::sqrt(squares / static_cast<double>(gaps.size())), std::ranges::max(gaps)};
}

}  // namespace

std::vector<double> atomMasses(const System& system) {
    std::vector<double> masses;
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int /*firstAtom*/) {
        std::ranges::transform(molecule.atoms, std::back_inserter(masses), &Atom::mass);
    });
    return masses;
}

double StateGap::shareOf(const StateGap& limit) const {
    return std::max({positions.rms / limit.positions.rms, positions.largest / limit.positions.largest,
                     velocities.rms / limit.velocities.rms, velocities.largest / limit.velocities.largest});
}

AtomGaps::AtomGaps(const Snapshot& a, const Snapshot& b, const std::vector<double>& masses)
    : positions(masses.size()), velocities(masses.size()) {
    const Metric metric(a.box);
    for (std::size_t atom = 0; atom < masses.size(); ++atom) {
        if (masses[atom] > 0) {
            positions[atom] = length(metric.between(a.positions[atom], b.positions[atom]));
            velocities[atom] = length(a.velocities[atom].as<double>() - b.velocities[atom].as<double>());
        }
    }
    overall = {sizeOf(positions), sizeOf(velocities)};
}

}  // namespace lockstep::compare
