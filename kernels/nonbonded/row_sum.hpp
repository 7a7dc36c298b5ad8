// The forces between one group and the partners in its row, with a partner in each lane of a vector.
//
// The atom pairs of one entry are added in floating point, in an order that the topology fixes. Each entry's
// sums are then rounded to integers, so neither the order of entries nor their division among lanes and
// threads changes a bit.
#pragma once

#include "kernels/nonbonded/partner_batch.hpp"

namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE {

/// Adds the energies and the virial of a row's entries as `EnergySums` would add each by itself.
class RowEnergies {
public:
    static constexpr bool kActive = true;
    /// Coulomb, Lennard-Jones, and the six elements of the virial.
    using Terms = std::array<FloatPack, 8>;

    explicit RowEnergies(EnergySums& sums) : sums_(sums) {}

    [[gnu::noinline]] void add(const Terms& terms, float forceScale) {
        for (int index = 0; index < std::ssize(terms); ++index) {
            const FloatPack term = terms[index] * ((index < 2 ? 1 : -0.5F) / forceScale);
            const PackMask isSmall = fabs(term) < kSmall;
            // A small term in units of the sums' resolution has two digits of base 2^16.
            const FloatPack units = select(isSmall, term, 0) * EnergySums::kScale;
            const WordPack high = roundToInt32(units * 0x1p-16F);
            const WordPack low = roundToInt32(fma(FloatPack::ofSigned(high), -0x1p16F, units));
            const WordQuad digits = LaneRecords(high, low, 0, 0).sum();
            std::int64_t& sum = sums_.values[sumOf(index)];
            sum = addWrapping(
                sum, std::int64_t{static_cast<int>(digits[0])} * 0x10000 + static_cast<int>(digits[1]));
            for (unsigned large = isSmall.failingBits(); large != 0; large &= large - 1) {
                sums_.addChecked(sumOf(index), term.lanes[__builtin_ctz(large)]);
            }
        }
    }

private:
    static constexpr float kSmall = 0x1p12F;

    static int sumOf(int index) {
        return index < 2 ? static_cast<int>(index == 0 ? EnergyTerm::Coulomb : EnergyTerm::LennardJones)
                         : kEnergyTerms + index - 2;
    }

    EnergySums& sums_;
};

/// Adds forces that are not gentle straight to the output, which checks their range.
[[gnu::noinline]] inline void addStrongForces(const RowInputs& inputs, WordPack slots, int count,
                                              const Vec3<FloatPack>& forces) {
    for (int lane = 0; lane < std::min(count, kPackWidth); ++lane) {
        const auto slot = static_cast<int>(slots.lanes[lane]);
        const Float3 force{forces.x.lanes[lane], forces.y.lanes[lane], forces.z.lanes[lane]};
        if (sumOfMagnitudes(force) < kForceLimit) {
            inputs.atoms.addToPairForce(inputs.region, slot, roundForce(force).as<std::int64_t>(),
                                        inputs.context);
        } else {
            inputs.context.report(FaultKind::ForceRange, slot);
        }
    }
}

/// `Total` is `RowEnergies` or `NoSums`.
template <class Frame, PairForm Form, class Total>
class RowSum {
public:
    static constexpr int kSize = Frame::kSize;

    /// Adds the forces of the rows from `first` to `end` to `sums`, which are by slot.
    [[gnu::flatten]] static void add(const RowInputs& inputs, int first, int end, ForceQuad* sums,
                                     Total total) {
        if constexpr (kSize == 1) {
            addSolventAtoms(inputs, first, end, sums, total);
        }
        for (int place = first; place < end; ++place) {
            if (inputs.rows.lengths[place].total > 0 && (kSize > 1 || inputs.atoms.layout.isSolute(place))) {
                RowSum(inputs, place, sums, total).addRow();
            }
        }
    }

private:
    using KnownPairs = decltype(PairInputs::solventPairs);
    using Batch = PartnerBatch<kSize>;
    using Forces = std::array<Vec3<FloatPack>, kSize>;

    static constexpr int kSoluteMembers = soluteMembers(kSize);
    static constexpr bool kIsCommon =
        !Total::kActive && Form.lennardJones != LennardJonesForm::Any && kPackWidth > 4;

    LOCKSTEP_HD RowSum(const RowInputs& inputs, int place, ForceQuad* sums, Total total)
        : inputs_(inputs), place_(place), frame_(inputs.atoms, place), sums_(sums), total_(total) {}

    /// The row of a single atom is too short to keep the processor busy, so a batch takes the packs of
    /// several.
    LOCKSTEP_HD static void addSolventAtoms(const RowInputs& inputs, int place, int end, ForceQuad* sums,
                                            Total total) {
        const Rows rows = inputs.rows;
        for (int index = 0; place < end;) {
            Batch batch;
            std::array<int, Batch::kPacks> owners;
            while (place < end && batch.packs() < Batch::kPacks) {
                const int left = inputs.atoms.layout.isSolute(place) ? 0 : rows.lengths[place].total - index;
                if (left > 0) {
                    owners[batch.packs()] = place;
                    batch.append(rows.row(place) + index, left);
                }
                const int goesOn = left > kPackWidth ? 1 : 0;  // A branch would be hard to predict.
                index = (index + kPackWidth) * goesOn;
                place += 1 - goesOn;
            }
            batch.loadPositions(inputs.atoms.positions);
            for (int pack = 0; pack < batch.packs(); ++pack) {
                RowSum(inputs, owners[pack], sums, total)
                    .template addPack<true, true>(batch, pack, inputs.solventPairs);
                sums[owners[pack]].words -= batch.totalForce(pack, 0);
            }
            batch.addForcesTo(sums);
        }
    }

    LOCKSTEP_HD void addRow() {
        const RowLength length = inputs_.rows.lengths[place_];
        if (kSize > 1 && !inputs_.atoms.layout.isSolute(place_)) {
            addEntries<true, true>(0, length.total, inputs_.solventPairs);
        } else {
            shape_ = inputs_.shapeAt(place_);
            if (length.solvent > 0) {
                addEntries<false, true>(0, length.solvent, pairsWithSolvent());
            }
            addEntries<false, false>(length.solvent, length.total, inputs_.solventPairs);
        }
        LOCKSTEP_UNROLL
        for (int member = 0; member < kSize; ++member) {
            const Vec3<WordPack>& force = own_[member];
            sums_[place_ * kSize + member].words += LaneRecords(force.x, force.y, force.z, 0).sum();
        }
    }

    /// Calls `body(index)` up to `Count`. To unroll that in every kernel would take minutes to compile.
    template <int Count>
    LOCKSTEP_HD static void repeat(const auto& body) {
        if constexpr (kIsCommon) {
            LOCKSTEP_UNROLL
            for (int index = 0; index < Count; ++index) {
                body(index);
            }
        } else {
#pragma GCC unroll 1
            for (int index = 0; index < Count; ++index) {
                body(index);
            }
        }
    }

    [[nodiscard]] LOCKSTEP_HD KnownPairs pairsWithSolvent() const {
        KnownPairs pairs;
        for (int member = 0; member < kSoluteMembers; ++member) {
            for (int other = 0; other < kSize; ++other) {
                const int type = other < kWaterSite ? inputs_.solventShape.types[other] : inputs_.types - 1;
                const PairCoefficients coefficients =
                    inputs_.table[shape_.types[member] * inputs_.types + type];
                pairs[member][other] = {
                    coefficients, inputs_.potential.switchOf(coefficients),
                    frame_.charge(member) * inputs_.chargeFactor * inputs_.solventCharges[other]};
            }
        }
        return pairs;
    }

    template <bool OwnSolvent, bool PartnerSolvent>
    LOCKSTEP_HD void addEntries(int begin, int end, const KnownPairs& known) {
        const std::uint32_t* entries = inputs_.rows.row(place_);
        for (int index = begin; index < end;) {
            Batch batch;
            for (; index < end && batch.packs() < Batch::kPacks; index += kPackWidth) {
                batch.append(entries + index, end - index);
            }
            batch.loadPositions(inputs_.atoms.positions);
            if constexpr (!PartnerSolvent) {
                batch.loadCoefficients(inputs_, shape_);
            }
            for (int pack = 0; pack < batch.packs(); ++pack) {
                addPack<OwnSolvent, PartnerSolvent>(batch, pack, known);
            }
            batch.addForcesTo(sums_);
        }
    }

    template <bool OwnSolvent, bool PartnerSolvent>
    LOCKSTEP_HD void addPack(Batch& batch, int pack, const KnownPairs& known) {
        constexpr int kMembers = OwnSolvent ? kSize : kSoluteMembers;
        constexpr int kOthers = PartnerSolvent ? kSize : kSoluteMembers;
        const PairPotential& potential = inputs_.potential;
        const int count = batch.count(pack);
        batch.prefetchBeyond(pack, inputs_.rows.prefetchDistance(place_, kSize));
        // This puts the spare lanes out of range.
        const FloatPack padding = select(PackMask::ofFirst(count), FloatPack(0), potential.cutoffSquared);

        Forces onOwn{}, onPartner{};
        FloatPack squaredStrengths;
        [[maybe_unused]] std::conditional_t<Total::kActive, RowEnergies::Terms, NoSums> energies{};
        repeat<kOthers>([&](int other) {
            const PositionPack position = batch.position(pack, other);
            const Forces separations = frame_.separationsFrom(position);
            repeat<kMembers>([&](int member) {
                const bool hasLennardJones = mayHaveLennardJones<kSize, Form>(OwnSolvent, member) &&
                                             mayHaveLennardJones<kSize, Form>(PartnerSolvent, other);
                const bool hasCoulomb = mayHaveCharge<kSize, Form>(OwnSolvent, member) &&
                                        mayHaveCharge<kSize, Form>(PartnerSolvent, other);
                if (!hasCoulomb && !hasLennardJones) {
                    return;
                }
                const Vec3<FloatPack>& separation = separations[member];
                const SolventPair& same = known[member][other];
                const FloatPack distanceSquared =
                    fma(separation.z, separation.z,
                        fma(separation.y, separation.y, fma(separation.x, separation.x, padding)));
                AtomPair<FloatPack> pair{distanceSquared, 0, same.chargeProduct,
                                         same.coefficients.as<FloatPack>(),
                                         same.switchCoefficients.as<FloatPack>()};
                pair.inverseDistance = fastInverseSqrt(pair.distanceSquared);
                if constexpr (!PartnerSolvent) {
                    const std::uint32_t excluded = 1U << (placeBits(kSize) + member * kSoluteMembers + other);
                    pair.excludeUnless((batch.entries(pack) & excluded) == 0);
                    pair.chargeProduct = frame_.charge(member) * inputs_.chargeFactor * position.charge;
                    pair.coefficients = batch.coefficients(pack, member, other);
                    pair.switchCoefficients = potential.switchOf(pair.coefficients);
                }
                const FloatPack strength = pair.force<Form>(potential, hasCoulomb, hasLennardJones);
                squaredStrengths = fma(strength, strength, squaredStrengths);
                onOwn[member] = multiplyAdd(separation, strength, onOwn[member]);
                onPartner[other] = multiplyAdd(separation, -strength, onPartner[other]);
                if constexpr (Total::kActive) {
                    energies[0] += hasCoulomb ? pair.coulombEnergy<Form>(potential) : 0;
                    energies[1] += hasLennardJones ? pair.lennardJonesEnergy<Form>(potential) : 0;
                    addOuter(energies, separation, separation * strength);
                }
            });
        });
        if constexpr (Total::kActive) {
            total_.add(energies, inputs_.atoms.forceScale);
        }

        if (!(squaredStrengths < inputs_.gentleStrengthSquared).holdsEverywhere()) [[unlikely]] {
            const WordPack anchors = (batch.entries(pack) & placeMask(kSize)).lanes * kSize;
            repeat<kSize>([&](int atom) {
                addStrongForces(inputs_, place_ * kSize + atom, count, Vec3(onOwn[atom]));
                addStrongForces(inputs_, addWrapping(anchors, atom), count, Vec3(onPartner[atom]));
                batch.setForce(pack, atom, {});
            });
            return;
        }
        repeat<kMembers>([&](int member) {
            Vec3<WordPack>& sum = own_[member];
            const Vec3<FloatPack>& force = onOwn[member];
            sum = {addWrapping(sum.x, roundToInt32(force.x)), addWrapping(sum.y, roundToInt32(force.y)),
                   addWrapping(sum.z, roundToInt32(force.z))};
        });
        repeat<kSize>([&](int other) {
            const Vec3<FloatPack>& force = onPartner[other];
            batch.setForce(pack, other,
                           {roundToInt32(force.x), roundToInt32(force.y), roundToInt32(force.z)});
        });
    }

    LOCKSTEP_HD static void addOuter(RowEnergies::Terms& terms, const Vec3<FloatPack>& a,
                                     const Vec3<FloatPack>& b) {
        terms = {terms[0],
                 terms[1],
                 fma(a.x, b.x, terms[2]),
                 fma(a.y, b.y, terms[3]),
                 fma(a.z, b.z, terms[4]),
                 fma(a.x, b.y, terms[5]),
                 fma(a.x, b.z, terms[6]),
                 fma(a.y, b.z, terms[7])};
    }

    const RowInputs& inputs_;
    int place_;
    Frame frame_;
    PairShape shape_;
    ForceQuad* sums_;
    Total total_;
    std::array<Vec3<WordPack>, kSize> own_{};
};

}  // namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE
