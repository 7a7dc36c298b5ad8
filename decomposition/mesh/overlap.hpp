// What a footprint and a slab have in common, and the kernels that move it between them.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/core/sums.hpp"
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
    int firstLine = 0;  ///< Along z, counted over all runs.
    MeshBlock points;
    std::int32_t* charges = nullptr;
    float* values = nullptr;  ///< Null for a run of this rank's footprint that lies in another rank's slab.
};

/// Shares the points of some runs out among items, `itemsPerLine` of which share each line.
struct HeldRuns {
    const HeldRun* runs;
    int count;
    int itemsPerLine;
    Int3 meshSize;

    /// Calls `visit(run, index in the run, index in the slab)`.
    template <class Visit>
    LOCKSTEP_HD void forEachPoint(int item, const Visit& visit) const {
        const int lineOfAll = item / itemsPerLine;
        const HeldRun run =
            runs[firstAtLeast(lineOfAll + 1, count, [this](int index) { return runs[index].firstLine; }) - 1];
        const int line = lineOfAll - run.firstLine;
        const Int3 first = run.points.first;
        const Int3 size = run.points.size;
        const int inSlab =
            ((first.x + line / size.y) * meshSize.y + (first.y + line % size.y) % meshSize.y) * meshSize.z;
        for (int z = item % itemsPerLine; z < size.z; z += itemsPerLine) {
            const int wrapped = first.z + z < meshSize.z ? first.z + z : first.z + z - meshSize.z;
            visit(run, line * size.z + z, inSlab + wrapped);
        }
    }
};

/// Adds the runs that lie in a slab to its charges, and clears all runs. It also reports an atom that has
/// left this rank's footprint.
struct AddRuns {
    HeldRuns runs;
    std::int32_t* slab;
    const std::uint64_t* atomLeft;
    StepContext context;

    LOCKSTEP_HD void operator()(int item) const {
        if (item == 0 && *atomLeft != 0) {
            context.report(FaultKind::StrayCharge, 0);
        }
        runs.forEachPoint(item, [this](const HeldRun& run, int inRun, int inSlab) {
            if (const std::int32_t charge = run.charges[inRun]; charge != 0) {
                run.charges[inRun] = 0;
                if (run.values != nullptr) {
                    tryAddAtomically(slab[inSlab], charge);  // The range is checked where the sum is used.
                }
            }
        });
    }
};

/// Copies a slab's potential to the runs that lie in it.
struct FillRuns {
    HeldRuns runs;
    const float* slab;

    LOCKSTEP_HD void operator()(int item) const {
        runs.forEachPoint(
            item, [this](const HeldRun& run, int inRun, int inSlab) { run.values[inRun] = slab[inSlab]; });
    }
};

}  // namespace lockstep
