#pragma once

#include "kernels/bonded/bonded_formulas.hpp"
#include "kernels/bonded/local_terms.hpp"

namespace lockstep {

/// One item a term.
struct ComputeTerm {
    AtomView atoms;
    StepContext context;
    const PackedTerm* terms;

    template <class Total>
    LOCKSTEP_HD void operator()(int index, Total& sums) const {
        const PackedTerm term = terms[index];
        const float first = term.parameters[0];
        const float second = term.parameters[1];
        const float third = term.parameters[2];
        switch (term.kind) {
            case TermKind::Bond:
            case TermKind::HarmonicPotential: {
                const Located<2> at = locate<2>(term);
                apply(at, harmonicBond(at.points, first, second),
                      term.kind == TermKind::Bond ? EnergyTerm::Bond : EnergyTerm::HarmonicPotential, sums);
                break;
            }
            case TermKind::Angle: {
                const Located<3> at = locate<3>(term);
                apply(at, harmonicAngle(at.points, first, second), EnergyTerm::Angle, sums);
                break;
            }
            case TermKind::ProperDihedral:
            case TermKind::ImproperDihedral: {
                const Located<4> at = locate<4>(term);
                apply(at, periodicDihedral(at.points, first, second, third),
                      term.kind == TermKind::ProperDihedral ? EnergyTerm::ProperDihedral
                                                            : EnergyTerm::ImproperDihedral,
                      sums);
                break;
            }
            case TermKind::Pair14: {
                const Located<2> at = locate<2>(term);
                const Pair14Result result = pair14(at.points, first, second, third);
                apply<2>(at, result, EnergyTerm::LennardJones14, sums);
                if constexpr (Total::kActive) {
                    sums.addEnergy(EnergyTerm::Coulomb14, result.coulombEnergy);
                }
                break;
            }
        }
    }

private:
    template <int Atoms>
    struct Located {
        std::array<int, Atoms> slots;
        Points<Atoms> points;
    };

    /// Each atom is taken at the image nearest to the one before it.
    template <int Atoms>
    [[nodiscard]] LOCKSTEP_HD Located<Atoms> locate(const PackedTerm& term) const {
        Located<Atoms> at{};
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Atoms; ++atom) {
            at.slots[atom] = term.atoms[atom];
        }
        LOCKSTEP_UNROLL
        for (int atom = 1; atom < Atoms; ++atom) {
            at.points[atom] = at.points[atom - 1] + atoms.metric.between(atoms.positions[at.slots[atom - 1]],
                                                                         atoms.positions[at.slots[atom]]);
        }
        return at;
    }

    template <int Atoms, class Total>
    LOCKSTEP_HD void apply(const Located<Atoms>& at, const TermResult<Atoms>& result, EnergyTerm term,
                           Total& sums) const {
        SymmetricTensor virial;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Atoms; ++atom) {
            const Float3 scaled = result.forces[atom] * atoms.forceScale;
            if (!(sumOfMagnitudes(scaled) < kForceLimit)) {
                context.report(FaultKind::ForceRange, at.slots[atom]);
            }
            const FixedForce force = roundForce(scaled);
            WideForce& total = atoms.bondedForce(at.slots[atom]);
            addAtomically(total.x, force.x);
            addAtomically(total.y, force.y);
            addAtomically(total.z, force.z);
            virial.addOuter(at.points[atom], result.forces[atom]);
        }
        if constexpr (Total::kActive) {
            sums.addEnergy(term, result.energy);
            sums.addVirial(virial, -0.5F);
        }
    }
};

}  // namespace lockstep
