// The forces on one group from the partners in its row.
//
// The atom pairs of one entry are added in floating point, in an order that the topology fixes. Each entry's
// sum is then rounded to integers, so neither the order of entries nor their division among lanes changes a
// bit.
#pragma once

#include "kernels/nonbonded/pair_inputs.hpp"

namespace lockstep {

template <int Size>
struct RowForces {
    std::array<FixedForce, Size> forces{};
    /// The sum of the magnitudes of all terms. While it is in range, nothing has saturated or wrapped.
    std::array<float, Size> loads{};

    LOCKSTEP_HD void add(int member, FixedForce term, float load) {
        FixedForce& total = forces[member];
        total = {addWrapping(total.x, term.x), addWrapping(total.y, term.y), addWrapping(total.z, term.z)};
        loads[member] += load;
    }

    LOCKSTEP_HD void store(const PairInputs& inputs, int place) const {
        FixedForce* output =
            inputs.region == Region::Interior ? inputs.atoms.interiorForces : inputs.atoms.boundaryForces;
        LOCKSTEP_UNROLL
        for (int member = 0; member < Size; ++member) {
            output[place * Size + member] = forces[member];
            if (!(loads[member] < kForceLimit)) {
                inputs.context.report(FaultKind::ForceRange, place * Size + member);
            }
        }
    }
};

template <class Frame, PairForm Form>
class RowSum {
public:
    static constexpr int kSize = Frame::kSize;
    static constexpr PairForm kForm = Form;

    /// The share of row `place` that falls to `lane` of `lanes`.
    template <class Total>
    LOCKSTEP_HD static RowForces<kSize> of(const PairInputs& inputs, int place, int lane, int lanes,
                                           Total& sums) {
        if (inputs.region == Region::Boundary && inputs.rows.lengths[place].total == 0) {
            return {};
        }
        RowSum row(inputs, place);
        if (inputs.atoms.layout.isSolute(place)) {
            row.shape_ = row.shapeAt(place);
            row.addRow<Kind::Solute>(lane, lanes, sums);
        } else {
            row.addRow<Kind::Solvent>(lane, lanes, sums);
        }
        return row.result_;
    }

private:
    enum class Kind { Solute, Solvent, Self };

    static constexpr int kSoluteMembers = soluteMembers(kSize);

    // What is known of a member when the kernel is compiled.
    LOCKSTEP_HD static constexpr bool mayHaveLennardJones(bool solvent, int member) {
        const bool anchorAlone = Form.lennardJones == LennardJonesForm::Plain || kSize > kWaterSite;
        return member < (solvent && anchorAlone ? 1 : kSoluteMembers);
    }
    LOCKSTEP_HD static constexpr bool mayHaveCharge(bool solvent, int member) {
        return Form.ewaldDegree > 0 && (kSize <= kWaterSite || member != (solvent ? 0 : kWaterSite));
    }

    LOCKSTEP_HD RowSum(const PairInputs& inputs, int place)
        : inputs_(inputs),
          place_(place),
          frame_(inputs.atoms.metric, inputs.atoms.positions + place * kSize),
          shape_(inputs.solventShape) {}

    [[nodiscard]] LOCKSTEP_HD PairShape shapeAt(int place) const {
        return inputs_.shapes[place - inputs_.atoms.layout.firstSolute];
    }

    template <Kind Own, class Total>
    LOCKSTEP_HD void addRow(int lane, int lanes, Total& sums) {
        const std::uint32_t* entries = inputs_.rows.row(place_);
        const RowLength length = inputs_.rows.lengths[place_];
        addEntries<Own, Kind::Solvent>(entries, lane, length.solvent, lanes, sums);
        addEntries<Own, Kind::Solute>(entries, length.solvent + lane, length.total, lanes, sums);
        if (kSize > 1 && lane == 0 && inputs_.region == Region::Interior) {
            addPartner<Own, Kind::Self>(place_, shape_.ownExclusions, sums);
        }
    }

    template <Kind Own, Kind Partner, class Total>
    LOCKSTEP_HD void addEntries(const std::uint32_t* entries, int index, int end, int stride, Total& sums) {
        // Each entry is fetched one turn ahead, to hide the time that memory takes.
        std::uint32_t next = index < end ? readOnce(entries + index) : 0;
        while (index < end) {
            const std::uint32_t entry = next;
            index += stride;
            next = index < end ? readOnce(entries + index) : 0;
            if constexpr (Own == Kind::Solute && Partner == Kind::Solute) {
                addPartner<Own, Partner>(placeInEntry(entry, kSize), entry >> placeBits(kSize), sums);
            } else {
                addPartner<Own, Partner>(static_cast<int>(entry), 0, sums);
            }
        }
    }

    template <Kind Own, Kind Partner, class Total>
    LOCKSTEP_HD void addPartner(int partner, std::uint32_t exclusions, Total& sums) {
        constexpr bool kOwnSolvent = Own == Kind::Solvent;
        constexpr bool kPartnerSolvent = Partner == Kind::Solvent || (Partner == Kind::Self && kOwnSolvent);
        constexpr bool kAllExcluded = Partner == Kind::Self && kOwnSolvent;
        const PairShape partnerShape = kPartnerSolvent ? inputs_.solventShape : shapeAt(partner);

        std::array<Float3, kSize> forces{};
        float coulomb = 0;
        float lennardJones = 0;
        SymmetricTensor virial;
        LOCKSTEP_UNROLL
        for (int other = 0; other < kSize; ++other) {
            const Position position = inputs_.atoms.positions[partner * kSize + other];
            const std::array<Float3, kSize> separations = frame_.separationsFrom(position);
            LOCKSTEP_UNROLL
            for (int member = 0; member < kSize; ++member) {
                const bool hasLennardJones = !kAllExcluded && mayHaveLennardJones(kOwnSolvent, member) &&
                                             mayHaveLennardJones(kPartnerSolvent, other);
                const bool hasCoulomb =
                    mayHaveCharge(kOwnSolvent, member) && mayHaveCharge(kPartnerSolvent, other);
                if ((Partner == Kind::Self && member == other) || (!hasCoulomb && !hasLennardJones)) {
                    continue;
                }
                const SolventPair& known = inputs_.solventPairs[member][other];
                AtomPair pair{squaredLength(separations[member]), 0, known.chargeProduct, known.coefficients,
                              known.switchCoefficients};
                if (!kAllExcluded && (exclusions >> (member * kSoluteMembers + other) & 1U) == 0) {
                    pair.inverseDistance = fastInverseSqrt(pair.distanceSquared);
                }
                if constexpr (!kOwnSolvent || !kPartnerSolvent) {
                    pair.chargeProduct = frame_.charge(member) * inputs_.chargeFactor * position.charge;
                    if (hasLennardJones) {
                        pair.coefficients =
                            inputs_.table[shape_.types[member] * inputs_.types + partnerShape.types[other]];
                        pair.switchCoefficients = inputs_.potential.switchOf(pair.coefficients);
                    }
                }
                const float strength = pair.force<Form>(inputs_.potential, hasCoulomb, hasLennardJones);
                forces[member] = multiplyAdd(separations[member], strength, forces[member]);
                if constexpr (Total::kActive) {
                    coulomb += hasCoulomb ? pair.coulombEnergy(inputs_.potential) : 0;
                    lennardJones += hasLennardJones ? pair.modifiedLennardJones(inputs_.potential).value : 0;
                    virial.addOuter(separations[member], separations[member] * strength);
                }
            }
        }

        LOCKSTEP_UNROLL
        for (int member = 0; member < kSize; ++member) {
            if (kOwnSolvent || member < kSoluteMembers) {
                result_.add(member, roundForce(forces[member]), sumOfMagnitudes(forces[member]));
            }
        }
        if constexpr (Total::kActive) {
            const float half = 0.5F / inputs_.atoms.forceScale;  // The partner's row has the other half.
            sums.addEnergy(EnergyTerm::Coulomb, coulomb * half);
            sums.addEnergy(EnergyTerm::LennardJones, lennardJones * half);
            sums.addVirial(virial, -0.5F * half);
        }
    }

    const PairInputs& inputs_;
    int place_;
    Frame frame_;
    PairShape shape_;
    RowForces<kSize> result_;
};

/// Calls `body.operator()<Row>()` with the `RowSum` that suits `inputs`.
template <class Body>
void withRowSum(const PairInputs& inputs, const Body& body) {
    withPairForm(inputs.atoms.layout.groupSize, inputs.rows.imaging, inputs.form,
                 [&]<class Frame, PairForm Form>() { body.template operator()<RowSum<Frame, Form>>(); });
}

}  // namespace lockstep
