#include "kernels/perturbed/perturbed_atoms.hpp"

namespace lockstep {

PerturbedAtoms::PerturbedAtoms(const Topology& topology, const Grouping& grouping)
    : byShape_(grouping.shapes.size()) {
    for (int shape = 0; shape < std::ssize(byShape_); ++shape) {
        for (int member = 0; member < grouping.groupSize; ++member) {
            if (const Atom* atom = grouping.atomOf(topology, shape, member);
                atom != nullptr && atom->stateB) {
                byShape_[shape].push_back({member, atom});
            }
        }
    }
}

std::vector<PerturbedSlot> PerturbedAtoms::find(const Stream& stream, const AtomView& atoms,
                                                int endPlace) const {
    const Layout& layout = atoms.layout;
    std::vector<GroupIdentity> groups(endPlace - layout.firstSolute);
    stream.copy(groups.data(), atoms.identities + layout.firstSolute, groups.size());
    stream.synchronize();

    std::vector<PerturbedSlot> found;
    for (int place = layout.firstSolute; place < endPlace; ++place) {
        for (const auto& [member, atom] : byShape_[groups[place - layout.firstSolute].shape]) {
            found.push_back({place * layout.groupSize + member, atom});
        }
    }
    return found;
}

}  // namespace lockstep
