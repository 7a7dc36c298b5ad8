#include "kernels/model/constraint_groups.hpp"

#include <algorithm>

namespace lockstep {
namespace {

struct Tie {
    int partner;
    double length, lengthPerLambda;
    const Settle* settle;  ///< Null for a plain constraint.
};
using Ties = std::vector<std::vector<Tie>>;

Ties tiesOf(const MoleculeType& molecule) {
    Ties ties(molecule.size());
    const auto tie = [&](int a, int b, double length, double lengthPerLambda, const Settle* settle) {
        ties[a].push_back({b, length, lengthPerLambda, settle});
        ties[b].push_back({a, length, lengthPerLambda, settle});
    };
    for (const Constraint& constraint : molecule.constraints) {
        tie(constraint.atoms[0], constraint.atoms[1], constraint.length, constraint.lengthPerLambda, nullptr);
    }
    for (const Settle& settle : molecule.settles) {
        tie(settle.atoms[0], settle.atoms[1], settle.oxygenHydrogen, 0, &settle);
        tie(settle.atoms[0], settle.atoms[2], settle.oxygenHydrogen, 0, &settle);
    }
    return ties;
}

ConstraintGroup classify(const MoleculeType& molecule, const Ties& ties, const std::vector<int>& members) {
    const int centre = *std::ranges::max_element(
        members, {}, [&](int atom) { return std::pair(ties[atom].size(), molecule.atoms[atom].mass); });
    const auto spokes = static_cast<int>(ties[centre].size());
    const bool isStar =
        spokes + 1 == std::ssize(members) && spokes < kMaxConstraintGroupAtoms &&
        std::ranges::all_of(members, [&](int atom) { return atom == centre || ties[atom].size() == 1; });
    const auto rigidSpokes = std::ranges::count_if(ties[centre], [](const Tie& tie) { return tie.settle; });
    if (!isStar || (rigidSpokes > 0 && (rigidSpokes != 2 || spokes != 2))) {
        return {ConstraintGroupKind::Coupled, members, {}, {}};
    }

    ConstraintGroup constraintGroup{
        spokes == 0 ? ConstraintGroupKind::Free : ConstraintGroupKind::Star, {centre}, {0}, {0}};
    for (const Tie& tie : ties[centre]) {
        constraintGroup.atoms.push_back(tie.partner);
        constraintGroup.lengths.push_back(tie.length);
        constraintGroup.lengthsPerLambda.push_back(tie.lengthPerLambda);
        if (tie.settle != nullptr) {
            constraintGroup.kind = ConstraintGroupKind::Settle;
            constraintGroup.lengths[0] = tie.settle->hydrogenHydrogen;
        }
    }
    return constraintGroup;
}

}  // namespace

std::vector<ConstraintGroup> findConstraintGroups(const MoleculeType& molecule) {
    const Ties ties = tiesOf(molecule);
    std::vector<bool> seen(molecule.size());
    std::vector<bool> isSite(molecule.size());
    for (const VirtualSite& site : molecule.sites) {
        isSite[site.atoms[0]] = true;
    }
    std::vector<ConstraintGroup> constraintGroups;
    for (int first = 0; first < molecule.size(); ++first) {
        if (seen[first]) {
            continue;
        }
        seen[first] = true;
        std::vector<int> members{first};
        for (std::size_t next = 0; next < members.size(); ++next) {
            for (const Tie& tie : ties[members[next]]) {
                if (!seen[tie.partner]) {
                    seen[tie.partner] = true;
                    members.push_back(tie.partner);
                }
            }
        }
        constraintGroups.push_back(classify(molecule, ties, members));
        if (isSite[first] && members.size() == 1) {
            constraintGroups.back().kind = ConstraintGroupKind::Site;
        }
    }
    return constraintGroups;
}

std::vector<ConstraintGroup> splitCoupled(const std::vector<ConstraintGroup>& constraintGroups) {
    std::vector<ConstraintGroup> split;
    for (const ConstraintGroup& constraintGroup : constraintGroups) {
        if (constraintGroup.kind != ConstraintGroupKind::Coupled) {
            split.push_back(constraintGroup);
            continue;
        }
        for (const int atom : constraintGroup.atoms) {
            split.push_back({ConstraintGroupKind::Coupled, {atom}, {0}, {0}});
        }
    }
    return split;
}

}  // namespace lockstep
