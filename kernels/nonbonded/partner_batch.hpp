#pragma once

#include "kernels/nonbonded/row_forces.hpp"
#include "kernels/pairlist/row_frame.hpp"

namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE {

/// A few packs of entries, with a partner in each lane. It fetches what the pair kernel needs to know of
/// them, and gives them their forces. Each of those stages is a short loop of its own, whose turns the
/// processor can overlap, and which all variants of the kernel share.
template <int Size>
class PartnerBatch {
public:
    static constexpr int kPacks = Size == 1 ? 24 : 8;

    [[nodiscard]] LOCKSTEP_HD int packs() const { return packs_; }

    /// Adds a pack with the first of `count` entries.
    LOCKSTEP_HD void append(const std::uint32_t* entries, int count) {
        entries_[packs_] = entries;
        counts_[packs_] = count;
        offsets_[packs_++].set(entries);
    }

    [[gnu::noinline, gnu::flatten]] void loadPositions(const Position* positions) {
        for (int pack = 0, packs = packs_; pack < packs; ++pack) {
            const auto group = gatherGroups(positions, offsets_[pack]);
            LOCKSTEP_UNROLL
            for (int member = 0; member < Size; ++member) {
                native::Words* words = records_[pack][member];
                words[0] = group[member].x.lanes;
                words[1] = group[member].y.lanes;
                words[2] = group[member].z.lanes;
                words[3] = group[member].charge.bits().lanes;
            }
        }
    }

    /// Fetches the coefficients between a group of the shape `own` and the partners, which must be solute.
    [[gnu::noinline, gnu::flatten]] void loadCoefficients(const RowInputs& inputs, PairShape own) {
        const int types = inputs.types;
        if (types <= kShortTable) {
            loadCoefficients(inputs, own,
                             [](const float* row, WordPack type) { return lookUpShort(row, type); });
        } else {
            loadCoefficients(inputs, own,
                             [=](const float* row, WordPack type) { return lookUp(row, types, type); });
        }
    }

    LOCKSTEP_HD void prefetchBeyond(int pack, int distance) const {
        __builtin_prefetch(entries_[pack] + distance);
    }

    [[nodiscard]] LOCKSTEP_HD WordPack entries(int pack) const { return WordPack::load(entries_[pack]); }
    /// Lanes from this on have no partner.
    [[nodiscard]] LOCKSTEP_HD int count(int pack) const { return counts_[pack]; }
    [[nodiscard]] LOCKSTEP_HD PositionPack position(int pack, int other) const {
        const native::Words* words = records_[pack][other];
        return {words[0], words[1], words[2], native::Floats(words[3])};
    }
    [[nodiscard]] LOCKSTEP_HD Coefficients<FloatPack> coefficients(int pack, int member, int other) const {
        return {coefficients_[pack][member][other][0], coefficients_[pack][member][other][1]};
    }

    /// Every member of every pack needs one. It takes the place of the position.
    LOCKSTEP_HD void setForce(int pack, int other, const Vec3<WordPack>& force) {
        const auto rows = transposeQuads({native::Floats(force.x.lanes), native::Floats(force.y.lanes),
                                          native::Floats(force.z.lanes), native::Floats(force.z.lanes)});
        LOCKSTEP_UNROLL
        for (int row = 0; row < 4; ++row) {
            records_[pack][other][row] = rows[row].bits().lanes;
        }
    }

    /// The sum of those over all lanes.
    [[nodiscard]] LOCKSTEP_HD WordQuad totalForce(int pack, int other) const {
        const native::Words* rows = records_[pack][other];
        return sumOfQuads((rows[0] + rows[1]) + (rows[2] + rows[3]));
    }

    /// `sums` are by slot.
    [[gnu::noinline]] void addForcesTo(ForceQuad* sums) const {
        for (int pack = 0, packs = packs_; pack < packs; ++pack) {
            // Spare lanes add zeros. For single atoms, even one branch to skip them would cost more.
            const int count = Size == 1 ? kPackWidth : counts_[pack];
            LOCKSTEP_UNROLL
            for (int quad = 0; quad < kPackWidth / 4; ++quad) {
                if (4 * quad >= count) {
                    break;
                }
                LOCKSTEP_UNROLL
                for (int row = 0; row < 4; ++row) {
                    ForceQuad* group = offsets_[pack].groupIn(sums, 4 * quad + row);
                    LOCKSTEP_UNROLL
                    for (int other = 0; other < Size; ++other) {
                        group[other].words += loadQuad<WordQuad>(
                            reinterpret_cast<const WordQuad*>(&records_[pack][other][row]) + quad);
                    }
                }
            }
        }
    }

private:
    static constexpr int kSoluteMembers = soluteMembers(Size);

    LOCKSTEP_HD void loadCoefficients(const RowInputs& inputs, PairShape own, const auto& lookUpIn) {
        const PairShape* shapes = inputs.shapes;
        const std::ptrdiff_t firstSolute = inputs.atoms.layout.firstSolute;
        const std::ptrdiff_t padded = inputs.paddedTypes;
        const float* table = inputs.coefficients;
        for (int pack = 0; pack < packs_; ++pack) {
            // A spare lane holds the row's own group, which is solute too.
            const std::uint32_t* entries = entries_[pack];
            const auto words = gatherTwoWords(
                [&](int lane) { return shapes + ((entries[lane] & placeMask(Size)) - firstSolute); });
            const std::array<WordPack, kWaterSite> types{words[0].bits() & 0xFFFFU, words[0].bits() >> 16U,
                                                         words[1].bits() & 0xFFFFU};
            LOCKSTEP_UNROLL
            for (int row = 0; row < 2 * kSoluteMembers; ++row) {
                const float* values = table + (2 * own.types[row / 2] + row % 2) * padded;
                LOCKSTEP_UNROLL
                for (int other = 0; other < kSoluteMembers; ++other) {
                    coefficients_[pack][row / 2][other][row % 2] = lookUpIn(values, types[other]).lanes;
                }
            }
        }
    }

    int packs_ = 0;
    // These are plain arrays so that they are not initialised.
    const std::uint32_t* entries_[kPacks];
    int counts_[kPacks];
    GroupOffsets<Size> offsets_[kPacks];
    /// By pack and member: first the four words of the positions, and later the forces as `transposeQuads`
    /// leaves them.
    native::Words records_[kPacks][Size][4];
    native::Floats coefficients_[kPacks][kSoluteMembers][kSoluteMembers][2];
};

}  // namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE
