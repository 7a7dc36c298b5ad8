// The CPU's pair list as kernels see it.
//
// A group has a row of other groups near it, and each pair is in one row on one rank. A pair of solute and
// solvent is in the solute's row. Any other pair is in the row of the group that had the other ahead of it
// along the first box vector at the search, so the choice does not depend on the layout.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/core/arithmetic.hpp"
#include "kernels/pairlist/exclusions.hpp"

namespace lockstep {

/// A row's entries are its solvent partners, then its solute partners.
struct RowLength {
    int solvent = 0;
    int total = 0;
    std::uint64_t blocks =
        0;  ///< A bit for each block of places that holds the group, or may hold a partner.
};

/// How the nearest image of a partner atom is found.
enum class PbcMode {
    Rectangular,  ///< Once, from the row's anchor.
    Triclinic,    ///< Likewise.
    PerPair       ///< From each atom of the row: slower, but right in any box that the cut-off fits.
};

/// The entries that rows have room for. A vector of valid places always follows a row's last entry, so that
/// kernels may read whole vectors. The solute's groups are wider, and so have more partners.
struct RowCapacity {
    int solvent = 0;
    int solute = 0;
};

struct Rows {
    static constexpr int kBlocks = 64;

    std::uint32_t* entries = nullptr;
    RowLength* lengths = nullptr;
    int count = 0;
    int firstSolute = 0, endOfSolute = 0;
    RowCapacity capacity;
    PbcMode pbcMode = PbcMode::PerPair;

    [[nodiscard]] LOCKSTEP_HD int capacityAt(int place) const {
        return place >= firstSolute && place < endOfSolute ? capacity.solute : capacity.solvent;
    }
    [[nodiscard]] LOCKSTEP_HD int placesPerBlock() const { return count / kBlocks + 1; }
    /// The bits of the blocks from that of place `first` to that of `last`.
    [[nodiscard]] LOCKSTEP_HD std::uint64_t blocksOf(int first, int last) const {
        return (std::uint64_t{2} << last / placesPerBlock()) - (std::uint64_t{1} << first / placesPerBlock());
    }
    /// At `count`, this is the room that all rows take.
    [[nodiscard]] LOCKSTEP_HD std::ptrdiff_t offsetOf(int place) const {
        const std::ptrdiff_t solutes =
            place < firstSolute ? 0 : (place < endOfSolute ? place : endOfSolute) - firstSolute;
        return (place - solutes) * capacity.solvent + solutes * capacity.solute;
    }
    [[nodiscard]] LOCKSTEP_HD std::uint32_t* row(int place) const { return entries + offsetOf(place); }

    /// The entries from one in the row at `place` to its like a few rows on. Kernels ask for that in advance,
    /// because the processor does not foresee the gaps between rows.
    [[nodiscard]] LOCKSTEP_HD int prefetchDistance(int place, int groupSize) const {
        return capacityAt(place) * (groupSize == 1 ? 8 : 2);
    }
};

/// An entry holds the partner's place under a mask of the excluded atom pairs.
LOCKSTEP_HD constexpr unsigned placeBits(int groupSize) {
    return 32 - square(soluteMembers(groupSize));
}

LOCKSTEP_HD constexpr std::uint32_t placeMask(int groupSize) {
    return (1U << placeBits(groupSize)) - 1;
}

LOCKSTEP_HD int placeInEntry(std::uint32_t entry, int groupSize) {
    return static_cast<int>(entry & placeMask(groupSize));
}

}  // namespace lockstep
