#include "app/io/structure.hpp"

#include <catch2/catch_test_macros.hpp>

#include "app/systems/builtin.hpp"
#include "app/systems/whole_molecules.hpp"

namespace lockstep {
namespace {

/// One molecule of two residues, then `ions` of one.
Topology peptideAndIons(int ions) {
    const MoleculeType peptide{.atoms = {{.name = "CA"}, {.name = "LONGNAME", .residue = 1}},
                               .residues = {{"ALA", 41}, {"GLYCINE", 42}}};
    const MoleculeType ion{.atoms = {{.name = "NA"}}, .residues = {{"NA", 1}}};
    return {.name = "title", .moleculeTypes = {peptide, ion}, .blocks = {{0, 1}, {1, ions}}};
}

TEST_CASE("A .gro file has fixed columns, and counts small molecules on from the last residue") {
    const std::vector<Double3> positions(4, {1.2344, -0.5, 10});
    const std::vector<Double3> velocities(4, {0.1, -2, 0.00006});
    CHECK(formatGro(peptideAndIons(2), Box::rectangular({2, 3, 40}), positions, velocities) ==
          "title\n"
          "    4\n"
          "   41ALA     CA    1   1.234  -0.500  10.000  0.1000 -2.0000  0.0001\n"
          "   42GLYCILONGN    2   1.234  -0.500  10.000  0.1000 -2.0000  0.0001\n"
          "   43NA      NA    3   1.234  -0.500  10.000  0.1000 -2.0000  0.0001\n"
          "   44NA      NA    4   1.234  -0.500  10.000  0.1000 -2.0000  0.0001\n"
          "   2.00000   3.00000  40.00000\n");
}

TEST_CASE("Numbers wrap at 100000, and a triclinic box has nine") {
    const Box box{{.xx = 4, .yx = 1, .yy = 5, .zx = -2, .zy = 1.5, .zz = 6}};
    const std::string text = formatGro(peptideAndIons(99'999), box, std::vector<Double3>(100'001), {});
    CHECK(text.substr(text.rfind("   41NA")) ==
          "   41NA      NA    1   0.000   0.000   0.000\n"
          "   4.00000   5.00000   6.00000   0.00000   0.00000   1.00000   0.00000  -2.00000   1.50000\n");
}

TEST_CASE("Molecules are made whole, even those longer than half the box") {
    const System system = buildSystem("polymer", 400, 1);
    const Box box{{.xx = 1.5, .yx = 0.4, .yy = 1.5, .zx = -0.5, .zy = 0.6, .zz = 1.2}};
    std::vector<Double3> wrapped = system.positions;
    for (Double3& position : wrapped) {
        position = box.toPoint(box.toPosition(position, 0));
    }

    const std::vector<Double3> whole = withWholeMolecules(system.topology, box, wrapped);
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int first) {
        CHECK(whole[first] == wrapped[first]);
        for (int atom = first; atom < first + molecule.size(); ++atom) {
            const Double3 original = system.positions[atom] - system.positions[first];
            CHECK(length(whole[atom] - whole[first] - original) < 1e-6);
        }
    });
}

}  // namespace
}  // namespace lockstep
