#include "tests/physics/reference.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace lockstep::test {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;

Reference::Reference(const System& system)
    : system_(system),
      toFractions_(system.box.vectors.inverse()),
      beta_(system.interactions.usesMesh ? system.interactions.beta() : 0) {
    for (int cell = 0; cell < 27 && !system.box.isRectangular(); ++cell) {
        shifts_.push_back(
            system.box.vectors.rowTimes(Int3{cell / 9 - 1, cell / 3 % 3 - 1, cell % 3 - 1}.as<double>()));
    }
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        atoms_.insert(atoms_.end(), molecule.atoms.begin(), molecule.atoms.end());
        for (std::vector<int> partners : molecule.exclusions) {
            for (int& partner : partners) {
                partner += firstAtom;
            }
            exclusions_.push_back(partners);
        }
    });
}

Double3 Reference::separation(int a, int b) const {
    const Double3 plain = system_.positions[a] - system_.positions[b];
    const Double3 boxes = toFractions_.rowTimes(plain);
    const Double3 wrapped =
        plain - system_.box.vectors.rowTimes({std::rint(boxes.x), std::rint(boxes.y), std::rint(boxes.z)});
    Double3 nearest = wrapped;
    for (const Double3& shift : shifts_) {
        nearest = squaredLength(wrapped + shift) < squaredLength(nearest) ? wrapped + shift : nearest;
    }
    return nearest;
}

Reference::PairTerm Reference::pairTerm(int a, int b, double distance) const {
    const Interactions& settings = system_.interactions;
    const double charges = settings.coulombFactor * atoms_[a].charge * atoms_[b].charge;
    const double gaussian = 2 * beta_ * inv_sqrtpi * std::exp(-square(beta_ * distance));
    if (std::ranges::count(exclusions_[a], b) > 0) {
        const double smooth = std::erf(beta_ * distance) / distance;
        return {0, -charges * smooth, charges * (gaussian - smooth) / distance};
    }
    const LennardJones& type = system_.topology.lennardJones(atoms_[a].type, atoms_[b].type);
    const auto lennardJones = [&](double r) { return type.c12 / std::pow(r, 12) - type.c6 / std::pow(r, 6); };
    const auto screened = [&](double r) { return std::erfc(beta_ * r) / r; };
    return {lennardJones(distance) - (settings.shiftLennardJones ? lennardJones(settings.cutoff) : 0),
            charges * (screened(distance) - (settings.shiftCoulomb ? screened(settings.cutoff) : 0)),
            12 * type.c12 / std::pow(distance, 13) - 6 * type.c6 / std::pow(distance, 7) +
                charges * (screened(distance) + gaussian) / distance};
}

double Reference::energyMagnitude(int a, int b) const {
    const PairTerm term = pairTerm(a, b, length(separation(a, b)));
    return std::abs(term.lennardJones) + std::abs(term.coulomb);
}

ReferenceSum Reference::allPairs() const {
    ReferenceSum sum{.forces = std::vector<Double3>(atoms_.size())};
    for (int a = 0; a < system_.atoms(); ++a) {
        sum.coulomb -= system_.interactions.coulombFactor * beta_ * inv_sqrtpi * square(atoms_[a].charge);
        for (int b = 0; b < a; ++b) {
            const Double3 r = separation(a, b);
            if (length(r) >= system_.interactions.cutoff) {
                continue;
            }
            const PairTerm term = pairTerm(a, b, length(r));
            const Double3 force = normalized(r) * term.force;
            sum.lennardJones += term.lennardJones;
            sum.coulomb += term.coulomb;
            sum.forces[a] += force;
            sum.forces[b] -= force;
            const std::array moments{r.x * force.x, r.y * force.y, r.z * force.z,
                                     r.x * force.y, r.x * force.z, r.y * force.z};
            std::ranges::transform(sum.virial, moments, sum.virial.begin(),
                                   [](double total, double moment) { return total - moment / 2; });
        }
    }
    return sum;
}

ReferenceSum Reference::allWaves() const {
    const double longestWave = beta_ / pi * std::sqrt(20.0);  // Later terms are below exp(-20).
    const auto [a, b, c] = system_.box.rows();
    const Int3 most = (Double3{length(a), length(b), length(c)} * longestWave).as<int>();
    const double strength = system_.interactions.coulombFactor / (pi * system_.box.volume());
    ReferenceSum sum{.coulomb = -strength * square(pi * system_.topology.totalCharge() / beta_) / 2,
                     .forces = std::vector<Double3>(atoms_.size())};

    std::vector<std::complex<double>> phases(atoms_.size());
    const auto addWave = [&](Double3 wave, double copies) {
        const double weight =
            copies * strength * std::exp(-square(pi / beta_) * squaredLength(wave)) / squaredLength(wave);
        std::complex<double> structure;
        for (int atom = 0; atom < system_.atoms(); ++atom) {
            phases[atom] = atoms_[atom].charge * std::polar(1.0, 2 * pi * dot(wave, system_.positions[atom]));
            structure += phases[atom];
        }
        const double energy = weight * std::norm(structure) / 2;
        sum.coulomb += energy;
        const Double3 strain = wave * (2 * (square(pi / beta_) + 1 / squaredLength(wave)));
        const std::array moments{1 - wave.x * strain.x, 1 - wave.y * strain.y, 1 - wave.z * strain.z,
                                 -wave.x * strain.y,    -wave.x * strain.z,    -wave.y * strain.z};
        std::ranges::transform(sum.virial, moments, sum.virial.begin(),
                               [&](double total, double moment) { return total - energy * moment / 2; });
        for (int atom = 0; atom < system_.atoms(); ++atom) {
            sum.forces[atom] += wave * (2 * pi * weight * std::imag(phases[atom] * std::conj(structure)));
        }
    };
    for (int x = 0; x <= most.x; ++x) {
        for (int y = -most.y; y <= most.y; ++y) {
            for (int z = -most.z; z <= most.z; ++z) {
                const Double3 wave = toFractions_.timesColumn(Int3{x, y, z}.as<double>());
                if (length(wave) > 0 && length(wave) < longestWave) {
                    addWave(wave, x > 0 ? 2 : 1);  // Opposite waves contribute alike.
                }
            }
        }
    }
    return sum;
}

double rmsDifference(const std::vector<Double3>& a, const std::vector<Double3>& b) {
    double sum = 0;
    for (std::size_t index = 0; index < a.size(); ++index) {
        sum += squaredLength(a[index] - b.at(index));
    }
    return std::sqrt(sum / static_cast<double>(a.size()));
}

double rms(const std::vector<Double3>& vectors) {
    return rmsDifference(vectors, std::vector<Double3>(vectors.size()));
}

}  // namespace lockstep::test
