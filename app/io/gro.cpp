#include "app/io/gro.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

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

    std::int64_t lastResidue = highestKeptResidue(topology);
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        const bool isRenumbered = molecule.residues.size() == 1;
        lastResidue += isRenumbered ? 1 : 0;
        int index = firstAtom;
        for (const Atom& atom : molecule.atoms) {
            const Residue& residue = molecule.residues[atom.residue];
            const Double3& position = positions[index];
            fmt::format_to(out, "{:5}{:<5.5}{:>5.5}{:5}{:8.3f}{:8.3f}{:8.3f}",
                           (isRenumbered ? lastResidue : residue.number) % kWrap, residue.name, atom.name,
                           (index + 1) % kWrap, position.x, position.y, position.z);
            if (!velocities.empty()) {
                const Double3& velocity = velocities[index];
                fmt::format_to(out, "{:8.4f}{:8.4f}{:8.4f}", velocity.x, velocity.y, velocity.z);
            }
            text.push_back('\n');
            ++index;
        }
    });
    return fmt::to_string(text) + formatBox(box);
}

}  // namespace lockstep
