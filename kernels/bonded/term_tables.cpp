#include "kernels/bonded/term_tables.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <optional>
#include <utility>

namespace lockstep {
namespace {

Parameters narrow(const TermParameters& parameters) {
    Parameters narrowed{};
    std::ranges::transform(parameters, narrowed.begin(),
                           [](double value) { return static_cast<float>(value); });
    return narrowed;
}

/// Sets the parameters of `packed`, and returns its entry for `TermTables::perturbations` if it needs one.
std::optional<Parameters> packParameters(const System& system, const BondedTerm& term, const Atom& first,
                                         const Atom& second, TermType& packed) {
    const TermParameters& a = term.parameters;
    const TermParameters b = term.parametersB.value_or(a);
    const double coulomb = system.interactions.coulombFactor;
    if (term.kind == TermKind::ChargedPair14) {
        packed.parameters = narrow({a[3], a[4], coulomb * a[0] * a[1] * a[2]});
        return std::nullopt;
    }
    if (term.kind == TermKind::ListedPair) {
        packed.parameters = narrow({a[2], a[3], coulomb * a[0] * a[1]});
        return std::nullopt;
    }
    if (term.kind == TermKind::Pair14 || term.kind == TermKind::PerturbedExclusion) {
        const double factor = coulomb * (term.kind == TermKind::Pair14 ? system.topology.chargeScale14 : 1);
        packed.parameters = narrow({a[0], a[1], factor * first.charge * second.charge});
        const Parameters stateB =
            narrow({b[0], b[1], factor * first.in(EndState::B).charge * second.in(EndState::B).charge});
        return term.parametersB || first.stateB || second.stateB ? std::optional(stateB) : std::nullopt;
    }
    TermParameters mixed{};
    TermParameters change{};
    for (int index = 0; index < kMostTermParameters; ++index) {
        change[index] = b[index] - a[index];
        mixed[index] = a[index] + system.lambda(lambdaOf(term.kind)) * change[index];
    }
    packed.parameters = narrow(mixed);
    return term.parametersB ? std::optional(narrow(change)) : std::nullopt;
}

class Packer {
public:
    Packer(const System& system, const Grouping& grouping) : system_(system), grouping_(grouping) {
        tables.byShape.resize(grouping.shapes.size());
    }

    void addMoleculeTerm(int type, const BondedTerm& term) {
        const std::vector<Atom>& atoms = system_.topology.moleculeTypes[type].atoms;
        const MoleculeGroups& groups = grouping_.molecules[type];
        const int ownGroup = groups.slotOfAtom[term.atoms[0]] / grouping_.groupSize;
        tables.byShape[groups.firstShape + ownGroup].push_back(
            pack(term, atoms[term.atoms[0]], atoms[term.atoms[1]], groups.slotOfAtom, ownGroup));
    }

    /// `slotOfAtom` is global.
    void addIntermolecularTerm(const BondedTerm& term, const std::vector<int>& slotOfAtom) {
        const auto atomAt = [&](int index) -> const Atom& {
            const std::div_t at = std::div(slotOfAtom[term.atoms[index]], grouping_.groupSize);
            return *grouping_.atomOf(system_.topology, grouping_.groups[at.quot].shape, at.rem);
        };
        tables.intermolecular.push_back(pack(term, atomAt(0), atomAt(1), slotOfAtom, 0));
    }

    TermTables tables;

private:
    PackedTerm pack(const BondedTerm& term, const Atom& first, const Atom& second,
                    const std::vector<int>& slotOfAtom, int origin) {
        const int size = grouping_.groupSize;
        PackedTerm packed;
        for (int atom = 0; atom < kMostTermAtoms; ++atom) {
            // Unused atoms repeat the first.
            const int slot = slotOfAtom[term.atoms[atom < formOf(term.kind).atoms ? atom : 0]];
            packed.atoms[atom] = 4 * (slot / size - origin) + slot % size;
        }
        TermType type{.kind = term.kind};
        if (const std::optional<Parameters> entry = packParameters(system_, term, first, second, type)) {
            type.perturbation = static_cast<int>(tables.perturbations.size());
            tables.perturbations.push_back(*entry);
        }
        const auto [found, isNew] =
            indexOfType_.try_emplace(std::bit_cast<TypeBits>(type), static_cast<int>(tables.types.size()));
        if (isNew) {
            tables.types.push_back(type);
        }
        packed.type = found->second;
        return packed;
    }

    const System& system_;
    const Grouping& grouping_;
    using TypeBits = std::array<std::uint32_t, sizeof(TermType) / sizeof(std::uint32_t)>;
    std::map<TypeBits, int> indexOfType_;
};

Tether tetherOf(int globalSlot, Double3 fraction, Double3 offset) {
    return {Box::rectangular({1, 1, 1}).toPosition(fraction, 0), offset.as<float>(), globalSlot};
}

PackedRestraint packRestraint(const PositionRestraint& restraint, int globalSlot, double lambda) {
    const RestraintSpring& a = restraint.spring;
    const RestraintSpring b = restraint.springB.value_or(a);
    const RestraintSpring change{b.stiffness - a.stiffness, b.fraction - a.fraction, b.offset - a.offset};
    return {.tether = tetherOf(globalSlot, a.fraction + change.fraction * lambda,
                               a.offset + change.offset * lambda),
            .stiffness = (a.stiffness + change.stiffness * lambda).as<float>(),
            .stiffnessPerLambda = change.stiffness.as<float>(),
            .offsetPerLambda = change.offset.as<float>(),
            .originPerLambda = (change.fraction * kTicksPerBox).as<float>()};
}

std::vector<MapNode> packMaps(const CorrectionMaps& maps) {
    const double degrees = 360.0 / std::max(maps.side, 1);
    std::vector<MapNode> nodes(maps.nodes.size());
    std::ranges::transform(maps.nodes, nodes.begin(), [&](const std::array<double, 4>& node) {
        return MapNode{static_cast<float>(node[0]), static_cast<float>(node[1] * degrees),
                       static_cast<float>(node[2] * degrees), static_cast<float>(node[3] * square(degrees))};
    });
    return nodes;
}

}  // namespace

TermTables packTerms(const System& system, const Grouping& grouping) {
    const Topology& topology = system.topology;
    Packer packer(system, grouping);
    for (int type = 0; type < std::ssize(topology.moleculeTypes); ++type) {
        if (grouping.molecules[type].groups > 0) {
            const auto add = [&](const BondedTerm& term) { packer.addMoleculeTerm(type, term); };
            std::ranges::for_each(topology.moleculeTypes[type].terms, add);
            std::ranges::for_each(topology.moleculeTypes[type].perturbedExclusions(), add);
        }
    }
    const std::vector<int> slotOfAtom = grouping.slotsOfAtoms();
    for (const BondedTerm& term : topology.intermolecularTerms) {
        packer.addIntermolecularTerm(term, slotOfAtom);
    }
    TermTables tables = std::move(packer.tables);
    for (const PositionRestraint& restraint : topology.positionRestraints) {
        const int slot = slotOfAtom[restraint.atom];
        if (restraint.flatRadius) {
            tables.flatBottoms.push_back({tetherOf(slot, restraint.spring.fraction, restraint.spring.offset),
                                          FlatBottom::of(restraint)});
        } else {
            tables.restraints.push_back(packRestraint(restraint, slot, system.lambda(Lambda::Restraint)));
        }
    }
    tables.mapNodes = packMaps(topology.correctionMaps);
    return tables;
}

}  // namespace lockstep
