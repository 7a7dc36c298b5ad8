#include "kernels/device/launch.hpp"
#include "kernels/pairlist/search_work.hpp"

namespace lockstep {
namespace {

struct LoneThread {
    static constexpr int kLanes = 1;
    static int lane() { return 0; }
    static Vote vote(bool yes) { return {0, yes ? 1 : 0}; }
};

template <class Frame>
void pruneRow(const PruneInputs& inputs, int place) {
    const Position* positions = inputs.atoms.positions;
    const Frame frame(inputs.atoms.metric, positions + place * Frame::kSize);
    const RowLength length = inputs.outer.lengths[place];
    RowLength kept;
    for (int index = 0; index < length.total; ++index) {
        const std::uint32_t entry = inputs.outer.row(place)[index];
        if (frame.isNear(positions + placeInEntry(entry, Frame::kSize) * Frame::kSize,
                         square(inputs.radius))) {
            inputs.inner.row(place)[kept.total++] = entry;
            kept.solvent += index < length.solvent ? 1 : 0;
        }
    }
    inputs.inner.lengths[place] = kept;
}

}  // namespace

void searchOnCpu(const SearchInputs& inputs) {
    withRowFrame(inputs.atoms.layout.groupSize, inputs.rows.imaging, [&]<class Frame>() {
#pragma omp parallel for schedule(dynamic, kHostChunk)
        for (int place = 0; place < inputs.rows.count; ++place) {
            RowSearch<Frame, LoneThread>(inputs, place).run();
        }
    });
}

void pruneOnCpu(const PruneInputs& inputs) {
    withRowFrame(inputs.atoms.layout.groupSize, inputs.outer.imaging, [&]<class Frame>() {
#pragma omp parallel for schedule(dynamic, kHostChunk)
        for (int place = 0; place < inputs.outer.count; ++place) {
            pruneRow<Frame>(inputs, place);
        }
    });
}

}  // namespace lockstep
