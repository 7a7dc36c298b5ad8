#include "kernels/pairlist/exclusions.hpp"

#include <map>

namespace lockstep {

std::vector<std::vector<ExcludedGroup>> findExcludedGroups(const Topology& topology,
                                                           const Grouping& grouping) {
    const int size = grouping.groupSize;
    std::vector<std::vector<ExcludedGroup>> excluded;
    std::vector<std::vector<std::vector<int>>> skipped;  // By molecule type and atom.
    skipped.reserve(topology.moleculeTypes.size());
    for (const MoleculeType& molecule : topology.moleculeTypes) {
        skipped.push_back(topology.skippedPairsOf(molecule));
    }
    for (const GroupShape& shape : grouping.shapes) {
        const std::vector<int>& slotOfAtom = grouping.molecules[shape.moleculeType].slotOfAtom;
        const int ownGroup = slotOfAtom[shape.atoms[0]] / size;
        std::map<int, std::uint32_t> masks{{0, 0}};
        for (int member = 0; member < size; ++member) {
            if (shape.atoms[member] == kFiller) {
                // A filler lies on its anchor, where even zero parameters would give 0 * infinity.
                for (int other = 0; other < size; ++other) {
                    masks[0] |= 1U << (member * size + other) | 1U << (other * size + member);
                }
                continue;
            }
            for (const int other : skipped[shape.moleculeType][shape.atoms[member]]) {
                masks[slotOfAtom[other] / size - ownGroup] |= 1U
                                                              << (member * size + slotOfAtom[other] % size);
            }
        }
        excluded.emplace_back();
        for (const auto& [offset, mask] : masks) {
            excluded.back().push_back({offset, mask});
        }
    }
    return excluded;
}

}  // namespace lockstep
