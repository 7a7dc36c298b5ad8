#pragma once

#include "kernels/bonded/correction_map.hpp"
#include "kernels/bonded/local_terms.hpp"

namespace lockstep {

/// One item a term.
struct ComputeTerm {
    AtomView atoms;
    StepContext context;
    const PackedTerm* terms;
    const MapNode* mapNodes;
    int mapSide;

    template <class Total>
    LOCKSTEP_HD void operator()(int index, Total& sums) const {
        const PackedTerm term = terms[index];
        const std::array<float, kMostTermParameters>& p = term.parameters;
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
            case TermKind::Pair14:
                return apply<2>(term, sums, [&](const Points<2>& at) {
                    const Pair14Result result = pair14(at, p[0], p[1], p[2]);
                    if constexpr (Total::kActive) {
                        sums.addEnergy(EnergyTerm::Coulomb14, result.coulombEnergy);
                    }
                    return result;
                });
            case TermKind::ChargedPair14:
            case TermKind::ListedPair:
            case TermKind::DihedralRestraint:
            case TermKind::Count:
                return;
        }
    }

private:
    /// Each atom is taken at the image nearest to the one before it.
    template <int Atoms>
    [[nodiscard]] LOCKSTEP_HD Points<Atoms> locate(const PackedTerm& term) const {
        Points<Atoms> points{};
        LOCKSTEP_UNROLL
        for (int atom = 1; atom < Atoms; ++atom) {
            points[atom] = points[atom - 1] + atoms.metric.between(atoms.positions[term.atoms[atom - 1]],
                                                                   atoms.positions[term.atoms[atom]]);
        }
        return points;
    }

    template <int Atoms, class Total, class Formula>
    LOCKSTEP_HD void apply(const PackedTerm& term, Total& sums, const Formula& formula) const {
        const Points<Atoms> points = locate<Atoms>(term);
        const auto result = formula(points);
        SymmetricTensor virial;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Atoms; ++atom) {
            const Float3 scaled = result.forces[atom] * atoms.forceScale;
            if (!(sumOfMagnitudes(scaled) < kForceLimit)) {
                context.report(FaultKind::ForceRange, term.atoms[atom]);
            }
            const FixedForce force = roundForce(scaled);
            WideForce& total = atoms.bondedForce(term.atoms[atom]);
            addAtomically(total.x, force.x);
            addAtomically(total.y, force.y);
            addAtomically(total.z, force.z);
            virial.addOuter(points[atom], result.forces[atom]);
        }
        if constexpr (Total::kActive) {
            sums.addEnergy(static_cast<EnergyTerm>(term.kind), result.energy);
            sums.addVirial(virial, -0.5F);
        }
    }
};

}  // namespace lockstep
