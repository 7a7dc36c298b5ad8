#include "app/io/tpr/pull.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::tpr {
namespace {

/// A reference atom that asks for weights by the cosine of the position, unless the group has one atom.
constexpr int kNoReferenceAtom = -1;

/// What chooses a coordinate's formula. Before GROMACS 5.1, all coordinates shared it.
struct PullForm {
    PullType type = PullType::Umbrella;
    PullShape shape = PullShape::Distance;
    Double3 axes;
};

Double3 readAxes(Decoder& in) {
    const auto next = [&] { return in.int32() != 0 ? 1.0 : 0.0; };
    return {next(), next(), next()};
}

PullGroup readPullGroup(Decoder& in, int atoms) {
    PullGroup group;
    group.atoms.resize(in.count("pulled atoms"));
    std::ranges::generate(group.atoms, [&] { return in.index(atoms, "a pulled atom"); });
    group.weights.resize(in.count("pull weights"));
    std::ranges::generate(group.weights, [&] { return in.real("a pull weight"); });
    in.require(group.weights.empty() || group.weights.size() == group.atoms.size(),
               "a pull group has weights for another number of atoms");
    group.referenceAtom = in.int32();
    if (group.atoms.size() <= 1) {
        group.referenceAtom = group.atoms.empty() ? 0 : group.atoms.front();
    }
    in.require(group.referenceAtom >= kNoReferenceAtom && group.referenceAtom < atoms,
               "a pull group has an unknown pbcatom");
    return group;
}

/// Reads the start of a coordinate into `form`, and returns its groups.
std::vector<int> readFormAndGroups(Decoder& in, int groupCount, PullForm& form) {
    const int version = in.version();
    const auto readGroupIndices = [&](int count) {
        std::vector<int> groups(count);
        std::ranges::generate(groups, [&] { return in.index(groupCount, "a pull coordinate's group"); });
        return groups;
    };
    std::vector<int> groups = readGroupIndices(version < 107 ? 2 : 0);
    if (version < 101) {
        return groups;
    }
    form.type = readChoice<PullType>(in, "pull-coord-type");
    if (version >= 110 && form.type == PullType::External) {
        in.string();
    }
    form.shape = readChoice<PullShape>(in, "pull-coord-geometry");
    if (version >= 107) {
        groups = readGroupIndices(in.count("a pull coordinate's groups"));
    } else if (form.shape > PullShape::PeriodicDirection) {
        in.skipInts(2);  // The groups that give a relative direction.
    }
    form.axes = readAxes(in);
    if (version >= 124) {
        in.string();  // The expression of a transformation.
    }
    return groups;
}

std::optional<PullPotential> potentialOf(PullType type) {
    switch (type) {
        case PullType::Umbrella:
            return PullPotential::Umbrella;
        case PullType::ConstantForce:
            return PullPotential::ConstantForce;
        case PullType::FlatBottom:
            return PullPotential::FlatBottom;
        case PullType::FlatBottomHigh:
            return PullPotential::FlatBottomHigh;
        default:
            return std::nullopt;
    }
}

/// `number` counts from 1, as the .mdp options do.
void readCoordinate(Decoder& in, int number, PullForm form, InputRecord& record) {
    Pull& pull = record.pull;
    const std::vector<int> groups = readFormAndGroups(in, static_cast<int>(pull.groups.size()), form);
    PullCoordinate coordinate{.axes = form.axes,
                              .origin = in.vector("pull-coord-origin"),
                              .direction = in.vector("pull-coord-vec")};
    in.skipFlags(in.version() >= 101 ? 1 : 0);  // pull-coord-start, which grompp has applied
    for (double* value : {&coordinate.initialValue, &coordinate.rate, &coordinate.forceConstant,
                          &coordinate.forceConstantB}) {
        *value = in.real("a pull coordinate's setting");
    }

    const std::optional<PullPotential> potential = potentialOf(form.type);
    if (!potential || form.shape > PullShape::PeriodicDirection) {
        record.extras.omitIf(true, fmt::format("pull coordinate {0} (pull-coord{0}-{1} = {2})", number,
                                               potential ? "geometry" : "type",
                                               potential ? spell(form.shape) : spell(form.type)));
        return;
    }
    in.require(groups.size() == 2 && !pull.groups[groups[1]].atoms.empty(),
               "a pull coordinate lacks a group");
    const auto weighsByCosine = [&](int group) {
        return pull.groups[group].referenceAtom == kNoReferenceAtom;
    };
    if (weighsByCosine(groups[0]) || weighsByCosine(groups[1])) {
        record.extras.omitIf(
            true, fmt::format("pull coordinate {} (cosine weighting, pull-group-pbcatom = -1)", number));
        return;
    }
    coordinate.potential = *potential;
    coordinate.geometry = static_cast<PullGeometry>(form.shape);  // The model lists them in the file's order.
    coordinate.groups = {groups[0], groups[1]};
    if (coordinate.geometry != PullGeometry::Distance) {
        in.require(length(coordinate.direction) > 0, "a pull coordinate has no direction");
        coordinate.direction = normalized(coordinate.direction);
    }
    in.require(coordinate.geometry != PullGeometry::Cylinder || pull.cylinderRadius > 0,
               "pull-cylinder-r is not positive");
    pull.coordinates.push_back(coordinate);
}

/// GROMACS 4 stored each coordinate with its group, and gave the settings other meanings.
void skipFirstPullFormat(Decoder& in, int atoms, InputRecord& record) {
    record.extras.omitIf(true, "the pull code of GROMACS 4 (pull; run gmx grompp again)");
    const int coordinates = in.count("pull groups");
    in.skipInts(6);
    in.skipReals(3);
    for (int group = 0; group <= coordinates; ++group) {
        readPullGroup(in, atoms);
        in.skipReals(9);
    }
}

}  // namespace

void readPull(Decoder& in, int atoms, InputRecord& record) {
    const int version = in.version();
    // The switch once also gave the type: none, umbrella, constraint or constant force.
    const int kind = version >= 101 ? static_cast<int>(in.flag()) : in.index(4, "pull");
    if (kind == 0) {
        return;
    }
    if (version < 95) {
        skipFirstPullFormat(in, atoms, record);
        return;
    }
    Pull& pull = record.pull;
    const int groups = in.count("pull groups");
    const int coordinates = in.count("pull coordinates");
    PullForm form{static_cast<PullType>(kind - 1)};
    if (version < 101) {
        form.shape = readChoice<PullShape>(in, "pull-geometry");
        form.axes = readAxes(in);
        in.skipReals(1);
    }
    pull.cylinderRadius = in.real("pull-cylinder-r");
    in.skipReals(1);                                              // pull-constr-tol
    in.skipFlags(version >= 109 ? 3 : (version >= 101 ? 4 : 1));  // What to print
    record.writesPullFiles = in.anyIntIsSet(2);
    pull.centresImages = version >= 114 && in.flag();
    for (int group = 0; group < groups; ++group) {
        pull.groups.push_back(readPullGroup(in, atoms));
    }
    for (int number = 1; number <= coordinates; ++number) {
        readCoordinate(in, number, form, record);
    }
    in.skipFlags(version >= 116 ? 2 : 0);  // Averages in the output
    for (PullGroup& group : pull.groups) {
        group.referenceAtom =
            std::max(group.referenceAtom, 0);  // No coordinate that was kept uses such a group.
    }
}

}  // namespace lockstep::tpr
