#include "app/io/tpr/topology.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/io/tpr/force_field.hpp"

namespace lockstep::tpr {
namespace {

/// The symbol table. Every name in the topology is an index into it.
class Symbols {
public:
    explicit Symbols(Decoder& in) {
        for (int left = in.count("names"); left > 0; --left) {
            names_.push_back(in.string());
        }
    }

    const std::string& read(Decoder& in) const {
        return names_[in.index(std::ssize(names_), "a name's index")];
    }

private:
    std::vector<std::string> names_;
};

/// What a molecule type holds beyond its `MoleculeType`.
struct MoleculeExtras {
    ListContents lists;
    bool hasShells = false;
};

enum class Particle { Atom, Nucleus, Shell, Bond, VirtualSite, Count };

Atom readAtom(Decoder& in, int atomTypes, int residues, MoleculeExtras& extras) {
    Atom atom{.mass = in.real("a mass"), .charge = in.real("a charge")};
    atom.massPerLambda = in.real("a mass") - atom.mass;
    const double chargeB = in.real("a charge");
    atom.type = in.uint16();
    const int typeB = in.uint16();
    in.require(atom.type < atomTypes && typeB < atomTypes, "an atom has an unknown type");
    // As in GROMACS, a change of mass alone also gives an atom's pairs a soft core.
    if (chargeB != atom.charge || typeB != atom.type || atom.massPerLambda != 0) {
        atom.stateB = {chargeB, typeB};
    }
    const auto particle =
        static_cast<Particle>(in.index(static_cast<int>(Particle::Count), "a particle kind"));
    extras.hasShells = extras.hasShells || particle == Particle::Shell || particle == Particle::Bond;
    atom.residue = in.index(residues, "an atom's residue");
    in.skipInts(1);  // atomic number
    return atom;
}

std::vector<std::vector<int>> readExclusions(Decoder& in, int atoms) {
    in.require(in.int32() == atoms, "the exclusions are for another number of atoms");
    const int total = in.count("exclusions");
    std::vector<int> offsets(atoms + 1);
    std::ranges::generate(offsets, [&] { return in.int32(); });
    in.require(offsets.front() == 0 && offsets.back() == total && std::ranges::is_sorted(offsets),
               "the exclusions are out of order");

    std::vector<std::vector<int>> exclusions(atoms);
    for (int atom = 0; atom < atoms; ++atom) {
        std::vector<int>& partners = exclusions[atom];
        partners.resize(offsets[atom + 1] - offsets[atom]);
        std::ranges::generate(partners, [&] { return in.index(atoms, "an excluded atom"); });
        std::erase(partners, atom);
        std::ranges::sort(partners);
        partners.erase(std::ranges::unique(partners).begin(), partners.end());
    }
    for (int atom = 0; atom < atoms; ++atom) {
        for (const int partner : exclusions[atom]) {
            in.require(std::ranges::binary_search(exclusions[partner], atom),
                       "an exclusion is listed for only one of its two atoms");
        }
    }
    return exclusions;
}

MoleculeType readMoleculeType(Decoder& in, const Symbols& symbols, const ForceField& forceField,
                              MoleculeExtras& extras) {
    constexpr int kLeastBytesPerAtom = 32;
    MoleculeType molecule{.name = symbols.read(in)};
    const int atoms = in.count("atoms", kLeastBytesPerAtom);
    const int residues = in.count("residues");
    for (int atom = 0; atom < atoms; ++atom) {
        molecule.atoms.push_back(readAtom(in, forceField.atomTypes, residues, extras));
    }
    for (Atom& atom : molecule.atoms) {
        atom.name = symbols.read(in);
    }
    in.skipInts(std::int64_t{2} * atoms);  // The names of their types in states A and B.
    for (int residue = 0; residue < residues; ++residue) {
        molecule.residues.push_back({symbols.read(in), in.int32()});
        in.uint8();  // insertion code
    }
    extras.lists = readInteractionLists(in, forceField, atoms, molecule);
    in.skipInts(std::int64_t{1} + in.count("charge groups"));
    molecule.exclusions = readExclusions(in, atoms);
    return molecule;
}

/// Reads the position restraints. Each reference point stays in `offset` as stored, because its meaning
/// depends on the input record, which comes later.
void readRestraints(Decoder& in, const std::vector<RestrainedAtom>& restrained, int firstAtom,
                    Topology& topology) {
    constexpr int kMostRestraintsPerAtom = 16;
    const int size = topology.moleculeTypes[topology.blocks.back().type].size();
    const int atoms = topology.blocks.back().count * size;
    const std::vector<Double3> pointsA = in.vectors(in.count("restraint positions"), "a restraint position");
    const std::vector<Double3> storedB = in.vectors(in.count("restraint positions"), "a restraint position");
    const std::vector<Double3>& pointsB = storedB.empty() ? pointsA : storedB;
    in.require(restrained.empty() || (std::ssize(pointsA) == atoms && std::ssize(pointsB) == atoms),
               "position restraints have no reference positions");
    // Every molecule gets a copy, so the file's size alone does not bound their number.
    in.require(std::ssize(restrained) <= std::int64_t{kMostRestraintsPerAtom} * size,
               "a molecule has too many position restraints");
    for (int first = 0; first < atoms && !restrained.empty(); first += size) {
        for (const auto& [member, stiffness, flatRadius] : restrained) {
            const int atom = first + member;
            topology.positionRestraints.push_back(
                {firstAtom + atom, RestraintSpring{stiffness[0], {}, pointsA[atom]},
                 RestraintSpring{stiffness[1], {}, pointsB[atom]}, flatRadius});
        }
    }
}

void readBlocks(Decoder& in, int atoms, const std::vector<MoleculeExtras>& censuses, Topology& topology) {
    int atomsLeft = atoms;
    for (int left = in.count("molecule blocks"); left > 0; --left) {
        const MoleculeBlock block{in.index(std::ssize(topology.moleculeTypes), "a molecule type"),
                                  in.int32()};
        const int size = topology.moleculeTypes[block.type].size();
        in.require(in.int32() == size && size > 0 && block.count >= 0 && block.count <= atomsLeft / size,
                   "a molecule block has an impossible size");
        topology.blocks.push_back(block);
        readRestraints(in, censuses[block.type].lists.restrained, atoms - atomsLeft, topology);
        atomsLeft -= block.count * size;
    }
    in.require(in.int32() == atoms && atomsLeft == 0, "the molecules do not add up to the number of atoms");
}

void readIntermolecularLists(Decoder& in, const ForceField& forceField, int atoms, TprFile& file) {
    MoleculeType whole;
    const std::vector<int> entries = readInteractionLists(in, forceField, atoms, whole).entries;
    file.system.topology.intermolecularTerms = std::move(whole.terms);
    for (std::size_t code = 0; code < entries.size(); ++code) {
        const FunctionType& function = forceField.functions[code];
        if (entries[code] > 0) {
            file.intermolecularCounts[std::string(function.name)] = entries[code];
        }
        if (entries[code] > 0 && function.use != Use::Connection &&
            (function.use != Use::Term || function.kind == TermKind::CorrectionMap)) {
            file.unsupported.push_back(
                fmt::format("intermolecular {} ({})", function.description, function.name));
        }
    }
}

void skipAtomTypeData(Decoder& in) {
    const std::int64_t types = in.count("atom types");
    in.skipInts(types);
    in.skipReals(in.version() < 113 ? 5 * types : 0);
}

void readCorrectionMaps(Decoder& in, Topology& topology) {
    const int maps = in.count("correction maps");
    const int side = in.int32();  // Arbitrary if there are no maps.
    in.require(maps == 0 || (side > 0 && side <= in.bytesLeft() / side), "a correction map has a bad size");
    topology.correctionMaps.side = maps > 0 ? side : 0;
    for (std::int64_t left = std::int64_t{maps} * side * topology.correctionMaps.side; left > 0; --left) {
        for (double& value : topology.correctionMaps.nodes.emplace_back()) {
            value = in.real("a correction map");
        }
    }
    for (const MoleculeType& molecule : topology.moleculeTypes) {
        for (const BondedTerm& term : molecule.terms) {
            in.require(term.kind != TermKind::CorrectionMap ||
                           (term.parameters[0] >= 0 && term.parameters[0] < maps),
                       "a term has an unknown correction map");
        }
    }
}

/// Reads the atoms' groups. The file has ten kinds of group, of which Lockstep uses five.
void readGroups(Decoder& in, const Symbols& symbols, int atoms, System& system) {
    constexpr int kKinds = 10;
    constexpr int kCoupling = 0;
    constexpr int kAcceleration = 2;
    constexpr int kFreeze = 3;
    constexpr int kMomentum = 6;
    constexpr int kCompressed = 7;

    std::array<std::vector<int>, kKinds> groups;
    for (std::vector<int>& nameIndices : groups) {
        nameIndices.resize(in.index(kMostGroups + 1, "a number of groups"));
        std::ranges::generate(nameIndices, [&] { return in.int32(); });
    }
    std::vector<std::string> names;
    for (int left = in.count("group names"); left > 0; --left) {
        names.push_back(symbols.read(in));
    }
    for (const int index : groups[kCoupling]) {
        in.require(index >= 0 && index < std::ssize(names), "a coupling group has no name");
        system.dynamics.couplingGroups.push_back({.name = names[index]});
    }
    std::array<std::vector<std::uint8_t>, kKinds> groupOfAtom;
    for (std::vector<std::uint8_t>& members : groupOfAtom) {
        members.resize(in.count("group members", 1));
        in.require(members.empty() || std::ssize(members) == atoms, "the groups do not cover the atoms");
        std::ranges::generate(members, [&] { return static_cast<std::uint8_t>(in.uint8()); });
    }

    const auto momentumGroups = static_cast<int>(groups[kMomentum].size());
    // One past the last group means none.
    in.require(
        std::ranges::all_of(groupOfAtom[kMomentum], [&](int group) { return group <= momentumGroups; }),
        "an atom is in an unknown centre-of-mass group");
    system.dynamics.momentumGroups = std::max(momentumGroups, 1);
    system.topology.momentumGroups = std::move(groupOfAtom[kMomentum]);
    system.topology.couplingGroups = std::move(groupOfAtom[kCoupling]);
    system.topology.accelerationGroups = std::move(groupOfAtom[kAcceleration]);
    system.topology.frozenAxes = std::move(groupOfAtom[kFreeze]);  // `applySettings` looks their axes up.
    system.topology.compressedGroups = std::move(groupOfAtom[kCompressed]);
}

void skipQuantumExclusions(Decoder& in, TprFile& file) {
    const std::int64_t atoms = in.int64();
    in.skipInts(atoms);
    if (atoms > 0) {
        file.unsupported.emplace_back("a QM/MM region without non-bonded terms");
    }
}

void adoptPairParameters(const ForceField& forceField, TprFile& file) {
    Topology& topology = file.system.topology;
    topology.atomTypes = forceField.atomTypes;
    topology.chargeScale14 = forceField.chargeScale14;
    const auto table = std::span(forceField.records).first(square(forceField.atomTypes));
    for (const ParameterRecord& record : table) {
        topology.lennardJonesTable.push_back({record.stateA[0], record.stateA[1]});
    }
    if (std::ranges::any_of(table, [](const auto& record) { return record.use != Use::LennardJones; })) {
        file.unsupported.emplace_back("Buckingham potential (BHAM)");
    }
    if (forceField.repulsionPower != 12) {
        file.unsupported.push_back(fmt::format("a repulsion power of {:g}", forceField.repulsionPower));
    }
}

/// Counts the interactions of each function type. Like `refuseParticles`, it skips molecule types that have
/// no molecules.
void countInteractions(const ForceField& forceField, const std::vector<MoleculeExtras>& censuses,
                       TprFile& file) {
    for (std::size_t code = 0; code < forceField.functions.size(); ++code) {
        const FunctionType& function = forceField.functions[code];
        std::int64_t total = 0;
        for (const MoleculeBlock& block : file.system.topology.blocks) {
            total += std::int64_t{block.count} * censuses[block.type].lists.entries[code];
        }
        if (total > 0 && function.use != Use::Obsolete) {
            file.interactionCounts[std::string(function.name)] = total;
        }
        if (total > 0 && (function.use == Use::Refused || function.use == Use::Omissible)) {
            file.unsupported.push_back(fmt::format("{} ({})", function.description, function.name));
        }
        if (total > 0 && function.use == Use::Omissible) {
            file.omissible.push_back(file.unsupported.back());
        }
    }
}

void refuseParticles(const std::vector<MoleculeExtras>& censuses, TprFile& file) {
    const std::vector<int> counts = file.system.topology.moleculeCounts();
    for (std::size_t type = 0; type < counts.size(); ++type) {
        const MoleculeType& molecule = file.system.topology.moleculeTypes[type];
        if (counts[type] > 0 && censuses[type].hasShells) {
            file.unsupported.push_back("shell particles in molecule " + molecule.name);
        }
        if (counts[type] > 0 && std::ranges::count(molecule.constraints, 0, &Constraint::length) > 0) {
            file.unsupported.push_back("flexible constraints in molecule " + molecule.name);
        }
    }
}

}  // namespace

void readTopology(Decoder& in, int atoms, TprFile& file) {
    Topology& topology = file.system.topology;
    const Symbols symbols(in);
    topology.name = symbols.read(in);
    const ForceField forceField = readForceField(in);
    std::vector<MoleculeExtras> censuses;
    for (int left = in.count("molecule types"); left > 0; --left) {
        topology.moleculeTypes.push_back(readMoleculeType(in, symbols, forceField, censuses.emplace_back()));
    }
    readBlocks(in, atoms, censuses, topology);

    adoptPairParameters(forceField, file);
    countInteractions(forceField, censuses, file);
    refuseParticles(censuses, file);

    if (in.version() >= 103 && in.flag()) {
        readIntermolecularLists(in, forceField, atoms, file);
    }
    if (in.version() < 128) {
        skipAtomTypeData(in);
    }
    readCorrectionMaps(in, topology);
    readGroups(in, symbols, atoms, file.system);
    if (in.version() >= 120) {
        skipQuantumExclusions(in, file);
    }
}

}  // namespace lockstep::tpr
