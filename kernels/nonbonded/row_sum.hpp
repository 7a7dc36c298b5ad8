// The forces on one group from the partners in its row, on the CPU.
//
// The atom pairs of one entry are added in floating point, in an order that the topology fixes. Each entry's
// sum is then rounded to integers, so neither the order of entries nor their division among lanes changes a
// bit.
#pragma once

#include "kernels/nonbonded/row_packs.hpp"

namespace lockstep {

template <int Size, class Entries>
struct RowForces {
    using Real = Entries::Real;
    using Fixed = Entries::Fixed;
    using Force = Vec3<Fixed>;

    std::array<Force, Size> forces{};
    /// The sum of the magnitudes of all terms. While it is in range, nothing has saturated or wrapped.
    std::array<Real, Size> loads{};

    LOCKSTEP_HD void add(int member, Force term, Real load) {
        Force& total = forces[member];
        total = {addWrapping(total.x, term.x), addWrapping(total.y, term.y), addWrapping(total.z, term.z)};
        loads[member] += load;
    }
};

template <class Frame, PairForm Form, class Entries>
class RowSum {
public:
    static constexpr int kSize = Frame::kSize;
    static constexpr PairForm kForm = Form;

    /// The share of row `place` that falls to `lane` of `lanes`.
    template <class Total>
    LOCKSTEP_HD static RowForces<kSize, Entries> of(const RowInputs& inputs, int place, int lane, int lanes,
                                                    Total& sums) {
        if (inputs.region == Region::Boundary && inputs.rows.lengths[place].total == 0) {
            return {};
        }
        RowSum row(inputs, place);
        if (inputs.atoms.layout.isSolute(place)) {
            row.shape_ = inputs.shapeAt(place);
            row.addRow<Kind::Solute>(lane, lanes, sums);
        } else {
            row.addRow<Kind::Solvent>(lane, lanes, sums);
        }
        return row.result_;
    }

private:
    using Real = Entries::Real;
    using Word = Entries::Word;

    enum class Kind { Solute, Solvent, Self };

    static constexpr int kSoluteMembers = soluteMembers(kSize);

    LOCKSTEP_HD RowSum(const RowInputs& inputs, int place)
        : inputs_(inputs),
          place_(place),
          frame_(inputs.atoms.metric(), inputs.atoms.nearestImage(), inputs.atoms.positions + place * kSize),
          shape_(inputs.solventShape) {}

    template <bool Solvent>
    [[nodiscard]] LOCKSTEP_HD auto shapeAt(Word place) const {
        if constexpr (Solvent) {
            return inputs_.solventShape;
        } else {
            return Entries::shapeAt(inputs_, place);
        }
    }

    template <Kind Own, class Total>
    LOCKSTEP_HD void addRow(int lane, int lanes, Total& sums) {
        const std::uint32_t* entries = inputs_.rows.row(place_);
        const RowLength length = inputs_.rows.lengths[place_];
        addEntries<Own, Kind::Solvent>(entries, lane, length.solvent, lanes, sums);
        addEntries<Own, Kind::Solute>(entries, length.solvent + lane, length.total, lanes, sums);
        if (kSize > 1 && lane == 0 && inputs_.region == Region::Interior) {
            addPartner<Own, Kind::Self>(place_, shape_.ownExclusions, 1, sums);
        }
    }

    template <Kind Own, Kind Partner, class Total>
    LOCKSTEP_HD void addEntries(const std::uint32_t* entries, int index, int end, int stride, Total& sums) {
        // Each entry is fetched one turn ahead, to hide the time that memory takes.
        Word next = index < end ? Entries::read(entries + index, end - index) : 0;
        while (index < end) {
            const Word entry = next;
            const int count = end - index;
            index += stride;
            next = index < end ? Entries::read(entries + index, end - index) : 0;
            if constexpr (Own == Kind::Solute && Partner == Kind::Solute) {
                addPartner<Own, Partner>(entry & placeMask(kSize), entry >> placeBits(kSize), count, sums);
            } else {
                addPartner<Own, Partner>(entry, 0, count, sums);
            }
        }
    }

    /// Of a pack of partners, only the first `count` are real. The rest are put out of range.
    template <Kind Own, Kind Partner, class Total>
    LOCKSTEP_HD void addPartner(Word partner, Word exclusions, int count, Total& sums) {
        constexpr bool kOwnSolvent = Own == Kind::Solvent;
        constexpr bool kPartnerSolvent = Partner == Kind::Solvent || (Partner == Kind::Self && kOwnSolvent);
        constexpr bool kAllExcluded = Partner == Kind::Self && kOwnSolvent;
        const auto partnerShape = shapeAt<kPartnerSolvent>(partner);

        std::array<Vec3<Real>, kSize> forces{};
        Real coulomb = 0;
        Real lennardJones = 0;
        typename Entries::Tensor virial;
        const auto addAtom = [&](int other) {
            const auto position =
                Entries::template positionAt<kSize>(inputs_.atoms.positions, partner, other);
            const std::array<Vec3<Real>, kSize> separations = frame_.separationsFrom(position);
            LOCKSTEP_UNROLL
            for (int member = 0; member < kSize; ++member) {
                const bool hasLennardJones = !kAllExcluded &&
                                             mayHaveLennardJones<kSize, Form>(kOwnSolvent, member) &&
                                             mayHaveLennardJones<kSize, Form>(kPartnerSolvent, other);
                const bool hasCoulomb = mayHaveCharge<kSize, Form>(kOwnSolvent, member) &&
                                        mayHaveCharge<kSize, Form>(kPartnerSolvent, other);
                if ((Partner == Kind::Self && member == other) || (!hasCoulomb && !hasLennardJones)) {
                    continue;
                }
                const SolventPair& known = inputs_.solventPairs[member][other];
                AtomPair<Real> pair{select(Entries::isInUse(count), squaredLength(separations[member]),
                                           inputs_.potential.cutoffSquared),
                                    0, known.chargeProduct, known.coefficients.as<Real>(),
                                    known.switchCoefficients.as<Real>()};
                if constexpr (!kAllExcluded) {
                    const Word excluded = exclusions & 1U << (member * kSoluteMembers + other);
                    pair.inverseDistance = select(excluded == 0, fastInverseSqrt(pair.distanceSquared), 0);
                }
                if constexpr (!kOwnSolvent || !kPartnerSolvent) {
                    pair.chargeProduct = frame_.charge(member) * inputs_.chargeFactor * position.charge;
                    if (hasLennardJones) {
                        pair.coefficients =
                            Entries::lookUp(inputs_, shape_.types[member], partnerShape, other);
                        pair.switchCoefficients = inputs_.potential.switchOf(pair.coefficients);
                    }
                }
                const Real strength =
                    pair.template force<Form>(inputs_.potential, hasCoulomb, hasLennardJones);
                forces[member] = multiplyAdd(separations[member], strength, forces[member]);
                if constexpr (Total::kActive) {
                    coulomb += hasCoulomb ? pair.template coulombEnergy<Form>(inputs_.potential) : 0;
                    lennardJones +=
                        hasLennardJones ? pair.template lennardJonesEnergy<Form>(inputs_.potential) : 0;
                    virial.addOuter(separations[member], separations[member] * strength);
                }
            }
        };
        constexpr bool kCommonest = kOwnSolvent && Partner == Kind::Solvent && !Total::kActive &&
                                    Form.lennardJones != LennardJonesForm::Any;
        if constexpr (kCommonest) {
            LOCKSTEP_UNROLL
            for (int other = 0; other < kSize; ++other) {
                addAtom(other);
            }
        } else {
            for (int other = 0; other < kSize; ++other) {
                addAtom(other);
            }
        }

        LOCKSTEP_UNROLL
        for (int member = 0; member < kSize; ++member) {
            if (kOwnSolvent || member < kSoluteMembers) {
                const Vec3<Real> force = forces[member];
                result_.add(member, {roundToInt32(force.x), roundToInt32(force.y), roundToInt32(force.z)},
                            sumOfMagnitudes(force));
            }
        }
        if constexpr (Total::kActive) {
            const float half = 0.5F / inputs_.atoms.forceScale;  // The partner's row has the other half.
            sums.addEnergy(EnergyTerm::Coulomb, coulomb * half);
            sums.addEnergy(EnergyTerm::LennardJones, lennardJones * half);
            sums.addVirial(virial, -0.5F * half);
        }
    }

    const RowInputs& inputs_;
    int place_;
    Frame frame_;
    PairShape shape_;
    RowForces<kSize, Entries> result_;
};

}  // namespace lockstep
