#pragma once

#include <array>
#include <vector>

#include "kernels/model/grouping.hpp"

namespace lockstep {

struct ListError {
    double drift = 0;     ///< kJ/mol/ps per atom
    double pressure = 0;  ///< bar
    double overlaps = 0;  ///< Unlisted pairs that fly into each other's repulsive wall, per ps and atom.
};

/// Estimates the error from pairs that were outside a list when it was made and enter the cut-off during its
/// life, as `verlet-buffer-tolerance` defines it: free flight, and no cancellation of signs. The density is
/// that around the input's atoms, not that of the box.
///
/// The potential near the cut-off says nothing of a pair that crosses all of it unseen, as pairs in a gas
/// can. One such overlap may ruin a run, so they are counted apart.
///
/// A list holds a pair of groups if any two of their atoms are near. So an atom is protected by its *lead*:
/// how much closer to the partner the foremost atom of its group is. Leads are sampled from the input's
/// coordinates.
class BufferModel {
public:
    BufferModel(const System& system, const Grouping& grouping);

    /// For a list that is used on `lifetime` steps and reaches `buffer` nm beyond the cut-off. `byAnchors` is
    /// for a list that may judge a pair by the distance of its anchors, as the far shell does. Its
    /// Lennard-Jones terms then get no lead.
    [[nodiscard]] ListError errorOf(int lifetime, double buffer, bool byAnchors = false) const;
    [[nodiscard]] double smallestBuffer(int lifetime, ListError allowed, bool byAnchors = false) const;
    /// Beyond the Coulomb cut-off, for the `drift` that missed Coulomb terms alone may cause.
    [[nodiscard]] double smallestCoulombBuffer(int lifetime, double drift) const;

    /// By order of the derivative. A compact screening's potential starts with the third.
    using Expansion = std::array<double, 4>;

    /// How an atom moves in free flight.
    struct Mobility {
        double constraintGroupMass = 0;  ///< Of all that it is constrained to.
        double swingMass = 0;  ///< Its effective mass when it swings about its constraint group's centre.
        double arm = 0;        ///< nm from that centre; 0 for the centre itself.

        auto operator<=>(const Mobility&) const = default;
    };

private:
    /// Pairs between two classes of mobility whose leads add up to `lead`. Each array holds the sums over
    /// those pairs of the magnitudes of a potential and of its first derivatives at its cut-off.
    struct PairClass {
        Mobility first, second;
        double lead = 0;
        Expansion coulomb{}, lennardJones{};
        double repelling = 0;  ///< The number of pairs that have a repulsive wall.
    };

    [[nodiscard]] double variance(const Mobility& mobility, double time) const;
    /// The width of the Gaussian by which such pairs move apart while a list lasts.
    [[nodiscard]] double spreadOf(const PairClass& pair, int lifetime) const;
    [[nodiscard]] double coulombDrift(int lifetime, double buffer) const;
    /// From the sum over pairs of the energy that they miss, by `penetration` from `radius`.
    [[nodiscard]] double driftOf(double energy, int lifetime, double radius) const;

    double cutoff_, coulombCutoff_, timeStep_, thermalEnergy_, volume_, atoms_;
    double wallRadius_ = 0;  ///< The largest.
    double diluteShare_ = 0;
    std::vector<PairClass> pairs_;
};

}  // namespace lockstep
