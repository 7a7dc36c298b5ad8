#include "app/io/tpr/force_field.hpp"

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
    if (function.use == Use::Refused || function.use == Use::Obsolete || function.use == Use::Connection) {
        in.skipReals(function.reals);
        in.skipInts(function.ints);
        return record;
    }
    const int reals = realsOf(function);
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

void addEntry(const Decoder& in, const FunctionType& function, const ParameterRecord& record,
              const EntryAtoms& atoms, MoleculeType& molecule, ListContents& contents) {
    const auto [i, j, k, l, unused] = atoms;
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
            in.require(i != j && i != k && (function.atoms < 4 || i != l),
                       "a virtual site is built on itself");
            molecule.sites.push_back({function.site, {i, j, k, l}, {a[0], a[1], a[2]}});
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
