// The CPU's search and pruning: a thread takes a row, and each lane of a vector one of its candidates.
#include <bit>

#include "kernels/device/launch.hpp"
#include "kernels/pairlist/list_packs.hpp"
#include "kernels/pairlist/position_pack.hpp"

namespace lockstep {
namespace {

/// A bit for each of the first `count` of `places` that is within the radius.
template <class Frame>
LOCKSTEP_HD unsigned nearLanes(const Frame& frame, const Position* positions, WordPack places, int count,
                               float radius) {
    return (frame.isNear(GroupPack<Frame::kSize>{positions, places}, square(radius)) &&
            PackMask::ofFirst(count))
        .bits();
}

struct PackScan {
    /// Calls `body(place)` for each group from `begin` to `end` that is within the search's radius.
    template <class Frame>
    [[gnu::flatten, gnu::noinline]] static void forEachNear(const Frame& frame, const SearchInputs& inputs,
                                                            int begin, int end, const auto& body) {
        for (int first = begin; first < end; first += kPackWidth) {
            const WordPack places = WordPack::countFrom(first, end - first);
            unsigned near = nearLanes(frame, inputs.atoms.positions, places, end - first, inputs.radius);
            for (; near != 0; near &= near - 1) {
                body(first + std::countr_zero(near));
            }
        }
    }
};

template <class Frame>
[[gnu::flatten]] void pruneRow(const PruneInputs& inputs, int place) {
    const Position* positions = inputs.atoms.positions;
    const Metric metric = inputs.atoms.metric();
    const Frame frame(metric, inputs.atoms.nearestImage(), positions + place * Frame::kSize);
    const std::uint32_t* outer = inputs.outer.row(place);
    std::uint32_t* inner = inputs.inner.row(place);
    const RowLength length = inputs.outer.lengths[place];
    RowLength kept;
    for (int first = 0; first < length.total; first += kPackWidth) {
        const int count = std::min(length.total - first, kPackWidth);
        const WordPack places = WordPack::load(outer + first, count) & placeMask(Frame::kSize);
        const unsigned near = nearLanes(frame, positions, places, count, inputs.radius);
        // Every entry is written, and the next overwrites one that is not kept: a branch would be a coin
        // toss.
        for (int lane = 0; lane < count; ++lane) {
            inner[kept.total] = outer[first + lane];
            kept.total += static_cast<int>(near >> lane & 1U);
        }
        kept.solvent += std::popcount(near & PackMask::ofFirst(length.solvent - first).bits());
    }
    inputs.inner.lengths[place] = kept;
}

}  // namespace

template <>
void searchInPacks<kPackSet>(const SearchInputs& inputs) {
    withRowFrame(inputs.atoms.layout.groupSize, inputs.rows.pbcMode, [&]<class Frame>() {
#pragma omp parallel for schedule(dynamic, kHostChunk)
        for (int place = 0; place < inputs.rows.count; ++place) {
            RowSearch<GeneralFrame<Frame>, PackScan>(inputs, place).run();
        }
    });
}

template <>
void pruneInPacks<kPackSet>(const PruneInputs& inputs) {
    withRowFrame(inputs.atoms.layout.groupSize, inputs.outer.pbcMode, [&]<class Frame>() {
#pragma omp parallel for schedule(dynamic, kHostChunk)
        for (int place = 0; place < inputs.outer.count; ++place) {
            pruneRow<GeneralFrame<Frame>>(inputs, place);
        }
    });
}

}  // namespace lockstep
