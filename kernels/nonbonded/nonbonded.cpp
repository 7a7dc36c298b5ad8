#include "kernels/nonbonded/nonbonded.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/device/launch.hpp"
#include "kernels/nonbonded/row_forces.hpp"

namespace lockstep {
namespace {

PairPotential potentialOf(const Interactions& interactions) {
    const double cutoff = interactions.coulombEnd();
    PairPotential potential{static_cast<float>(square(interactions.cutoff)),
                            static_cast<float>(square(cutoff))};
    if (interactions.compactScreening) {
        potential.ewald = compactCorrection(*interactions.compactScreening, cutoff);
    } else if (interactions.usesMesh) {
        potential.ewald = fitEwaldCorrection(interactions.beta(), cutoff);
        potential.coulombShift =
            interactions.shiftCoulomb ? static_cast<float>(interactions.ewaldTolerance / cutoff) : 0;
    } else if (const std::optional<double> k = interactions.reactionField) {
        // A reaction field is itself a polynomial in r^2, and applies to excluded pairs just as the mesh
        // does.
        potential.ewald = {
            .forceDegree = kCompactDegree,
            .force = {static_cast<float>(-2 * *k)},
            .potential = {static_cast<float>(interactions.reactionFieldShift()), static_cast<float>(-*k)}};
    }
    potential.lennardJonesEndSquared = static_cast<float>(square(interactions.lennardJonesEnd()));
    potential.dispersion = PowerModifier<6, float>(interactions);
    potential.repulsion = PowerModifier<12, float>(interactions);
    return potential;
}

LennardJonesForm lennardJonesFormOf(const Interactions& interactions, const Grouping& grouping) {
    if (interactions.lennardJonesSwitch == Switch::Potential || interactions.lennardJonesCutoff) {
        return LennardJonesForm::Any;
    }
    const bool plain =
        interactions.lennardJonesSwitch == Switch::None && !grouping.solventHasOuterLennardJones;
    return plain ? LennardJonesForm::Plain : LennardJonesForm::ForceSwitched;
}

/// The topology's table, widened to so many `types`. The first extra type is for fillers and perturbed atoms.
std::vector<PairCoefficients> tableOf(const Topology& topology, int types, float forceScale) {
    std::vector<PairCoefficients> table(static_cast<std::size_t>(types) * types);
    for (int a = 0; a < topology.atomTypes; ++a) {
        for (int b = 0; b < topology.atomTypes; ++b) {
            const LennardJones& pair = topology.lennardJones(a, b);
            table[a * types + b] = {static_cast<float>(6 * pair.c6 * forceScale),
                                    static_cast<float>(12 * pair.c12 * forceScale)};
        }
    }
    return table;
}

/// Gives the last of the table's `types` the sum of the terms of the `solvent`'s members. Its term with
/// itself comes last, since that sums the others.
void mergeSolvent(std::vector<PairCoefficients>& table, int types, const PairShape& solvent) {
    for (int type = 0; type < types; ++type) {
        PairCoefficients sum;
        for (const int member : solvent.types) {
            const PairCoefficients term = table[member * types + type];
            sum = {sum.dispersion + term.dispersion, sum.repulsion + term.repulsion};
        }
        table[type * types + types - 1] = table[(types - 1) * types + type] = sum;
    }
}

std::vector<PairShape> shapesOf(const Topology& topology, const Grouping& grouping) {
    const std::vector<std::vector<ExcludedGroup>> excluded = findExcludedGroups(topology, grouping);
    std::vector<PairShape> shapes(grouping.shapes.size());
    for (int shape = 0; shape < std::ssize(shapes); ++shape) {
        for (int member = 0; member < soluteMembers(grouping.groupSize); ++member) {
            const Atom* atom = grouping.atomOf(topology, shape, member);
            shapes[shape].types[member] = atom != nullptr && !atom->stateB ? atom->type : topology.atomTypes;
        }
        shapes[shape].ownExclusions =
            packMask(std::ranges::find(excluded[shape], 0, &ExcludedGroup::offset)->mask, grouping.groupSize);
    }
    return shapes;
}

/// CHARMM's water has Lennard-Jones terms on its hydrogens, so weak that a force switch changes them by less
/// than one unit of the sums. The GPU switches the anchors by that much more instead, which keeps the
/// pressure. Any stronger terms need the general kernel.
void moveSwitchToAnchors(PairInputs& inputs) {
    const float cutoff = std::sqrt(inputs.potential.cutoffSquared);
    const float depth = cutoff - inputs.potential.dispersion.start;
    SwitchCoefficients& anchors = inputs.solventPairs[0][0].switchCoefficients;
    for (int pair = 1; pair < square(kMaxGroupSize); ++pair) {
        const SwitchCoefficients outer =
            inputs.solventPairs[pair / kMaxGroupSize][pair % kMaxGroupSize].switchCoefficients;
        anchors = {anchors.quadratic + outer.quadratic, anchors.cubic + outer.cubic};
        if (std::abs(outer.quadratic + outer.cubic * depth) * square(depth) >= 1) {
            inputs.form.lennardJones = LennardJonesForm::Any;
        }
    }
}

}  // namespace

Nonbonded::Nonbonded(const Stream& stream, const AtomView& atoms, Region region, const System& system,
                     const Grouping& grouping)
    : stream_(stream), atoms_(atoms) {
    const Topology& topology = system.topology;
    const std::vector<PairShape> shapes = shapesOf(topology, grouping);
    const bool hasFarShell = system.interactions.coulombCutoff.has_value();
    const bool mergesSolvent = hasFarShell && stream.onDevice() && grouping.solventShape >= 0;
    const int types = topology.atomTypes + (mergesSolvent ? 2 : 1);
    std::vector<PairCoefficients> table = tableOf(topology, types, atoms.forceScale);
    if (mergesSolvent) {
        mergeSolvent(table, types, shapes[grouping.solventShape]);
    }
    const double chargeFactor = system.interactions.coulombFactor * atoms.forceScale;
    shapes_ = Buffer(stream, shapes);
    table_ = Buffer(stream, table);
    const PairPotential potential = potentialOf(system.interactions);
    inputs_ = {
        .region = region,
        .form = {potential.ewald.forceDegree, lennardJonesFormOf(system.interactions, grouping), hasFarShell},
        .potential = potential,
        .chargeFactor = static_cast<float>(chargeFactor),

        .table = table_.data(),
        .types = types,
        .farSolventType = types - 1,
        .farSolventPair = {table.back(), potential.switchOf(table.back())},
        .gentleStrengthSquared = static_cast<float>(square(kGentleForce / system.interactions.cutoff))};

    if (!stream.onDevice()) {
        rowForces_ = std::make_unique<RowForces>(table, inputs_.types);
    }
    if (const int solvent = grouping.solventShape; solvent >= 0) {
        inputs_.solventShape = shapes[solvent];
        const auto typeOf = [&](int member) {
            return member < kWaterSite ? shapes[solvent].types[member] : topology.atomTypes;
        };
        for (int a = 0; a < grouping.groupSize; ++a) {
            inputs_.solventCharges[a] = static_cast<float>(grouping.atomOf(topology, solvent, a)->charge);
            for (int b = 0; b < grouping.groupSize; ++b) {
                const PairCoefficients coefficients = table[typeOf(a) * inputs_.types + typeOf(b)];
                const double product = grouping.atomOf(topology, solvent, a)->charge *
                                       grouping.atomOf(topology, solvent, b)->charge;
                inputs_.solventPairs[a][b] = {coefficients, potential.switchOf(coefficients),
                                              static_cast<float>(chargeFactor * product)};
            }
        }
        if (stream.onDevice()) {
            moveSwitchToAnchors(inputs_);
        }
    }
}

Nonbonded::~Nonbonded() = default;

void Nonbonded::findWork() {
    const int groups = atoms_.layout.endOfSolute - atoms_.layout.firstSolute;
    placedShapes_.reserve(stream_, groups);
    inputs_.shapes = placedShapes_.data();
    launch(stream_, groups,
           PlaceShapes{atoms_.identities + atoms_.layout.firstSolute, shapes_.data(), placedShapes_.data()});
}

void Nonbonded::compute(const Rows& rows, const StepContext& context) {
    inputs_.atoms = atoms_;
    inputs_.context = context;
    rowForces_->compute(inputs_, rows);
}

void Nonbonded::compute(const Tiles& tiles, const StepContext& context) {
    inputs_.atoms = atoms_;
    inputs_.context = context;
    if constexpr (kWithCuda) {
        sumTilesOnGpu(stream_, inputs_, tiles);
        if (context.wantsEnergy && !inputs_.roundsFinely()) {
            sumPairVirialOnGpu(stream_, inputs_, tiles);
        }
    }
}

}  // namespace lockstep
