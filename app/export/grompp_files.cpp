#include "app/export/grompp_files.hpp"

#include <fmt/format.h>

#include "kernels/core/units.hpp"

namespace lockstep::exporter {
namespace {

/// A directive with its rows, or nothing if there are none.
std::string section(std::string_view name, const std::string& rows) {
    return rows.empty() ? "" : fmt::format("[ {} ]\n{}\n", name, rows);
}

/// The first `count` of `atoms`, numbered from 1.
template <class Atoms>
std::string atomNumbers(const Atoms& atoms, int count) {
    std::string text;
    for (int member = 0; member < count; ++member) {
        text += fmt::format(" {:4}", atoms[member] + 1);
    }
    return text;
}

/// The atom types. Every pair of types is listed, so that no combination rule is applied.
std::string formatForceField(const Topology& topology) {
    std::string types = "; name mass charge particle C6 C12\n";
    std::string pairs;
    for (int a = 0; a < topology.atomTypes; ++a) {
        const LennardJones& self = topology.lennardJones(a, a);
        types += fmt::format("T{} 0 0 A {} {}\n", a, self.c6, self.c12);
        for (int b = 0; b < a; ++b) {
            const LennardJones& pair = topology.lennardJones(a, b);
            pairs += fmt::format("T{} T{} 1 {} {}\n", a, b, pair.c6, pair.c12);
        }
    }
    const std::string defaults =
        fmt::format("; nbfunc comb-rule gen-pairs fudgeLJ fudgeQQ\n1 1 no 1 {}\n", topology.chargeScale14);
    return section("defaults", defaults) + section("atomtypes", types) + section("nonbond_params", pairs);
}

std::string formatAtoms(const MoleculeType& molecule) {
    std::string rows = "; number type residue-number residue name charge-group charge mass\n";
    for (int index = 0; index < molecule.size(); ++index) {
        const Atom& atom = molecule.atoms[index];
        const Residue& residue = molecule.residues[atom.residue];
        rows += fmt::format("{0:5} T{1} {2} {3} {4:5} {0:4} {5:8.12g} {6:8.12g}\n", index + 1, atom.type,
                            residue.number, residue.name, atom.name, atom.charge, atom.mass);
    }
    return section("atoms", rows);
}

/// How a .top file spells one kind of term.
struct Directive {
    TermKind kind;
    std::string_view name;
    int function;
    double firstUnit;  ///< The file's unit for the first parameter, in Lockstep's units.
};

constexpr std::array<Directive, 6> kDirectives{{
    {TermKind::Bond, "bonds", 1, 1},
    {TermKind::HarmonicPotential, "bonds", 6, 1},
    {TermKind::Pair14, "pairs", 1, 1},
    {TermKind::Angle, "angles", 1, kRadiansPerDegree},
    {TermKind::ProperDihedral, "dihedrals", 1, kRadiansPerDegree},
    {TermKind::ImproperDihedral, "dihedrals", 4, kRadiansPerDegree},
}};

std::string formatTerms(const MoleculeType& molecule, const Directive& directive) {
    const int atoms = formOf(directive.kind).atoms;
    std::string rows;
    for (const BondedTerm& term : molecule.terms) {
        if (term.kind == directive.kind) {
            rows +=
                fmt::format("{}  {}  {:.15g} {:.15g}{}\n", atomNumbers(term.atoms, atoms), directive.function,
                            term.parameters[0] / directive.firstUnit, term.parameters[1],
                            atoms == 4 ? fmt::format(" {:g}", term.parameters[2]) : "");
        }
    }
    return section(directive.name, rows);
}

std::string formatConstraints(const MoleculeType& molecule) {
    std::string constraints;
    for (const Constraint& constraint : molecule.constraints) {
        constraints += fmt::format("{}  1  {}\n", atomNumbers(constraint.atoms, 2), constraint.length);
    }
    std::string settles;
    for (const Settle& settle : molecule.settles) {
        settles += fmt::format("{}  1  {} {}\n", atomNumbers(settle.atoms, 1), settle.oxygenHydrogen,
                               settle.hydrogenHydrogen);
    }
    return section("constraints", constraints) + section("settles", settles);
}

std::string formatExclusions(const MoleculeType& molecule) {
    std::string rows;
    for (int atom = 0; atom < molecule.size(); ++atom) {
        const std::vector<int>& partners = molecule.exclusions[atom];
        if (!partners.empty()) {
            rows +=
                fmt::format("{:5}{}\n", atom + 1, atomNumbers(partners, static_cast<int>(partners.size())));
        }
    }
    return section("exclusions", rows);
}

std::string formatMolecule(const MoleculeType& molecule) {
    // The exclusions are all listed, so grompp is told to derive none from the bonds.
    std::string text = section("moleculetype", molecule.name + " 0\n") + formatAtoms(molecule);
    for (const Directive& directive : kDirectives) {
        text += formatTerms(molecule, directive);
    }
    return text + formatConstraints(molecule) + formatExclusions(molecule);
}

template <class Value>
std::string option(std::string_view name, const Value& value) {
    return fmt::format("{:24} = {}\n", name, value);
}

std::string formatRunControl(const Dynamics& dynamics) {
    const Intervals& intervals = dynamics.intervals;
    return option("integrator", "md") + option("dt", dynamics.timeStep) + option("nsteps", dynamics.steps) +
           option("continuation", dynamics.continuation ? "yes" : "no") +
           option("comm-mode", intervals.momentumRemoval > 0 ? "linear" : "none") +
           option("nstcomm", intervals.momentumRemoval) + option("nstcalcenergy", intervals.energy) +
           option("nstlog", intervals.log) + option("nstenergy", intervals.energyFile) +
           option("nstxout", intervals.positions) + option("nstvout", intervals.velocities) +
           option("nstfout", intervals.forces);
}

std::string formatPairOptions(const Interactions& interactions, const ListRequest& list) {
    constexpr std::array kCorrections{"no", "EnerPres", "Ener", "AllEnerPres", "AllEner"};
    const auto modifier = [](bool isShifted) { return isShifted ? "potential-shift" : "none"; };
    return option("cutoff-scheme", "Verlet") + option("nstlist", list.lifetime) +
           option("verlet-buffer-tolerance", list.driftTolerance) + option("rlist", list.radius) +
           option("rvdw", interactions.cutoff) +
           option("vdw-modifier", modifier(interactions.shiftLennardJones)) +
           option("DispCorr", kCorrections[static_cast<int>(interactions.dispersionCorrection)]) +
           option("coulombtype", interactions.usesMesh ? "PME" : "cut-off") +
           option("rcoulomb", interactions.cutoff) +
           option("coulomb-modifier", modifier(interactions.shiftCoulomb));
}

std::string formatMesh(const Interactions& interactions) {
    if (!interactions.usesMesh) {
        return "";
    }
    return option("fourier-nx", interactions.meshSize.x) + option("fourier-ny", interactions.meshSize.y) +
           option("fourier-nz", interactions.meshSize.z) + option("pme-order", interactions.splineOrder) +
           option("ewald-rtol", interactions.ewaldTolerance);
}

std::string formatThermostat(const System& system) {
    const Dynamics& dynamics = system.dynamics;
    if (dynamics.intervals.thermostat == 0) {
        return option("tcoupl", "no");
    }
    // grompp makes these groups by itself, so no index file is needed.
    const std::string solute = system.topology.moleculeTypes.front().residues.front().name;
    const std::string names = dynamics.couplingGroups.size() == 1 ? "System" : solute + " Water_and_ions";
    const auto eachGroup = [&](double CouplingGroup::* field) {
        std::string values;
        for (const CouplingGroup& group : dynamics.couplingGroups) {
            values += fmt::format("{}{:.12g}", values.empty() ? "" : " ", group.*field);
        }
        return values;
    };
    return option("tcoupl", "v-rescale") + option("nsttcouple", dynamics.intervals.thermostat) +
           option("tc-grps", names) + option("tau-t", eachGroup(&CouplingGroup::time)) +
           option("ref-t", eachGroup(&CouplingGroup::temperature)) + option("ld-seed", dynamics.seed);
}

}  // namespace

std::string formatTopology(const System& system) {
    const Topology& topology = system.topology;
    std::string text = formatForceField(topology);
    for (const MoleculeType& molecule : topology.moleculeTypes) {
        text += formatMolecule(molecule);
    }
    std::string blocks;
    for (const MoleculeBlock& block : topology.blocks) {
        blocks += fmt::format("{} {}\n", topology.moleculeTypes[block.type].name, block.count);
    }
    return text + section("system", topology.name + "\n") + section("molecules", blocks);
}

std::string formatRunParameters(const System& system) {
    return formatRunControl(system.dynamics) + "\n" + formatPairOptions(system.interactions, system.list) +
           formatMesh(system.interactions) + "\n" + formatThermostat(system);
}

}  // namespace lockstep::exporter
