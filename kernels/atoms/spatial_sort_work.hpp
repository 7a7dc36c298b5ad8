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

/// One item a slot of `records`, which takes the group at `firstPlace + order[index] % period` for each
/// index.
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
        // Nothing moves a blank, so it rejoins its anchor here.
        if (atoms.shapes[record.identity.shape].atoms[item % size] == kFiller) {
            record.position = atoms.positions[place * size];
            record.position.charge = 0;
        }
        records[item] = record;
    }
};

/// One item a slot of `records`, which go to the places from `firstPlace` on.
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

/// One item a group, from `firstPlace` on.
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
