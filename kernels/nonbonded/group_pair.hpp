// The forces between the atoms of two groups, each pair once.
//
// They are added in floating point, in an order that the topology fixes, and then rounded to integers. So
// neither the order of a list's entries nor their division among threads changes a bit.
#pragma once

#include "kernels/nonbonded/pair_inputs.hpp"
#include "kernels/tiles/tiles.hpp"

namespace lockstep {

template <int Size>
struct PairGroup {
    std::array<Float3, Size> points;
    SoluteAtoms atoms;  ///< Not read for the solvent.
};

/// With `IsMerged`, a solvent group is one atom at its anchor: see `PairInputs::farSolventType`.
template <int Size, PairForm Form, PairKind Kind, bool IsMerged = false>
class GroupPair {
public:
    static constexpr int kSolventMembers = IsMerged ? 1 : Size;
    static constexpr bool kOwnSolvent = Kind == PairKind::SolventSolvent;
    static constexpr bool kPartnerSolvent = Kind != PairKind::SoluteSolute;
    static constexpr int kOwnMembers = kOwnSolvent ? kSolventMembers : soluteMembers(Size);
    static constexpr int kPartnerMembers = kPartnerSolvent ? kSolventMembers : soluteMembers(Size);

    /// The charges of `own` must carry `PairInputs::chargeFactor`. `table` is that of `inputs`, or a copy.
    template <class Total>
    LOCKSTEP_HD GroupPair(const PairInputs& inputs, const PairCoefficients* table, const PairGroup<Size>& own,
                          const PairGroup<Size>& partner, std::uint32_t exclusions, Total& sums) {
        float coulomb = 0;
        float lennardJones = 0;
        LOCKSTEP_UNROLL
        for (int index = 0; index < kOwnMembers * kPartnerMembers; ++index) {
            const int member = index / kPartnerMembers;
            const int other = index % kPartnerMembers;
            const bool hasLennardJones = mayHaveLennardJones<Size, Form>(kOwnSolvent, member) &&
                                         mayHaveLennardJones<Size, Form>(kPartnerSolvent, other);
            const bool hasCoulomb = mayHaveCharge<Size, Form>(kOwnSolvent, member) &&
                                    mayHaveCharge<Size, Form>(kPartnerSolvent, other);
            if (!hasCoulomb && !hasLennardJones) {
                continue;
            }
            const Float3 separation = own.points[member] - partner.points[other];
            const SolventPair& known = IsMerged
                                           ? inputs.farSolventPair
                                           : inputs.solventPairs[std::min(twinOf(member), twinOf(other))]
                                                                [std::max(twinOf(member), twinOf(other))];
            AtomPair<float> pair{squaredLength(separation), 0, known.chargeProduct, known.coefficients,
                                 known.switchCoefficients};
            pair.inverseDistance = fastInverseSqrt(pair.distanceSquared);
            pair.excludeUnless(kPartnerSolvent || (exclusions & 1U << index) == 0);
            if constexpr (!kOwnSolvent) {
                pair.chargeProduct =
                    own.atoms.charges[member] *
                    (kPartnerSolvent ? inputs.solventCharges[twinOf(other)] : partner.atoms.charges[other]);
                if (hasLennardJones) {
                    const int solventType =
                        IsMerged ? inputs.farSolventType : inputs.solventShape.types[twinOf(other)];
                    const int type = kPartnerSolvent ? solventType : partner.atoms.types[other];
                    pair.coefficients = table[own.atoms.types[member] * inputs.types + type];
                    pair.switchCoefficients = inputs.potential.switchOf(pair.coefficients);
                }
            }
            const float strength =
                kOwnSolvent && index > 0
                    ? pair.template force<kOuterForm>(inputs.potential, hasCoulomb, hasLennardJones)
                    : pair.template force<Form>(inputs.potential, hasCoulomb, hasLennardJones);
            squaredStrengths_ = fma(strength, strength, squaredStrengths_);
            forces_[member] = multiplyAdd(separation, strength, forces_[member]);
            if (other > 0) {
                forces_[kOwnMembers + other] =
                    multiplyAdd(separation, -strength, forces_[kOwnMembers + other]);
            }
            if constexpr (Total::kActive) {
                coulomb += hasCoulomb ? pair.template coulombEnergy<Form>(inputs.potential) : 0;
                lennardJones +=
                    hasLennardJones ? pair.template lennardJonesEnergy<Form>(inputs.potential) : 0;
            }
        }
        if constexpr (Total::kActive) {
            sums.addEnergy(EnergyTerm::Coulomb, coulomb * (1 / inputs.atoms.forceScale));
            sums.addEnergy(EnergyTerm::LennardJones, lennardJones * (1 / inputs.atoms.forceScale));
        }
    }

    /// On the own members, then on the partner's.
    template <class Force>
    using Forces = std::array<Force, kOwnMembers + kPartnerMembers>;

    /// The partner's anchor gets the opposite of all the others. So the forces add up to zero exactly, and
    /// the virial is a sum over atoms that does not depend on the origin.
    [[nodiscard]] LOCKSTEP_HD Forces<FixedForce> rounded() const {
        Forces<FixedForce> forces;
        Vec3<std::uint32_t> sum;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < kOwnMembers + kPartnerMembers; ++atom) {
            if (atom != kOwnMembers) {
                forces[atom] = roundForce(forces_[atom]);
                sum += forces[atom].template as<std::uint32_t>();
            }
        }
        forces[kOwnMembers] = (-sum).as<std::int32_t>();
        return forces;
    }

    /// Without the force on the partner's anchor.
    [[nodiscard]] LOCKSTEP_HD const Forces<Float3>& unrounded() const { return forces_; }

    /// Whether the forces are so small that sums of them need no check of their range.
    [[nodiscard]] LOCKSTEP_HD bool isGentle(const PairInputs& inputs) const {
        return squaredStrengths_ < inputs.gentleStrengthSquared;
    }

private:
    /// Between two solvent groups, the anchors take the force switch of all atoms: see `moveSwitchToAnchors`.
    static constexpr PairForm kOuterForm{
        Form.ewaldDegree,
        Form.lennardJones == LennardJonesForm::ForceSwitched ? LennardJonesForm::Plain : Form.lennardJones,
        Form.hasFarShell};

    /// The solvent's members 1 and 2 are alike, which saves loading their parameters twice.
    LOCKSTEP_HD static constexpr int twinOf(int member) { return member == 2 ? 1 : member; }

    Forces<Float3> forces_{};
    float squaredStrengths_ = 0;
};

}  // namespace lockstep
