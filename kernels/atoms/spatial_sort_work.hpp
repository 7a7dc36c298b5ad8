#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/atoms/cell_grid.hpp"

namespace lockstep {

/// One item a group.
struct FindCells {
    AtomView atoms;
    CellGrid grid;
    std::uint32_t* cells;

    LOCKSTEP_HD void operator()(int place) const {
        cells[place] =
            grid.cellOf(place >= atoms.layout.soluteGroups, atoms.positions[place * atoms.layout.groupSize]);
    }
};

/// One item a slot of the new order.
struct Reorder {
    AtomView atoms;
    const GroupShape* shapes;
    const int* oldPlaces;
    GroupIdentity* identities;
    Position* positions;
    Velocity* velocities;

    LOCKSTEP_HD void operator()(int slot) const {
        const int size = atoms.layout.groupSize;
        const int place = slot / size;
        const int member = slot % size;
        const int oldAnchor = oldPlaces[place] * size;
        const GroupIdentity identity = atoms.identities[oldPlaces[place]];
        if (member == 0) {
            identities[place] = identity;
            atoms.places[identity.global] = place;
        }
        velocities[slot] = atoms.velocities[oldAnchor + member];
        positions[slot] = atoms.positions[oldAnchor + member];
        // Nothing moves a blank, so it rejoins its anchor here.
        if (shapes[identity.shape].atoms[member] == kBlank) {
            positions[slot] = atoms.positions[oldAnchor];
            positions[slot].charge = 0;
        }
    }
};

}  // namespace lockstep
