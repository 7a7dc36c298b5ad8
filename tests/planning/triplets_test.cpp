#include "kernels/model/triplets.hpp"

#include <catch2/catch_test_macros.hpp>

namespace lockstep::test {
namespace {

TEST_CASE("Ethanol fills three triplets", "[grouping]") {
    // CH3 is atoms 0 to 3, CH2 4 to 6, and OH 7 and 8.
    MoleculeType ethanol{.atoms = std::vector<Atom>(9)};
    for (int atom = 0; atom < ethanol.size(); ++atom) {
        ethanol.atoms[atom].mass = atom == 0 || atom == 4 || atom == 7 ? 12 : 1;
    }
    ethanol.constraints = {{{0, 1}, 0.109}, {{0, 2}, 0.109}, {{0, 3}, 0.109},
                           {{4, 5}, 0.109}, {{4, 6}, 0.109}, {{7, 8}, 0.0945}};
    ethanol.terms = {{TermKind::Bond, {0, 4}, {0.1529, 2.2e5}}, {TermKind::Bond, {4, 7}, {0.141, 2.7e5}}};
    const std::vector<Triplet> triplets = cutIntoTriplets(ethanol);
    CHECK(triplets.size() == 3);
    for (const Triplet& triplet : triplets) {
        CHECK(triplet.reach < 0.27);
    }
}

}  // namespace
}  // namespace lockstep::test
