#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/atoms/cell_grid.hpp"

namespace lockstep {

/// All that a rank knows of one slot, in the form in which it moves to another place or rank.
struct SlotRecord {
    Position position;
    Velocity velocity;
    Position unitAnchor;
    GroupIdentity identity;
};

/// Copies groups into `records`: at each index, the group at `firstPlace + order[index] % period`. One item a
/// slot of `records`.
struct PackGroups {
    AtomView atoms;
    int firstPlace;
    const int* order;
    int period;
    SlotRecord* records;

    LOCKSTEP_HD void operator()(int item) const {
        const int size = atoms.layout.groupSize;
        const int place = firstPlace + order[item / size] % period;
        const int slot = place * size + item % size;
        SlotRecord record{atoms.positions[slot], atoms.velocities[slot], atoms.unitAnchors[place],
                          atoms.identities[place]};
        // The update never moves a filler, so put it back at its anchor.
        if (atoms.shapes[record.identity.shape].atoms[item % size] == kFiller) {
            record.position = atoms.positions[place * size];
            record.position.charge = 0;
        }
        records[item] = record;
    }
};

/// Copies `records` to the places from `firstPlace` on. One item a slot of `records`.
struct UnpackGroups {
    AtomView atoms;
    int firstPlace;
    const SlotRecord* records;

    LOCKSTEP_HD void operator()(int item) const {
        const int size = atoms.layout.groupSize;
        const int place = firstPlace + item / size;
        const SlotRecord record = records[item];
        atoms.positions[firstPlace * size + item] = record.position;
        atoms.velocities[firstPlace * size + item] = record.velocity;
        if (item % size == 0) {
            atoms.unitAnchors[place] = record.unitAnchor;
            atoms.identities[place] = record.identity;
            atoms.places[record.identity.global] = place;
        }
    }
};

/// Notes the place of each group from its identity. One item a place.
struct NotePlaces {
    AtomView atoms;

    LOCKSTEP_HD void operator()(int place) const { atoms.places[atoms.identities[place].global] = place; }
};

/// Finds the cell of each group from `firstPlace` on. One item a group.
struct FindCells {
    AtomView atoms;
    int firstPlace;
    CellGrid grid;
    std::uint32_t* cells;

    LOCKSTEP_HD void operator()(int item) const {
        const int place = firstPlace + item;
        const Zone zone =
            zoneOf(place >= atoms.layout.homeGroups, atoms.identities[place].shape == atoms.solventShape);
        cells[item] = grid.cellOf(zone, atoms.positions[place * atoms.layout.groupSize]);
    }
};

}  // namespace lockstep
