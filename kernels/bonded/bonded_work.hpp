#pragma once

#include "kernels/bonded/correction_map.hpp"
#include "kernels/bonded/local_terms.hpp"
#include "kernels/perturbed/mixed_potential.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace lockstep {

/// The kinds that only the general kernel computes right.
inline constexpr std::array kGeneralKinds{TermKind::ListedPair, TermKind::RestraintPotential,
                                          TermKind::RestrictedAngle, TermKind::RestrictedDihedral,
                                          TermKind::BendingTorsion};

/// What the kernels of both sides are given.
struct BondedInputs {
    AtomView atoms;
    StepContext context;
    Chunks chunks;
    const TermType* types;
    const MapNode* mapNodes;
    int mapSide;
    /// Only the general kernel handles perturbed terms, atoms that are far apart and rare kinds, so that
    /// other inputs pay nothing for them.
    bool isGeneral;
    const Parameters* perturbations;
    MixedPotential listed, nonbonded;
};

/// Both overwrite the bonded forces, chunk by chunk.
void computeChunksOnGpu(const Stream& stream, const BondedInputs& inputs);
template <InstructionSet Set>
void computeChunksInPacks(const BondedInputs& inputs);

template <int Atoms>
using AtomCount = std::integral_constant<int, Atoms>;

/// Calls `apply(AtomCount, formula)` if `kind` is one whose formula takes packs, and returns whether it is.
template <class Real, class Apply>
LOCKSTEP_HD bool withCommonFormula(TermKind kind, const ParametersOf<Real>& p, const Apply& apply) {
    constexpr AtomCount<2> kTwo;
    constexpr AtomCount<3> kThree;
    constexpr AtomCount<4> kFour;
    switch (kind) {
        case TermKind::Bond:
        case TermKind::HarmonicPotential:
            apply(kTwo, [&](const Points<2, Real>& at) { return harmonicBond(at, p[0], p[1]); });
            return true;
        case TermKind::QuarticBond:
            apply(kTwo, [&](const Points<2, Real>& at) { return quarticBond(at, p[0], p[1]); });
            return true;
        case TermKind::Angle:
            apply(kThree, [&](const Points<3, Real>& at) { return harmonicAngle(at, p[0], p[1]); });
            return true;
        case TermKind::CosineAngle:
            apply(kThree, [&](const Points<3, Real>& at) { return cosineAngle(at, p[0], p[1]); });
            return true;
        case TermKind::UreyBradley:
            apply(kThree, [&](const Points<3, Real>& at) { return ureyBradley(at, p[0], p[1], p[2], p[3]); });
            return true;
        case TermKind::ProperDihedral:
        case TermKind::ImproperDihedral:
            apply(kFour, [&](const Points<4, Real>& at) { return periodicDihedral(at, p[0], p[1], p[2]); });
            return true;
        case TermKind::RyckaertBellemans:
        case TermKind::FourierDihedral:
            apply(kFour, [&](const Points<4, Real>& at) { return ryckaertBellemans(at, p); });
            return true;
        case TermKind::HarmonicImproper:
            apply(kFour, [&](const Points<4, Real>& at) { return harmonicDihedral(at, p[0], p[1]); });
            return true;
        default:
            return false;
    }
}

/// Whether a pair's energies count as those of 1-4 pairs.
LOCKSTEP_HD bool isPair14(TermKind kind) {
    return kind == TermKind::Pair14 || kind == TermKind::ChargedPair14;
}

/// One term of any kind. It gives its forces to `chunkSums.add(atom number, fixed force)`.
template <bool General, class ChunkSums, class Total>
class OneTerm {
public:
    LOCKSTEP_HD OneTerm(const BondedInputs& inputs, const PackedTerm& term, ChunkSums& chunkSums, Total& sums)
        : inputs_(inputs), term_(term), type_(inputs.types[term.type]), chunkSums_(chunkSums), sums_(sums) {
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < kMostTermAtoms; ++atom) {
            slots_[atom] = inputs.chunks.slots[term.atoms[atom]];
        }
    }

    LOCKSTEP_HD void compute() const {
        const Parameters p = parametersNow();
        if (withCommonFormula(type_.kind, p, [&](auto atoms, const auto& formula) {
                apply<decltype(atoms)::value>(formula);
            })) {
            return;
        }
        switch (type_.kind) {
            case TermKind::CorrectionMap:
                return apply<5>([&](const Points<5>& at) {
                    const int side = inputs_.mapSide;
                    return correctionMap(at, inputs_.mapNodes + roundToInt32(p[0]) * side * side, side);
                });
            case TermKind::DihedralRestraint:
                return apply<4>([&](const Points<4>& at) { return dihedralRestraint(at, p[0], p[1], p[2]); });
            case TermKind::RestraintPotential:
                return applyRare<2>([&](const Points<2>& at) { return restraintPotential(at, p); });
            case TermKind::RestrictedAngle:
                return applyRare<3>([&](const Points<3>& at) { return restrictedAngle(at, p[0], p[1]); });
            case TermKind::RestrictedDihedral:
                return applyRare<4>([&](const Points<4>& at) { return restrictedDihedral(at, p[0], p[1]); });
            case TermKind::BendingTorsion:
                return applyRare<4>([&](const Points<4>& at) { return bendingTorsion(at, p); });
            default:
                return applyPair();
        }
    }

private:
    [[nodiscard]] LOCKSTEP_HD bool isPerturbed() const { return General && type_.perturbation >= 0; }
    [[nodiscard]] LOCKSTEP_HD const Parameters& perturbation() const {
        return inputs_.perturbations[type_.perturbation];
    }

    /// Those of a term other than a pair, at this step's lambda.
    [[nodiscard]] LOCKSTEP_HD Parameters parametersNow() const {
        Parameters now = type_.parameters;
        if (isPerturbed()) {
            const float change = inputs_.context.lambdas.changeOf(lambdaOf(type_.kind));
            LOCKSTEP_UNROLL
            for (int index = 0; index < kMostTermParameters; ++index) {
                now[index] = std::fma(change, perturbation()[index], now[index]);
            }
        }
        return now;
    }

    /// The positions of the atoms relative to the first. Each is the image nearest to the atom before it.
    template <int Atoms>
    [[nodiscard]] LOCKSTEP_HD Points<Atoms> locate() const {
        const AtomView& atoms = inputs_.atoms;
        Points<Atoms> points{};
        LOCKSTEP_UNROLL
        for (int atom = 1; atom < Atoms; ++atom) {
            const Float3 wrapped =
                atoms.metric().between(atoms.positions[slots_[atom - 1]], atoms.positions[slots_[atom]]);
            points[atom] = points[atom - 1] + (General ? atoms.nearestImage().of(wrapped) : wrapped);
        }
        return points;
    }

    template <int Atoms, class Formula>
    LOCKSTEP_HD void apply(const Formula& formula) const {
        const Points<Atoms> points = locate<Atoms>();
        const TermResult<Atoms> result = formula(points);
        addForces<Atoms>(points, result.forces);
        if constexpr (Total::kActive) {
            if (term_.isCopy) {
                return;
            }
            sums_.addEnergy(static_cast<EnergyTerm>(type_.kind), result.energy);
            if (isPerturbed()) {
                float dhdl = 0;
                LOCKSTEP_UNROLL
                for (int index = 0; index < kMostTermParameters; ++index) {
                    dhdl += result.byParameter[index] * perturbation()[index];
                }
                sums_.addDhdl(lambdaOf(type_.kind), dhdl);
            }
        }
    }

    /// For one of `kGeneralKinds`, which is left out of the other kernel.
    template <int Atoms, class Formula>
    LOCKSTEP_HD void applyRare(const Formula& formula) const {
        if constexpr (General) {
            apply<Atoms>(formula);
        }
    }

    LOCKSTEP_HD void applyPair() const {
        const Points<2> points = locate<2>();
        const float distanceSquared = squaredLength(points[1]);
        const Parameters& a = type_.parameters;
        MixedPair pair;
        if (isPerturbed()) {
            const Parameters& b = perturbation();
            pair = type_.kind == TermKind::PerturbedExclusion
                       ? inputs_.nonbonded.exclusion(distanceSquared, a[2], b[2])
                       : inputs_.listed.pair(distanceSquared, {a[0], a[1], a[2]}, {b[0], b[1], b[2]});
        } else {
            const PlainPair<float> plain = plainPair(distanceSquared, a[0], a[1], a[2]);
            pair = {{plain.lennardJones, plain.strength}, {plain.coulomb}};
        }
        const Float3 push = points[1] * pair.strength();
        addForces<2>(points, {-push, push});
        if constexpr (Total::kActive) {
            if (term_.isCopy) {
                return;
            }
            if (isPair14(type_.kind)) {
                pair.addTo(sums_, static_cast<EnergyTerm>(TermKind::Pair14), EnergyTerm::Coulomb14);
            } else {
                pair.addTo(sums_, EnergyTerm::LennardJones, EnergyTerm::Coulomb);
            }
        }
    }

    template <int Atoms>
    LOCKSTEP_HD void addForces(const Points<Atoms>& points, const Points<Atoms>& forces) const {
        SymmetricTensor virial;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Atoms; ++atom) {
            const WideForce force = inputs_.atoms.toScaled(forces[atom], slots_[atom], inputs_.context);
            chunkSums_.add(term_.atoms[atom], force.as<std::int32_t>());
            virial.addOuter(points[atom], forces[atom]);
        }
        if constexpr (Total::kActive) {
            if (!term_.isCopy) {
                sums_.addVirial(virial, -0.5F);
            }
        }
    }

    const BondedInputs& inputs_;
    PackedTerm term_;
    TermType type_;
    std::array<int, kMostTermAtoms> slots_{};
    ChunkSums& chunkSums_;
    Total& sums_;
};

}  // namespace lockstep
