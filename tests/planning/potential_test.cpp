#include "app/step/potential.hpp"

#include <catch2/catch_test_macros.hpp>

#include "app/systems/builtin.hpp"

namespace lockstep::test {
namespace {

TEST_CASE("Every kind of bonded term with an energy of its own is in the potential, under its name") {
    for (int index = 0; index < kTermKinds; ++index) {
        const auto kind = static_cast<TermKind>(index);
        if (formOf(kind).group == EnergyGroup::Pair) {
            continue;
        }
        CAPTURE(formOf(kind).energyName);
        System system = buildSystem("argon", 200, 1);
        system.topology.moleculeTypes.front().terms.push_back({kind});
        const PotentialEvaluator evaluator(system);
        const double without = evaluator.compute({}, system.box.volume(), 0).total;
        EnergySums sums;
        sums.addEnergy(static_cast<EnergyTerm>(kind), 8);
        const Potential potential = evaluator.compute(sums, system.box.volume(), 0);
        CHECK(std::abs(potential.total - without - 8) < 1e-9);
        CHECK(std::ranges::count(potential.terms, NamedValues::value_type{formOf(kind).energyName, 8}) == 1);
    }
}

}  // namespace
}  // namespace lockstep::test
