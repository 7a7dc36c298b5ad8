// The textbook sums in double precision. They share no formula with the kernels.
#pragma once

#include <array>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep::test {

struct ReferenceSum {
    double lennardJones = 0;
    double coulomb = 0;
    std::array<double, 6> virial{};  ///< xx, yy, zz, xy, xz, yz; without the background's.
    std::vector<Double3> forces;
};

class Reference {
public:
    explicit Reference(const System& system);

    [[nodiscard]] const Atom& atom(int index) const { return atoms_[index]; }
    /// From the nearest image of `b` to `a`.
    [[nodiscard]] Double3 separation(int a, int b) const;
    /// The magnitudes of a pair's Lennard-Jones and Coulomb energies, added.
    [[nodiscard]] double energyMagnitude(int a, int b) const;

    /// Lennard-Jones and the real-space Ewald sum, with its self and exclusion terms.
    [[nodiscard]] ReferenceSum allPairs() const;
    /// The reciprocal Ewald sum over every wave vector that matters, with the neutralising background.
    [[nodiscard]] ReferenceSum allWaves() const;

private:
    struct PairTerm {
        double lennardJones = 0, coulomb = 0;
        double force = 0;  ///< Positive repels.
    };
    [[nodiscard]] PairTerm pairTerm(int a, int b, double distance) const;

    System system_;
    Triangle<double> toFractions_;
    double beta_;
    std::vector<Double3> shifts_;  ///< To the neighbours of a triclinic box.
    std::vector<Atom> atoms_;
    std::vector<std::vector<int>> exclusions_;
};

/// The root-mean-square length of `a - b`.
double rmsDifference(const std::vector<Double3>& a, const std::vector<Double3>& b);
double rms(const std::vector<Double3>& vectors);

}  // namespace lockstep::test
