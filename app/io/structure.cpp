#include "app/io/structure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "kernels/core/units.hpp"

namespace lockstep {
namespace {

/// The highest residue number among molecules that have several residues. GROMACS keeps their numbers, and
/// numbers all other molecules from there on.
std::int64_t highestKeptResidue(const Topology& topology) {
    int highest = 0;
    for (const MoleculeType& molecule : topology.moleculeTypes) {
        if (molecule.residues.size() > 1) {
            highest = std::max(highest, std::ranges::max(molecule.residues, {}, &Residue::number).number);
        }
    }
    return highest;
}

/// Calls `visit(index, atom, residueName, residueNumber)` for every atom.
template <class Visit>
void forEachNamedAtom(const Topology& topology, const Visit& visit) {
    std::int64_t lastResidue = highestKeptResidue(topology);
    topology.forEachMolecule([&](const MoleculeType& molecule, int index) {
        const bool isRenumbered = molecule.residues.size() == 1;
        lastResidue += isRenumbered ? 1 : 0;
        for (const Atom& atom : molecule.atoms) {
            const Residue& residue = molecule.residues[atom.residue];
            visit(index++, atom, residue.name, isRenumbered ? lastResidue : residue.number);
        }
    });
}

std::string formatBox(const Box& box) {
    const Triangle<double>& v = box.vectors;
    std::string line = fmt::format(" {:9.5f} {:9.5f} {:9.5f}", v.xx, v.yy, v.zz);
    if (!box.isRectangular()) {
        for (const double element : {0.0, 0.0, v.yx, 0.0, v.zx, v.zy}) {
            line += fmt::format(" {:9.5f}", element);
        }
    }
    return line + '\n';
}

}  // namespace

std::string formatGro(const Topology& topology, const Box& box, const std::vector<Double3>& positions,
                      const std::vector<Double3>& velocities) {
    constexpr int kWrap = 100'000;  // Numbers have five columns.
    fmt::memory_buffer text;
    const auto out = std::back_inserter(text);
    fmt::format_to(out, "{}\n{:5}\n", topology.name, positions.size());

    forEachNamedAtom(
        topology, [&](int index, const Atom& atom, const std::string& residue, std::int64_t number) {
            const Double3& position = positions[index];
            fmt::format_to(out, "{:5}{:<5.5}{:>5.5}{:5}{:8.3f}{:8.3f}{:8.3f}", number % kWrap, residue,
                           atom.name, (index + 1) % kWrap, position.x, position.y, position.z);
            if (!velocities.empty()) {
                const Double3& velocity = velocities[index];
                fmt::format_to(out, "{:8.4f}{:8.4f}{:8.4f}", velocity.x, velocity.y, velocity.z);
            }
            text.push_back('\n');
        });
    return fmt::to_string(text) + formatBox(box);
}

std::string formatPdb(const Topology& topology, const Box& box, const std::vector<Double3>& positions) {
    constexpr double kAngstromsPerNm = 10;
    const auto degreesBetween = [](Double3 first, Double3 second) {
        return std::acos(dot(normalized(first), normalized(second))) / kRadiansPerDegree;
    };
    const auto [a, b, c] = box.rows();
    const Double3 edges = Double3{length(a), length(b), length(c)} * kAngstromsPerNm;
    fmt::memory_buffer text;
    const auto out = std::back_inserter(text);
    fmt::format_to(out, "TITLE     {}\nCRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1\n",
                   topology.name, edges.x, edges.y, edges.z, degreesBetween(b, c), degreesBetween(a, c),
                   degreesBetween(a, b));
    forEachNamedAtom(
        topology, [&](int index, const Atom& atom, const std::string& residue, std::int64_t number) {
            const Double3 position = positions[index] * kAngstromsPerNm;
            // Only a name of four letters starts in the first column of its field.
            fmt::format_to(out, "ATOM  {:5} {:<4.4} {:<4.4} {:4}    {:8.3f}{:8.3f}{:8.3f}  1.00  0.00\n",
                           (index + 1) % 100'000, atom.name.size() < 4 ? " " + atom.name : atom.name, residue,
                           number % 10'000, position.x, position.y, position.z);
        });
    return fmt::to_string(text) + "END\n";
}

}  // namespace lockstep
