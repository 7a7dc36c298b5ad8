#include "kernels/model/pull.hpp"

namespace lockstep {

std::vector<double> weightedMassesOf(const PullGroup& group, const Topology& topology) {
    if (group.atoms.size() == 1) {
        return {1};
    }
    std::vector<double> weights;
    weights.reserve(group.atoms.size());
    for (std::size_t member = 0; member < group.atoms.size(); ++member) {
        weights.push_back(topology.atomAt(group.atoms[member]).mass *
                          (group.weights.empty() ? 1 : group.weights[member]));
    }
    return weights;
}

}  // namespace lockstep
