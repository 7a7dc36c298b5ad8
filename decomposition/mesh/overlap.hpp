// What a footprint and a slab have in common, and the kernels that move it between them.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/core/sums.hpp"
#include "kernels/device/chain.hpp"
#include "kernels/pme/mesh_block.hpp"

namespace lockstep {

/// Successive x planes of a footprint that lie in one slab. They are one stretch of the footprint's array,
/// and travel as they are.
struct PlaneRun {
    int firstPoint = 0;  ///< In the footprint's array.
    MeshBlock points;    ///< In the slab. It may wrap along y and z.
};

/// There are two if both ends of a footprint reach into the slab. `period` is the mesh's size along x.
inline std::vector<PlaneRun> runsIn(const MeshBlock& footprint, const MeshBlock& slab, int period) {
    std::vector<PlaneRun> runs;
    for (const int start : {slab.first.x, slab.first.x + period}) {
        const int first = std::max(start, footprint.first.x);
        const int end = std::min(start + slab.size.x, footprint.first.x + footprint.size.x);
        if (first < end) {
            runs.push_back({(first - footprint.first.x) * footprint.size.y * footprint.size.z,
                            {{first - start, footprint.first.y, footprint.first.z},
                             {end - first, footprint.size.y, footprint.size.z}}});
        }
    }
    return runs;
}

/// A run in this rank's memory.
struct HeldRun {
    MeshBlock points;
    std::int32_t* charges = nullptr;
    float* values = nullptr;  ///< Null for a run of this rank's footprint that lies in another rank's slab.
};

/// A mesh point's two indices.
struct RunPoint {
    int inRun = 0, inSlab = 0;
};

/// Shares the points of some runs out among items, `itemsPerLine` of which share each line along z. A kernel
/// takes them as an argument, because a table in memory is slow to search beside the pair kernel.
struct HeldRuns {
    static constexpr int kMost = 20;

    Int3 meshSize;
    int itemsPerLine = 1;
    int count = 0;
    std::array<int, kMost + 1> firstLines{};  ///< Counted over all runs.
    std::array<HeldRun, kMost> runs{};

    void add(const HeldRun& run) {
        runs[count] = run;
        firstLines[count + 1] = firstLines[count] + run.points.size.x * run.points.size.y;
        ++count;
    }
    [[nodiscard]] int items() const { return firstLines[count] * itemsPerLine; }

    /// For each point, calls `write(run, point, read(run, point))`. It awaits the kernel before this one
    /// first.
    template <class Read, class Write>
    LOCKSTEP_HD void movePoints(int item, const Read& read, const Write& write) const {
        const int lineOfAll = item / itemsPerLine;
        const int index = firstAtLeast(lineOfAll + 1, count, [this](int at) { return firstLines[at]; }) - 1;
        const HeldRun& run = runs[index];
        const int line = lineOfAll - firstLines[index];
        const Int3 first = run.points.first;
        const Int3 size = run.points.size;
        const int inSlab =
            ((first.x + line / size.y) * meshSize.y + (first.y + line % size.y) % meshSize.y) * meshSize.z;
        const auto pointAt = [&](int z) {
            const int wrapped = first.z + z < meshSize.z ? first.z + z : first.z + z - meshSize.z;
            return RunPoint{line * size.z + z, inSlab + wrapped};
        };
        awaitPredecessor();

        // Memory latency bounds these kernels, so several reads are under way before the first write.
        constexpr int kAhead = 8;
        for (int z = item % itemsPerLine; z < size.z; z += kAhead * itemsPerLine) {
            std::array<decltype(read(run, RunPoint{})), kAhead> values{};
            const auto forEachAhead = [&](const auto& visit) {
                LOCKSTEP_UNROLL
                for (int turn = 0; turn < kAhead; ++turn) {
                    if (z + turn * itemsPerLine < size.z) {
                        visit(pointAt(z + turn * itemsPerLine), values[turn]);
                    }
                }
            };
            forEachAhead([&](RunPoint point, auto& value) { value = read(run, point); });
            forEachAhead([&](RunPoint point, auto value) { write(run, point, value); });
        }
    }
};

/// Adds the runs that lie in a slab to its charges, and clears all runs. It also reports an atom that has
/// left this rank's footprint.
struct AddRuns {
    static constexpr bool kStartsEarly = true;

    HeldRuns runs;
    std::int32_t* slab;
    const std::uint64_t* atomLeft;
    StepContext context;

    LOCKSTEP_HD void operator()(int item) const {
        const auto read = [](const HeldRun& run, RunPoint point) { return run.charges[point.inRun]; };
        runs.movePoints(item, read, [this](const HeldRun& run, RunPoint point, std::int32_t charge) {
            if (charge != 0) {
                run.charges[point.inRun] = 0;
                if (run.values != nullptr) {
                    tryAddAtomically(slab[point.inSlab], charge);  // The range is checked where it is used.
                }
            }
        });
        if (item == 0 && *atomLeft != 0) {
            context.report(FaultKind::StrayCharge, 0);
        }
    }
};

/// Copies a slab's potential to the runs that lie in it.
struct FillRuns {
    static constexpr bool kStartsEarly = true;

    HeldRuns runs;
    const float* slab;

    LOCKSTEP_HD void operator()(int item) const {
        runs.movePoints(
            item, [this](const HeldRun& /*run*/, RunPoint point) { return slab[point.inSlab]; },
            [](const HeldRun& run, RunPoint point, float value) { run.values[point.inRun] = value; });
    }
};

}  // namespace lockstep
