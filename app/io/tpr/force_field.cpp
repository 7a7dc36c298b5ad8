#include "app/io/tpr/force_field.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/core/units.hpp"

namespace lockstep::tpr {
namespace {

using EntryAtoms = std::array<int, kMostTermAtoms>;

/// The number of real parameters in one free-energy state of `function`.
int realsOf(const FunctionType& function) {
    switch (function.use) {
        case Use::Term:
            return formOf(function.kind).reals;
        case Use::Constraint:
        case Use::PositionRestraint:
            return function.reals / 2;
        default:
            return function.reals;
    }
}

TermParameters readState(Decoder& in, const FunctionType& function) {
    const int angles = function.use == Use::Term ? formOf(function.kind).leadingAngles : 0;
    TermParameters values{};
    for (int index = 0; index < realsOf(function); ++index) {
        values[index] = in.real("a force-field parameter") * (index < angles ? kRadiansPerDegree : 1);
    }
    return values;
}

ParameterRecord readRecord(Decoder& in, const FunctionType& function) {
    ParameterRecord record{function.use, function.kind};
    if (function.use == Use::Refused || function.use == Use::Omissible || function.use == Use::Obsolete ||
        function.use == Use::Connection) {
        in.skipReals(function.reals);
        in.skipInts(function.ints);
        return record;
    }
    const int reals = realsOf(function);
    if (function.use == Use::CentrePart || function.use == Use::FlatBottom) {
        const int leading = in.int32();
        record.stateA = readState(in, function);
        record.stateA[reals] = leading;
        return record;
    }
    record.stateA = readState(in, function);
    record.stateB = function.reals > reals ? readState(in, function) : record.stateA;
    if (function.ints > 0) {
        record.stateA[reals] = record.stateB[reals] = in.int32();
        in.skipInts(function.ints - 1);
    }
    return record;
}

EntryAtoms readEntryAtoms(Decoder& in, int storedAtoms, int atoms) {
    EntryAtoms entry{};
    for (int member = 0; member < storedAtoms; ++member) {
        entry[member] = in.index(atoms, "an atom of an interaction");
    }
    return entry;
}

void addSite(const Decoder& in, const FunctionType& function, const TermParameters& values,
             const EntryAtoms& atoms, MoleculeType& molecule) {
    VirtualSite site{
        function.site, {atoms.begin(), atoms.begin() + function.atoms}, {values[0], values[1], values[2]}};
    in.require(std::ranges::count(site.parents(), atoms[0]) == 0, "a virtual site is built on itself");
    if (site.kind == SiteKind::Centre) {
        site.weights = {1};
    }
    molecule.sites.push_back(std::move(site));
}

/// A centre has one entry for each parent, with that parent's weight and the number of them all.
void addCentrePart(const Decoder& in, int site, int parent, const TermParameters& values,
                   MoleculeType& molecule, int& missingParents) {
    if (missingParents == 0) {
        molecule.sites.push_back({SiteKind::Centre, {site}});
        missingParents = static_cast<int>(values[1]);
    }
    VirtualSite& centre = molecule.sites.back();
    in.require(missingParents > 0 && site == centre.atoms[0], "a virtual site lacks some of its atoms");
    in.require(parent != site, "a virtual site is built on itself");
    centre.atoms.push_back(parent);
    centre.weights.push_back(values[0]);
    if (--missingParents == 0) {
        in.require(std::abs(std::reduce(centre.weights.begin(), centre.weights.end()) - 1) < 1e-4,
                   "the weights of a virtual site do not add up to 1");
    }
}

RestrainedAtom flatBottomOf(const Decoder& in, int atom, const TermParameters& values) {
    // The axes of geometries 1 to 8: a sphere, a cylinder along z, three layers and three cylinders.
    constexpr auto kAxes = std::to_array<Double3>(
        {{1, 1, 1}, {1, 1, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0}});
    const auto geometry = static_cast<int>(values[5]);
    in.require(geometry >= 1 && geometry <= std::ssize(kAxes),
               "a flat-bottomed restraint has an unknown geometry");
    const Double3 stiffness = kAxes[geometry - 1] * values[4];
    return {atom, {stiffness, stiffness}, values[3]};
}

void addEntry(const Decoder& in, const FunctionType& function, const ParameterRecord& record,
              const EntryAtoms& atoms, MoleculeType& molecule, ListContents& contents) {
    const auto [i, j, k, l, m] = atoms;
    const TermParameters& a = record.stateA;
    const TermParameters& b = record.stateB;
    switch (record.use) {
        case Use::Term:
            molecule.terms.push_back({record.kind, atoms, a, a != b ? std::optional(b) : std::nullopt});
            break;
        case Use::Constraint:
            in.require(i != j && a[0] >= 0 && b[0] >= 0, "a constraint is impossible");
            molecule.constraints.push_back({{i, j}, a[0], b[0] - a[0]});
            break;
        case Use::Settle:
            in.require(i != j && i != k && j != k && a[1] > 0 && a[1] < 2 * a[0],
                       "a rigid water is not a triangle");
            molecule.settles.push_back({{i, j, k}, a[0], a[1]});
            break;
        case Use::Site:
            addSite(in, function, a, atoms, molecule);
            break;
        case Use::CentrePart:
            addCentrePart(in, i, j, a, molecule, contents.missingParents);
            break;
        case Use::FlatBottom:
            contents.restrained.push_back(flatBottomOf(in, i, a));
            break;
        case Use::PositionRestraint:
            contents.restrained.push_back({i, {Double3{a[3], a[4], a[5]}, Double3{b[3], b[4], b[5]}}});
            break;
        default:
            break;
    }
}

void readList(Decoder& in, const ForceField& forceField, const FunctionType& function, int atoms,
              MoleculeType& molecule, ListContents& contents) {
    // GROMACS 4.5 stores only a water's oxygen; the hydrogens are the next two atoms.
    const bool oxygenOnly = function.use == Use::Settle && in.version() < 78;
    const int storedAtoms = oxygenOnly ? 1 : function.atoms;
    const int ints = in.count("interaction indices");
    in.require(ints == 0 || (storedAtoms > 0 && ints % (1 + storedAtoms) == 0),
               "an interaction list has an impossible length");

    const int entries = ints / (1 + storedAtoms);
    for (int entry = 0; entry < entries; ++entry) {
        const ParameterRecord& record =
            forceField.records[in.index(std::ssize(forceField.records), "a parameter index")];
        in.require(record.use == function.use && record.kind == function.kind,
                   "an interaction has parameters of another kind");
        EntryAtoms members = readEntryAtoms(in, storedAtoms, oxygenOnly ? atoms - 2 : atoms);
        if (oxygenOnly) {
            members = {members[0], members[0] + 1, members[0] + 2};
        }
        addEntry(in, function, record, members, molecule, contents);
    }
    in.require(contents.missingParents == 0, "a virtual site lacks some of its atoms");
    contents.entries.push_back(entries);
}

}  // namespace

ForceField readForceField(Decoder& in) {
    ForceField forceField{functionTypesOf(in.version())};
    forceField.atomTypes = in.count("atom types");
    std::vector<int> codes(in.count("parameter records"));
    in.require(forceField.atomTypes > 0 && std::ssize(codes) / forceField.atomTypes >= forceField.atomTypes,
               "the non-bonded table is incomplete");
    for (int& code : codes) {
        code = in.index(std::ssize(forceField.functions), "a function type");
    }
    forceField.repulsionPower = in.float64("the repulsion power");
    forceField.chargeScale14 = in.real("fudgeQQ");
    for (const int code : codes) {
        forceField.records.push_back(readRecord(in, forceField.functions[code]));
    }
    return forceField;
}

ListContents readInteractionLists(Decoder& in, const ForceField& forceField, int atoms,
                                  MoleculeType& molecule) {
    ListContents contents;
    for (const FunctionType& function : forceField.functions) {
        readList(in, forceField, function, atoms, molecule, contents);
    }
    return contents;
}

}  // namespace lockstep::tpr
