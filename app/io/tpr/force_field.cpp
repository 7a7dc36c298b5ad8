#include "app/io/tpr/force_field.hpp"

#include "kernels/core/units.hpp"

namespace lockstep::tpr {
namespace {

using EntryAtoms = std::array<int, kMostTermAtoms>;

ParameterRecord readRecord(Decoder& in, const FunctionType& function) {
    ParameterRecord record{function.use, function.kind};
    if (function.use == Use::Refused || function.use == Use::Obsolete || function.use == Use::Connection) {
        in.skipReals(function.reals);
        in.skipInts(function.ints);
        return record;
    }
    const TermForm form = function.use == Use::Term ? formOf(function.kind) : TermForm{.reals = 2};
    for (int index = 0; index < form.reals; ++index) {
        record.values[index] = in.real("a force-field parameter");
    }
    in.skipReals(function.reals - form.reals);  // State B.
    if (function.ints > 0) {
        record.values[form.reals] = in.int32();
        in.skipInts(function.ints - 1);
    }
    record.values[0] *= form.startsWithAngle ? kRadiansPerDegree : 1;
    return record;
}

EntryAtoms readEntryAtoms(Decoder& in, int storedAtoms, int atoms) {
    EntryAtoms entry{};
    for (int member = 0; member < storedAtoms; ++member) {
        entry[member] = in.index(atoms, "an atom of an interaction");
    }
    return entry;
}

void addEntry(const Decoder& in, const ParameterRecord& record, const EntryAtoms& atoms,
              MoleculeType& molecule) {
    const int i = atoms[0];
    const int j = atoms[1];
    const int k = atoms[2];
    switch (record.use) {
        case Use::Term:
            molecule.terms.push_back({record.kind, atoms, record.values});
            break;
        case Use::Constraint:
            in.require(i != j && record.values[0] >= 0, "a constraint is impossible");
            molecule.constraints.push_back({{i, j}, record.values[0]});
            break;
        case Use::Settle:
            in.require(
                i != j && i != k && j != k && record.values[1] > 0 && record.values[1] < 2 * record.values[0],
                "a rigid water is not a triangle");
            molecule.settles.push_back({{i, j, k}, record.values[0], record.values[1]});
            break;
        default:
            break;
    }
}

int readList(Decoder& in, const ForceField& forceField, const FunctionType& function, int atoms,
             MoleculeType& molecule) {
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
        addEntry(in, record, members, molecule);
    }
    return entries;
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

std::vector<int> readInteractionLists(Decoder& in, const ForceField& forceField, int atoms,
                                      MoleculeType& molecule) {
    std::vector<int> entries;
    entries.reserve(forceField.functions.size());
    for (const FunctionType& function : forceField.functions) {
        entries.push_back(readList(in, forceField, function, atoms, molecule));
    }
    return entries;
}

}  // namespace lockstep::tpr
