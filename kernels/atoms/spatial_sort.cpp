#include "kernels/atoms/spatial_sort.hpp"

#include "kernels/atoms/spatial_sort_work.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {

SpatialSort::SpatialSort(const Stream& stream, const AtomView& atoms, const Grouping& grouping,
                         const CellGrid& grid)
    : stream_(stream),
      atoms_(atoms),
      grid_(grid),
      sort_(stream, atoms.layout.groups),
      shapes_(stream, grouping.shapes),
      identities_(stream, atoms.layout.groups),
      positions_(stream, atoms.layout.slots()),
      velocities_(stream, atoms.layout.slots()) {}

void SpatialSort::run() {
    const Layout& layout = atoms_.layout;
    launch(stream_, layout.groups, FindCells{atoms_, grid_, sort_.keys()});
    sort_.sort(stream_, layout.groups, 2 * grid_.count());
    launch(stream_, layout.slots(),
           Reorder{atoms_, shapes_.data(), sort_.order(), identities_.data(), positions_.data(),
                   velocities_.data()});
    // Copying back keeps the state at fixed addresses, which transports register once.
    stream_.copy(atoms_.identities, identities_.data(), layout.groups);
    stream_.copy(atoms_.positions, positions_.data(), layout.slots());
    stream_.copy(atoms_.velocities, velocities_.data(), layout.slots());
}

}  // namespace lockstep
