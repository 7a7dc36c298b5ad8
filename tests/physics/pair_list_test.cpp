#include <algorithm>

#include "app/systems/builtin.hpp"
#include "app/systems/whole_molecules.hpp"
#include "kernels/atoms/atom_data.hpp"
#include "kernels/pairlist/group_cells.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

/// For every two groups, the distance between their closest atoms.
class GroupDistances {
public:
    explicit GroupDistances(const System& system) : groupOfAtom_(system.atoms()) {
        const Grouping grouping = groupAtoms(system.topology);
        for (int slot = 0; slot < grouping.slotCount(); ++slot) {
            if (grouping.atomOfSlot[slot] != kFiller) {
                groupOfAtom_[grouping.atomOfSlot[slot]] = slot / grouping.groupSize;
            }
        }
        distances_.assign(grouping.groupCount(), std::vector(grouping.groupCount(), HUGE_VAL));
        const Reference reference(system);
        for (int a = 0; a < system.atoms(); ++a) {
            for (int b = 0; b < system.atoms(); ++b) {
                double& closest = distances_[groupOfAtom_[a]][groupOfAtom_[b]];
                closest = std::min(closest, length(reference.separation(a, b)));
            }
        }
    }

    [[nodiscard]] double ofGroupsHolding(int a, int b) const {
        return distances_[groupOfAtom_[a]][groupOfAtom_[b]];
    }

    /// Sorted, and each from both sides.
    [[nodiscard]] std::vector<GroupPair> pairsWithin(double radius) const {
        std::vector<GroupPair> pairs;
        for (int a = 0; a < std::ssize(distances_); ++a) {
            for (int b = 0; b < std::ssize(distances_); ++b) {
                if (a != b && distances_[a][b] < radius) {
                    pairs.emplace_back(a, b);
                }
            }
        }
        return pairs;
    }

private:
    std::vector<int> groupOfAtom_;
    std::vector<std::vector<double>> distances_;
};

void checkList(std::vector<GroupPair> listed, const GroupDistances& distances, double radius) {
    constexpr double kRounding = 1e-6;  // nm
    CAPTURE(radius);
    std::ranges::sort(listed);
    const bool noneMissing = std::ranges::includes(listed, distances.pairsWithin(radius - kRounding));
    const bool noneExtraOrTwice = std::ranges::includes(distances.pairsWithin(radius + kRounding), listed);
    CHECK(!listed.empty());
    CHECK(noneMissing);
    CHECK(noneExtraOrTwice);
}

/// The energy, without cancellation, of the pairs within the cut-off in `now` that `isListed` denies.
template <class IsListed>
double missedEnergy(const System& now, const IsListed& isListed) {
    const Reference reference(now);
    double energy = 0;
    for (int a = 0; a < now.atoms(); ++a) {
        for (int b = 0; b < a; ++b) {
            if (!isListed(a, b) && length(reference.separation(a, b)) < now.interactions.cutoff) {
                energy += reference.energyMagnitude(a, b);
            }
        }
    }
    return energy;
}

/// Follows one outer list, and adds up what each inner list misses on its last step.
void checkBuffer(System system, Side side, int searchInterval) {
    system.dynamics.steps = searchInterval - 1;
    system.dynamics.intervals.positions = system.dynamics.intervals.energy = 1;
    const History history = run(system, side, searchInterval);
    const ListPlan& lists = history.lists;
    CAPTURE(system.atoms(), system.list.driftTolerance, lists.outerRadius, lists.innerRadius);

    const GroupDistances atSearch(system);
    double missed = 0;
    for (int first = 0; first < searchInterval; first += lists.pruneInterval) {
        const int last = std::min(first + lists.pruneInterval, searchInterval) - 1;
        const GroupDistances atPruning(atFrame(system, history.frames[first]));
        const System now = atFrame(system, history.frames[last]);
        const double energy = missedEnergy(now, [&](int a, int b) {
            return atSearch.ofGroupsHolding(a, b) < lists.outerRadius &&
                   atPruning.ofGroupsHolding(a, b) < lists.innerRadius;
        });
        missed += energy;

        // The run itself has missed no more than that.
        const double exact = Reference(now).allPairs().lennardJones;
        CHECK(std::abs(history.energies[last]["LJ (SR)"] - exact) < energy + 1e-5 * std::abs(exact));
    }
    const double drift = missed / (searchInterval * system.dynamics.timeStep * system.atoms());
    CHECK(drift > 0);  // Or the buffer is wastefully wide.
    CHECK(drift < system.list.driftTolerance);
}

TEST_CASE("A fixed list is kept as the input has it, even beyond half a skewed box", "[pairlist][cpu]") {
    System system = loadFixture("polymer-triclinic");
    system.list = {.driftTolerance = -1, .radius = 0.6 * system.box.smallestHeight(), .lifetime = 10};
    const ListPlan lists = planFor(system, {}).schedule.lists;
    CHECK(lists.outerRadius == system.list.radius);
    CHECK(lists.searchInterval == 10);
}

TEST_CASE("A list that Lockstep chooses stays short in a small box", "[pairlist][cpu]") {
    const System system = buildSystem("water", 1300, 1);
    CHECK(planFor(system, {}).schedule.lists.outerRadius <= 1.25 * system.interactions.cutoff);
}

TEST_CASE("A reaction field without a force at the cut-off still gets a buffer", "[pairlist][cpu]") {
    System system = buildSystem("water", 1500, 1);
    system.list = {.driftTolerance = 1e-4, .pressureTolerance = -1};
    system.interactions.usesMesh = false;
    system.interactions.cutoff = 1;  // At this radius the force is zero to the last bit.
    const auto radiusWith = [&](double reactionField) {
        system.interactions.reactionField = reactionField;
        return planFor(system, {"-nstlist", "10"}).schedule.lists.outerRadius;
    };
    CHECK(radiusWith(0.5) == radiusWith(0.5 - 1e-9));
}

TEST_ON_BOTH_SIDES("The outer and pruned lists hold exactly the near groups", "[pairlist]") {
    for (const Sample& sample : everyGeometry()) {
        CAPTURE(sample.name);
        const System& system = sample.system;
        const double cutoff = system.interactions.cutoff;
        const double outer = cutoff + 0.15;
        const double inner = outer - 0.1;
        const GroupDistances distances(system);
        checkList(listedPairs(system, side, outer, std::nullopt), distances, outer);
        checkList(listedPairs(system, side, outer, inner), distances, inner);
    }
}

TEST_ON_BOTH_SIDES("The lists find every pair in a mostly empty box", "[pairlist]") {
    System system = loadFixture("polymer");
    // Or the wider box would tear the molecules at its faces, which ends a run.
    system.positions = withWholeMolecules(system.topology, system.box, system.positions);
    system.box.vectors.xx *= 2;
    system.box.vectors.zz *= 5;
    const GroupDistances distances(system);
    checkList(listedPairs(system, side, 1.1, std::nullopt), distances, 1.1);
    checkList(listedPairs(system, side, 1.1, 0.95), distances, 0.95);
}

TEST_CASE("A torn group is a fault, and does not widen the search", "[pairlist][cpu]") {
    System system = buildSystem("water", 1500, 1);
    const RunPlan plan = planFor(system, {"-nb", "cpu"});
    system.positions[1].x += 0.9;
    AtomData atoms(system, plan.grouping, plan.forceScale, plan.placement, Domain{}, true);
    GroupCells cells(atoms.stream(Side::Host, Region::Interior), atoms.view(Side::Host), Region::Interior,
                     CellGrid(system.box, 1, plan.grouping.groupCount()));
    const float reach = cells.find(atoms.context(Side::Host, 0, false), 0.5F).longestReach();
    CHECK((reach > 0.09 && reach < 0.11));
    const FaultRecord fault = atoms.takeSums().fault;
    CHECK((fault.occurred() && fault.kind() == FaultKind::GroupOverstretched));
}

TEST_ON_BOTH_SIDES("A list's size counts each pair for both its groups", "[pairlist]") {
    System system = buildSystem("argon", 1000, 1);
    system.dynamics.steps = 0;
    system.list = {.driftTolerance = -1, .radius = system.interactions.cutoff + 0.1, .lifetime = 2};
    const History history = run(system, side);
    CHECK(history.listEntries ==
          std::ssize(listedPairs(system, side, history.lists.outerRadius, std::nullopt)));
}

// Neither of two such atoms is ahead of the other, if they share a plane or are half a box apart.
TEST_ON_BOTH_SIDES("The lists hold each pair of a perfect lattice once", "[pairlist]") {
    constexpr int kSide = 8;
    System system = buildSystem("argon", kSide * kSide * kSide, 1);
    const double spacing = system.box.vectors.xx / kSide;
    for (int atom = 0; atom < system.atoms(); ++atom) {
        system.positions[atom] =
            Int3{atom % kSide, atom / kSide % kSide, atom / kSide / kSide}.as<double>() * spacing;
    }
    const GroupDistances distances(system);
    const double radius = (0.5 * kSide + 0.05) * spacing;
    checkList(listedPairs(system, side, radius, std::nullopt), distances, radius);
}

TEST_ON_BOTH_SIDES("The pairs that a list misses stay within the buffer tolerance", "[pairlist]") {
    for (System system : {loadFixture("polymer"), loadFixture("sites-all-bonds"), liquidArgon(1000)}) {
        for (const double tolerance : {5e-3, 5e-4}) {
            system.list = {.driftTolerance = tolerance};
            checkBuffer(system, side, 50);
        }
    }
}

TEST_CASE("The Coulomb terms that far entries miss stay within the buffer tolerance", "[pairlist][cpu]") {
    System system = tuned(charmmLike());
    system.list = {.driftTolerance = 1e-4};
    const ListPlan lists = planFor(system, {"-nstlist", "20"}).schedule.lists;
    system.dynamics.steps = system.dynamics.intervals.positions = lists.pruneInterval - 1;
    const Reference now(atFrame(system, run(system, Side::Host, 20).frames.back()));

    const Interactions& settings = system.interactions;
    const auto polynomial = settings.compactScreening.value_or(CompactScreening{}).potential();
    const auto onMesh = [&](double x) {
        double sum = 0;
        for (int power = 0; power < std::ssize(polynomial); ++power) {
            sum += polynomial[power] * std::pow(x, 2 * power);
        }
        return sum;
    };
    const GroupDistances atPruning(system);
    const auto driftWith = [&](double nearRadius) {
        double missed = 0;
        for (int a = 0; a < system.atoms(); ++a) {
            for (int b = 0; b < a; ++b) {
                const double x = length(now.separation(a, b)) / settings.coulombEnd();
                if (x < 1 && atPruning.ofGroupsHolding(a, b) >= nearRadius) {
                    missed += std::abs(now.atom(a).charge * now.atom(b).charge * (1 / x - onMesh(x)));
                }
            }
        }
        return missed * settings.coulombFactor / settings.coulombEnd() /
               (lists.pruneInterval * system.dynamics.timeStep * system.atoms());
    };
    CAPTURE(lists.pruneInterval, lists.nearRadius);
    CHECK(driftWith(settings.coulombEnd()) > system.list.driftTolerance);  // So the buffer is needed.
    CHECK(driftWith(lists.nearRadius) < system.list.driftTolerance / 2);
}

TEST_ON_BOTH_SIDES("The buffer tolerance holds for a slab and a droplet", "[pairlist]") {
    const System liquid = liquidArgon(1000);
    for (const Double3 stretch : {Double3{1, 1, 8}, Double3{6, 6, 6}}) {
        System system = liquid;
        system.box = liquid.box.scaled(stretch);
        system.list = {.driftTolerance = 5e-4};
        checkBuffer(system, side, 50);
    }
}

TEST_ON_BOTH_SIDES("No atom of a gas flies into another that its list lacks", "[pairlist][long]") {
    constexpr double kSpread = 4;
    System gas = buildSystem("argon", 256, 1);
    gas.box = gas.box.scaled({kSpread, kSpread, kSpread});
    for (int atom = 0; atom < gas.atoms(); ++atom) {
        gas.positions[atom] = gas.positions[atom] * kSpread;
        gas.velocities[atom] = gas.velocities[atom] * 3;
    }
    gas.dynamics.intervals = {.energy = 1, .positions = 1};
    gas.dynamics.steps = 4000;
    gas.list = {.driftTolerance = 5e-3};
    const History history = run(gas, side);
    const int lifetime = history.lists.searchInterval;
    REQUIRE(lifetime > 10);
    double missed = 0;
    for (int last = lifetime - 1; last < gas.dynamics.steps; last += lifetime) {
        missed += std::abs(history.energies[last]["LJ (SR)"] -
                           Reference(atFrame(gas, history.frames[last])).allPairs().lennardJones);
    }
    const double allowed = gas.list.driftTolerance * gas.atoms() * gas.dynamics.timeAt(gas.dynamics.steps);
    CHECK(missed < allowed);
    CHECK(std::abs(history.energies.back().conserved - history.energies.front().conserved) < allowed);
}

}  // namespace
}  // namespace lockstep::test
