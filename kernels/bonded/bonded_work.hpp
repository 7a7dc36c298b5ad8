#pragma once

#include "kernels/bonded/correction_map.hpp"
#include "kernels/bonded/local_terms.hpp"
#include "kernels/core/nearest_image.hpp"
#include "kernels/perturbed/mixed_potential.hpp"

namespace lockstep {

/// Zeroes the bonded forces. One item a slot. It is a kernel because, in a graph, a memset loses the priority
/// of its stream.
struct ClearForces {
    WideForce* forces;

    LOCKSTEP_HD void operator()(int slot) const { forces[slot] = {}; }
};

/// The kinds that only the general kernel computes right.
inline constexpr std::array kGeneralKinds{TermKind::ListedPair, TermKind::RestraintPotential,
                                          TermKind::RestrictedAngle, TermKind::RestrictedDihedral,
                                          TermKind::BendingTorsion};

/// Computes bonded terms, one an item. Only the `General` kernel handles perturbed terms, atoms that are far
/// apart and rare kinds, so that other inputs pay nothing for them.
template <bool General>
struct ComputeTerm {
    AtomView atoms;
    StepContext context;
    const PackedTerm* terms;
    const MapNode* mapNodes;
    int mapSide;
    NearestImage nearestImage;
    const Parameters* perturbations;
    MixedPotential listed, nonbonded;

    template <class Total>
    LOCKSTEP_HD void operator()(int index, Total& sums) const {
        const PackedTerm term = terms[index];
        const Parameters p = parametersOf(term);
        switch (term.kind) {
            case TermKind::Bond:
            case TermKind::HarmonicPotential:
                return apply<2>(term, sums,
                                [&](const Points<2>& at) { return harmonicBond(at, p[0], p[1]); });
            case TermKind::QuarticBond:
                return apply<2>(term, sums, [&](const Points<2>& at) { return quarticBond(at, p[0], p[1]); });
            case TermKind::Angle:
                return apply<3>(term, sums,
                                [&](const Points<3>& at) { return harmonicAngle(at, p[0], p[1]); });
            case TermKind::CosineAngle:
                return apply<3>(term, sums, [&](const Points<3>& at) { return cosineAngle(at, p[0], p[1]); });
            case TermKind::UreyBradley:
                return apply<3>(term, sums,
                                [&](const Points<3>& at) { return ureyBradley(at, p[0], p[1], p[2], p[3]); });
            case TermKind::ProperDihedral:
            case TermKind::ImproperDihedral:
                return apply<4>(term, sums,
                                [&](const Points<4>& at) { return periodicDihedral(at, p[0], p[1], p[2]); });
            case TermKind::RyckaertBellemans:
            case TermKind::FourierDihedral:
                return apply<4>(term, sums, [&](const Points<4>& at) { return ryckaertBellemans(at, p); });
            case TermKind::HarmonicImproper:
                return apply<4>(term, sums,
                                [&](const Points<4>& at) { return harmonicDihedral(at, p[0], p[1]); });
            case TermKind::CorrectionMap:
                return apply<5>(term, sums, [&](const Points<5>& at) {
                    return correctionMap(at, mapNodes + roundToInt32(p[0]) * mapSide * mapSide, mapSide);
                });
            case TermKind::DihedralRestraint:
                return apply<4>(term, sums,
                                [&](const Points<4>& at) { return dihedralRestraint(at, p[0], p[1], p[2]); });
            case TermKind::Pair14:
            case TermKind::ChargedPair14:
            case TermKind::ListedPair:
            case TermKind::PerturbedExclusion:
                return applyPair(term, sums);
            case TermKind::RestraintPotential:
                return applyRare<2>(term, sums,
                                    [&](const Points<2>& at) { return restraintPotential(at, p); });
            case TermKind::RestrictedAngle:
                return applyRare<3>(term, sums,
                                    [&](const Points<3>& at) { return restrictedAngle(at, p[0], p[1]); });
            case TermKind::RestrictedDihedral:
                return applyRare<4>(term, sums,
                                    [&](const Points<4>& at) { return restrictedDihedral(at, p[0], p[1]); });
            case TermKind::BendingTorsion:
                return applyRare<4>(term, sums, [&](const Points<4>& at) { return bendingTorsion(at, p); });
            case TermKind::Count:
                return;
        }
    }

private:
    /// Those of a term other than a pair, at this step's lambda.
    [[nodiscard]] LOCKSTEP_HD Parameters parametersOf(const PackedTerm& term) const {
        Parameters now = term.parameters;
        if (General && term.perturbation >= 0) {
            const float change = context.lambdas.changeOf(lambdaOf(term.kind));
            LOCKSTEP_UNROLL
            for (int index = 0; index < kMostTermParameters; ++index) {
                now[index] = std::fma(change, perturbations[term.perturbation][index], now[index]);
            }
        }
        return now;
    }

    /// The positions of a term's atoms relative to its first. Each is the image nearest to the atom before
    /// it.
    template <int Atoms>
    [[nodiscard]] LOCKSTEP_HD Points<Atoms> locate(const PackedTerm& term) const {
        Points<Atoms> points{};
        LOCKSTEP_UNROLL
        for (int atom = 1; atom < Atoms; ++atom) {
            const Float3 wrapped = atoms.metric.between(atoms.positions[term.atoms[atom - 1]],
                                                        atoms.positions[term.atoms[atom]]);
            points[atom] = points[atom - 1] + (General ? nearestImage.of(wrapped) : wrapped);
        }
        return points;
    }

    template <int Atoms, class Total, class Formula>
    LOCKSTEP_HD void apply(const PackedTerm& term, Total& sums, const Formula& formula) const {
        const Points<Atoms> points = locate<Atoms>(term);
        const TermResult<Atoms> result = formula(points);
        addForces<Atoms>(term, points, result.forces, sums);
        if constexpr (Total::kActive) {
            sums.addEnergy(static_cast<EnergyTerm>(term.kind), result.energy);
            if (General && term.perturbation >= 0) {
                float dhdl = 0;
                LOCKSTEP_UNROLL
                for (int index = 0; index < kMostTermParameters; ++index) {
                    dhdl += result.byParameter[index] * perturbations[term.perturbation][index];
                }
                sums.addDhdl(lambdaOf(term.kind), dhdl);
            }
        }
    }

    /// For one of `kGeneralKinds`, which is left out of the other kernel.
    template <int Atoms, class Total, class Formula>
    LOCKSTEP_HD void applyRare(const PackedTerm& term, Total& sums, const Formula& formula) const {
        if constexpr (General) {
            apply<Atoms>(term, sums, formula);
        }
    }

    template <class Total>
    LOCKSTEP_HD void applyPair(const PackedTerm& term, Total& sums) const {
        const Points<2> points = locate<2>(term);
        const float distanceSquared = squaredLength(points[1]);
        const Parameters& a = term.parameters;
        MixedPair pair;
        if (General && term.perturbation >= 0) {
            const Parameters& b = perturbations[term.perturbation];
            pair = term.kind == TermKind::PerturbedExclusion
                       ? nonbonded.exclusion(distanceSquared, a[2], b[2])
                       : listed.pair(distanceSquared, {a[0], a[1], a[2]}, {b[0], b[1], b[2]});
        } else {
            const PlainPair plain = plainPair(distanceSquared, a[0], a[1], a[2]);
            pair = {{plain.lennardJones, plain.strength}, {plain.coulomb}};
        }
        const Float3 push = points[1] * pair.strength();
        addForces<2>(term, points, {-push, push}, sums);
        if constexpr (Total::kActive) {
            if (term.kind == TermKind::Pair14 || term.kind == TermKind::ChargedPair14) {
                pair.addTo(sums, static_cast<EnergyTerm>(TermKind::Pair14), EnergyTerm::Coulomb14);
            } else {
                pair.addTo(sums, EnergyTerm::LennardJones, EnergyTerm::Coulomb);
            }
        }
    }

    template <int Atoms, class Total>
    LOCKSTEP_HD void addForces(const PackedTerm& term, const Points<Atoms>& points,
                               const Points<Atoms>& forces, Total& sums) const {
        SymmetricTensor virial;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Atoms; ++atom) {
            atoms.addBondedForce(term.atoms[atom], forces[atom], context);
            virial.addOuter(points[atom], forces[atom]);
        }
        if constexpr (Total::kActive) {
            sums.addVirial(virial, -0.5F);
        }
    }
};

}  // namespace lockstep
