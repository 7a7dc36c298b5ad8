// What the pair kernels of both sides are given.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/stream.hpp"
#include "kernels/nonbonded/pair_formula.hpp"

namespace lockstep {

struct alignas(8) PairShape {
    /// Rows of the coefficient table. A water's site has no Lennard-Jones term, and needs none.
    std::array<std::uint16_t, kWaterSite> types{};
    std::uint16_t ownExclusions = 0;
};

struct SolventPair {
    PairCoefficients coefficients;
    SwitchCoefficients switchCoefficients;
    float chargeProduct = 0;
};

/// Scaled forces up to this are added without a check of the range. More than 32 such would have to push one
/// atom the same way for its sum to wrap around unseen.
constexpr std::int32_t kGentleForce = 1 << 26;

struct PairInputs {
    AtomView atoms;
    StepContext context;
    Region region = Region::Interior;

    PairForm form;  ///< The least that will do.
    PairPotential potential;
    float chargeFactor = 0;  ///< Coulomb's constant times the force scale.

    const PairShape* shapes = nullptr;  ///< By place, from the first solute group on.
    const PairCoefficients* table = nullptr;
    int types = 0;

    // Between two solvent groups nothing has to be looked up.
    PairShape solventShape;
    std::array<std::array<SolventPair, kMaxGroupSize>, kMaxGroupSize> solventPairs{};
    std::array<float, kMaxGroupSize> solventCharges{};

    // In the GPU's far shell a solvent group acts as one atom, with the terms of all its members.
    int farSolventType = 0;
    SolventPair farSolventPair;

    /// Below this sum of (force / distance)^2 over a pair of groups, no two atoms exert `kGentleForce`.
    float gentleStrengthSquared = 0;

    [[nodiscard]] LOCKSTEP_HD const PairShape& shapeAt(int place) const {
        return shapes[place - atoms.layout.firstSolute];
    }
    /// Whether the virial may be taken from the rounded forces, which costs the GPU little. With a coarser
    /// unit, rounding distant pairs shifts water's pressure by tens of bars; with this one, by 0.3 bar.
    [[nodiscard]] LOCKSTEP_HD bool roundsFinely() const { return atoms.forceScale >= 512; }
    [[nodiscard]] LOCKSTEP_HD FixedForce* output() const {
        return region == Region::Interior ? atoms.interiorForces : atoms.boundaryForces;
    }
};

/// One item a solute group. It saves the kernel one look-up an entry.
struct PlaceShapes {
    const GroupIdentity* identities;
    const PairShape* byShape;
    PairShape* byPlace;

    LOCKSTEP_HD void operator()(int item) const { byPlace[item] = byShape[identities[item].shape]; }
};

struct Tiles;
void sumTilesOnGpu(const Stream& stream, const PairInputs& inputs, const Tiles& list);
void sumPairVirialOnGpu(const Stream& stream, const PairInputs& inputs, const Tiles& list);

}  // namespace lockstep
