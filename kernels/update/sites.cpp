#include "kernels/update/sites.hpp"

#include <algorithm>

#include "kernels/device/launch.hpp"

namespace lockstep {

Sites::Sites(const Stream& stream, const AtomView& atoms, const Topology& topology, const Grouping& grouping)
    : stream_(stream), atoms_(atoms) {
    const int size = grouping.groupSize;
    std::vector<SitePlan> plans(grouping.shapes.size() * size);
    std::vector<WeightedParent> weighted;
    for (std::size_t type = 0; type < topology.moleculeTypes.size(); ++type) {
        const MoleculeGroups& groups = grouping.molecules[type];
        if (groups.groups == 0) {
            continue;
        }
        for (const VirtualSite& site : topology.moleculeTypes[type].sites) {
            const int own = groups.slotOfAtom[site.atoms[0]];
            SitePlan& plan = plans[groups.firstShape * size + own];
            plan.rule = SiteRule::of(site);
            const auto locate = [&](int atom) {
                const int slot = groups.slotOfAtom[atom];
                return SiteParent{slot / size - own / size, slot % size};
            };
            std::ranges::transform(ruleParentsOf(site), plan.parents.begin(), locate);
            plan.firstWeighted = static_cast<int>(weighted.size());
            for (std::size_t parent = 0; parent < site.weights.size(); ++parent) {
                weighted.push_back(
                    {locate(site.parents()[parent]), static_cast<float>(site.weights[parent])});
            }
            plan.endOfWeighted = static_cast<int>(weighted.size());
            for (const int parent : site.parents()) {
                plan.level = std::max(plan.level,
                                      plans[groups.firstShape * size + groups.slotOfAtom[parent]].level + 1);
            }
            levels_ = std::max(levels_, plan.level);
            if (groups.firstShape != grouping.solventShape) {
                soluteLevels_ = std::max(soluteLevels_, plan.level);
            }
        }
    }
    plans_ = Buffer(stream, plans);
    weighted_ = Buffer(stream, weighted);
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
        launch(stream_, atoms_.layout.homeSlots(), SampleSites{levelOf(0, 0), fromSites_.data(), samples});
    }
}

SiteLevel Sites::levelOf(int firstSlot, int level) const {
    return {atoms_, plans_.data(), weighted_.data(), firstSlot, level};
}

void Sites::place(int firstSlot, int levels) const {
    for (int level = 1; level <= levels; ++level) {
        launch(stream_, atoms_.layout.homeSlots() - firstSlot, PlaceSites{levelOf(firstSlot, level)});
    }
}

void Sites::spread(int firstSlot, int levels, const StepContext& context) const {
    stream_.clear(fromSites_.data(), atoms_.layout.homeSlots());
    for (int level = levels; level >= 1; --level) {
        launchSumming(stream_, atoms_.layout.homeSlots() - firstSlot,
                      SpreadSites{levelOf(firstSlot, level), context, fromSites_.data()}, context.sums());
    }
}

}  // namespace lockstep
