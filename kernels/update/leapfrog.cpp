#include "kernels/update/leapfrog.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/dispatch.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

WaterShape waterShapeOf(const MoleculeType& molecule, const ConstraintGroup& constraintGroup) {
    const double oxygenMass = molecule.atoms[constraintGroup.atoms[0]].mass;
    const double hydrogenMass = molecule.atoms[constraintGroup.atoms[1]].mass;
    const double hydrogenShare = hydrogenMass / (oxygenMass + 2 * hydrogenMass);
    const double halfWidth = constraintGroup.lengths[0] / 2;
    const double height = std::sqrt(square(constraintGroup.lengths[1]) - square(halfWidth));
    return {.oxygenHeight = static_cast<float>(2 * hydrogenShare * height),
            .hydrogenDepth = static_cast<float>((1 - 2 * hydrogenShare) * height),
            .halfWidth = static_cast<float>(halfWidth),
            .hydrogenShare = static_cast<float>(hydrogenShare),
            .massRatio = static_cast<float>(hydrogenMass / oxygenMass)};
}

ConstraintGroupPlan planOf(const MoleculeType& molecule, const ConstraintGroup& constraintGroup,
                           const MoleculeGroups& groups, int size) {
    const int leader = groups.slotOfAtom[constraintGroup.atoms[0]];
    ConstraintGroupPlan plan{static_cast<int>(constraintGroup.atoms.size()), constraintGroup.kind};
    for (int atom = 0; atom < plan.size; ++atom) {
        const int slot = groups.slotOfAtom[constraintGroup.atoms[atom]];
        plan.groupOffsets[atom] = slot / size - leader / size;
        plan.members[atom] = slot % size;
        plan.inverseMasses[atom] = static_cast<float>(1 / molecule.atoms[constraintGroup.atoms[atom]].mass);
        plan.lengths[atom] = static_cast<float>(constraintGroup.lengths[atom]);
        plan.lengthsPerLambda[atom] = static_cast<float>(constraintGroup.lengthsPerLambda[atom]);
    }
    if (constraintGroup.kind == ConstraintGroupKind::Settle) {
        plan.water = waterShapeOf(molecule, constraintGroup);
    }
    return plan;
}

std::vector<ConstraintGroupPlan> planConstraintGroups(const Topology& topology, const Grouping& grouping) {
    const int size = grouping.groupSize;
    std::vector<ConstraintGroupPlan> plans(grouping.shapes.size() * size);
    for (std::size_t type = 0; type < topology.moleculeTypes.size(); ++type) {
        const MoleculeType& molecule = topology.moleculeTypes[type];
        const MoleculeGroups& groups = grouping.molecules[type];
        if (groups.groups == 0) {
            continue;
        }
        for (const ConstraintGroup& constraintGroup : splitCoupled(findConstraintGroups(molecule))) {
            if (constraintGroup.kind != ConstraintGroupKind::Site) {
                plans[groups.firstShape * size + groups.slotOfAtom[constraintGroup.atoms[0]]] =
                    planOf(molecule, constraintGroup, groups, size);
            }
        }
        if (groups.firstShape == grouping.solventShape && !molecule.sites.empty()) {
            const SiteRule rule = SiteRule::of(molecule.sites.front());
            ConstraintGroupPlan& water = plans[groups.firstShape * size];
            water.carriesSite = true;
            water.siteA = rule.a;
            water.siteB = rule.b;
        }
    }
    return plans;
}

}  // namespace

Leapfrog::Leapfrog(const Stream& stream, const AtomView& atoms, const System& system,
                   const Grouping& grouping)
    : stream_(stream),
      atoms_(atoms),
      timeStep_(static_cast<float>(system.dynamics.timeStep)),
      sites_(stream, atoms, system.topology, grouping),
      lincs_(stream, atoms, system.dynamics.lincs) {
    if (atoms.domain.ranks() == 1) {
        lincs_.assign(cutIntoFragments(system.topology, grouping));
    }
    const std::vector<ConstraintGroupPlan> plans = planConstraintGroups(system.topology, grouping);
    constrained_ = std::ranges::any_of(
        plans, [](const ConstraintGroupPlan& plan) { return plan.kind != ConstraintGroupKind::Free; });
    plans_ = Buffer(stream, plans);
}

void Leapfrog::startStep(const StepContext& context, const VelocityScaling& scaling) {
    startPass(context, {.kickTime = timeStep_,
                        .driftTime = timeStep_,
                        .scaling = scaling,
                        .fromSites = sites_.spreadSolute(context)});
}

void Leapfrog::finishStep(const StepContext& context) {
    finishPass(context);
    sites_.placeSolute();
}

void Leapfrog::sample(AtomSample* samples) const {
    launch(stream_, atoms_.layout.homeSlots(), SampleAtoms{atoms_, samples});
    sites_.spreadIn(samples);
}

void Leapfrog::startPass(const StepContext& context, const Advance& pass) {
    pass_ = pass;
    lincs_.pack(context, pass);
}

void Leapfrog::finishPass(const StepContext& context) {
    const Layout& layout = atoms_.layout;
    const Float3* corrections = lincs_.solve(context, pass_);
    dispatch<false, true>(constrained_, [&](auto constrained) {
        launchSumming(
            stream_, (layout.homeGroups - layout.firstSolute) * layout.groupSize + layout.firstSolute,
            AdvanceConstraintGroup<constrained.value>{atoms_, context, pass_, plans_.data(), corrections},
            context.sums());
    });
}

}  // namespace lockstep
