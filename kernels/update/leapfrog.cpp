#include "kernels/update/leapfrog.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/dispatch.hpp"
#include "kernels/device/launch.hpp"
#include "kernels/update/usual_pass.hpp"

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
        plan.massesPerLambda[atom] =
            static_cast<float>(molecule.atoms[constraintGroup.atoms[atom]].massPerLambda);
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
    for (auto shape = plans.begin(); shape != plans.end(); shape += size) {
        std::ranges::stable_sort(shape, shape + size, std::greater{}, &ConstraintGroupPlan::size);
    }
    return plans;
}

Freezing freezingOf(const Topology& topology) {
    if (topology.frozenAxes.empty()) {
        return Freezing::None;
    }
    const auto isPartly = [](std::uint8_t axes) { return axes != 0 && axes != kFullyFrozen; };
    return std::ranges::any_of(topology.frozenAxes, isPartly) ? Freezing::SomeAxes : Freezing::WholeAtoms;
}

std::vector<Float3> accelerationsOf(const Dynamics& dynamics) {
    std::vector<Float3> accelerations(dynamics.accelerations.size());
    std::ranges::transform(dynamics.accelerations, accelerations.begin(), &Double3::as<float>);
    return accelerations;
}

std::vector<Friction> frictionOf(const Dynamics& dynamics) {
    std::vector<Friction> friction;
    if (dynamics.integrator == IntegratorKind::Langevin) {
        for (const CouplingGroup& group : dynamics.couplingGroups) {
            const double kept = group.time > 0 ? std::exp(-dynamics.timeStep / group.time) : 1;
            const double variance = kBoltzmann * std::max(group.temperature, 0.0) * (1 - square(kept));
            friction.push_back({static_cast<float>(kept), static_cast<float>(std::sqrt(variance))});
        }
    }
    return friction;
}

}  // namespace

Leapfrog::Leapfrog(const Stream& stream, const AtomView& atoms, const System& system,
                   const Grouping& grouping)
    : stream_(stream),
      atoms_(atoms),
      seed_(system.dynamics.seed),
      timeStep_(static_cast<float>(system.dynamics.timeStep)),
      lambdaPerStep_(system.perturbation ? static_cast<float>(system.perturbation->path.perStep) : 0),
      freezing_(freezingOf(system.topology)),
      accelerations_(stream, accelerationsOf(system.dynamics)),
      friction_(stream, frictionOf(system.dynamics)),
      sites_(stream, atoms, system.topology, grouping),
      lincs_(stream, atoms, system.dynamics.lincs) {
    if (atoms.domain.ranks() == 1) {
        lincs_.assign(cutIntoFragments(system.topology, grouping));
    }
    const std::vector<ConstraintGroupPlan> plans = planConstraintGroups(system.topology, grouping);
    constrained_ = std::ranges::any_of(
        plans, [](const ConstraintGroupPlan& plan) { return plan.kind != ConstraintGroupKind::Free; });
    plans_ = Buffer(stream, plans);
    for (int index = 0; index < std::ssize(plans); ++index) {
        soluteHoldsWater_ = soluteHoldsWater_ || (plans[index].kind == ConstraintGroupKind::Settle &&
                                                  index / grouping.groupSize != grouping.solventShape);
        if (plans[index].size > 0) {
            mostLeaders_ = std::max(mostLeaders_, index % grouping.groupSize + 1);
        }
    }
}

std::array<Advance, 2> Leapfrog::initialPasses() const {
    return {Advance{.freezing = freezing_}, Advance{.driftTime = -timeStep_,
                                                    .movesPositions = false,
                                                    .freezing = freezing_,
                                                    .lengthChange = -lambdaPerStep_}};
}

std::vector<Advance> Leapfrog::passesOfStep(const StepContext& context, const VelocityScaling& scaling) {
    // Constraints act on the positions of the next step, so GROMACS adds delta-lambda to their lambda.
    const Advance move{.driftTime = timeStep_,
                       .freezing = freezing_,
                       .massChange = context.lambdas.changeOf(Lambda::Mass),
                       .lengthChange = context.lambdas.changeOf(Lambda::Bonded) + lambdaPerStep_};
    std::vector passes(friction_.size() > 0 ? 2 : 1, move);
    Advance& kick = passes.front();
    kick.kickTime = timeStep_;
    kick.scaling = scaling;
    kick.fromSites = sites_.spreadSolute(context);
    kick.accelerations = accelerations_.data();
    if (friction_.size() > 0) {
        kick.movesPositions = false;
        passes.back().friction = friction_.data();
        passes.back().seed = seed_;
    }
    return passes;
}

void Leapfrog::sample(AtomSample* samples) const {
    launch(stream_, atoms_.layout.homeSlots(), SampleAtoms{atoms_, samples});
    sites_.spreadIn(samples);
}

void Leapfrog::startPass(const StepContext& context, const Advance& pass) {
    pass_ = pass;
    context_ = context;
    lincs_.pack(context_, pass);
}

void Leapfrog::finishPass() {
    const Layout& layout = atoms_.layout;
    const Float3* corrections = lincs_.solve(context_, pass_);
    // What the CPU's faster kernels leave falls to the general one.
    int solventGroups = layout.firstSolute;
    int leaders = mostLeaders_;
    if (!stream_.onDevice() && pass_.isPlain() && pass_.movesPositions && !context_.wantsEnergy) {
        const UsualPass usual{atoms_, context_, pass_, plans_.data()};
        withInstructionSet([&](auto set) { solventGroups = advanceSolventInPacks<set.value>(usual); });
        if (!soluteHoldsWater_) {
            advanceSoluteOnCpu(usual, corrections);
            leaders = 0;
        }
    }
    const int items = (layout.homeGroups - layout.firstSolute) * leaders + solventGroups;
    const auto advance = [&]<bool Constrained, bool Plain>() {
        launchSumming(stream_, items,
                      AdvanceConstraintGroup<Constrained, Plain>{atoms_, context_, pass_, plans_.data(),
                                                                 leaders, corrections},
                      context_.sums());
    };
    if (pass_.isPlain()) {
        dispatch<false, true>(
            constrained_, [&](auto constrained) { advance.template operator()<constrained.value, true>(); });
    } else {
        advance.template operator()<true, false>();
    }
    if (pass_.movesPositions) {
        sites_.placeSolute();
    }
}

}  // namespace lockstep
