#include "kernels/update/sites.hpp"

#include <algorithm>

#include "kernels/device/launch.hpp"

namespace lockstep {

Sites::Sites(const Stream& stream, const AtomView& atoms, const Topology& topology, const Grouping& grouping)
    : stream_(stream), atoms_(atoms) {
    const int size = grouping.groupSize;
    std::vector<SitePlan> plans(grouping.shapes.size() * size);
    for (std::size_t type = 0; type < topology.moleculeTypes.size(); ++type) {
        const MoleculeGroups& groups = grouping.molecules[type];
        if (groups.groups == 0) {
            continue;
        }
        for (const VirtualSite& site : topology.moleculeTypes[type].sites) {
            const int own = groups.slotOfAtom[site.atoms[0]];
            SitePlan& plan = plans[groups.firstShape * size + own];
            plan.rule = SiteRule::of(site);
            for (int parent = 0; parent < 3; ++parent) {
                const int slot = groups.slotOfAtom[parentsOf(site)[parent]];
                plan.groupOffsets[parent] = slot / size - own / size;
                plan.members[parent] = slot % size;
                plan.level = std::max(plan.level, plans[groups.firstShape * size + slot].level + 1);
            }
            levels_ = std::max(levels_, plan.level);
            if (groups.firstShape != grouping.solventShape) {
                soluteLevels_ = std::max(soluteLevels_, plan.level);
            }
        }
    }
    plans_ = Buffer(stream, plans);
}

void Sites::makeRoom() {
    fromSites_.reserve(stream_, levels_ > 0 ? atoms_.layout.homeSlots() : 0);
}

const WideForce* Sites::spreadSolute(const StepContext& context) const {
    if (soluteLevels_ == 0) {
        return nullptr;
    }
    spread(firstSoluteSlot(), soluteLevels_, context);
    return fromSites_.data();
}

void Sites::spreadIn(AtomSample* samples) const {
    if (levels_ > 0) {
        spread(0, levels_, {});
        launch(stream_, atoms_.layout.homeSlots(),
               SampleSites{{atoms_, plans_.data(), 0, 0}, fromSites_.data(), samples});
    }
}

void Sites::place(int firstSlot, int levels) const {
    for (int level = 1; level <= levels; ++level) {
        launch(stream_, atoms_.layout.homeSlots() - firstSlot,
               PlaceSites{{atoms_, plans_.data(), firstSlot, level}});
    }
}

void Sites::spread(int firstSlot, int levels, const StepContext& context) const {
    stream_.clear(fromSites_.data(), atoms_.layout.homeSlots());
    for (int level = levels; level >= 1; --level) {
        launchSumming(stream_, atoms_.layout.homeSlots() - firstSlot,
                      SpreadSites{{atoms_, plans_.data(), firstSlot, level}, context, fromSites_.data()},
                      context.sums());
    }
}

}  // namespace lockstep
