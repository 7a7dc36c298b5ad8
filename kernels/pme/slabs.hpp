// Which of the ranks that share a mesh has which part of it.
#pragma once

#include <algorithm>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/complex.hpp"
#include "kernels/pme/mesh_block.hpp"

namespace lockstep {

/// Each member transforms a *slab* of whole yz planes, and then some whole *columns* along x. Either may be
/// empty. A mesh on one rank has one member.
struct MeshSlabs {
    Int3 size;
    int members = 1;

    [[nodiscard]] MeshBlock slabOf(int member) const {
        const int first = size.x * member / members;
        return {{first, 0, 0}, {size.x * (member + 1) / members - first, size.y, size.z}};
    }
    /// The lines of a plane's modes that go to each member. The last ones get fewer.
    [[nodiscard]] int linesEach() const { return divideRoundingUp(size.y, members); }
    [[nodiscard]] MeshBlock columnsOf(int member) const {
        const int first = std::min(member * linesEach(), size.y);
        return {{0, first, 0}, {size.x, std::min(linesEach(), size.y - first), modesOf(size).size.z}};
    }
    /// How many modes of the slab of `from` lie in the columns of `to`.
    [[nodiscard]] int modesBetween(int from, int to) const {
        return slabOf(from).size.x * columnsOf(to).size.y * columnsOf(to).size.z;
    }
};

/// The modes of a slab's planes, in lines along z. They lie in the order of the members whose columns they
/// belong to, so that they travel without being packed.
struct SlabModes {
    Complex* kept = nullptr;  ///< The lines of member `own`, in their place among its columns.
    Complex* sent = nullptr;  ///< All others.
    int planes = 0, lines = 0, lineLength = 0;
    int linesEach = 0;
    int own = 0;

    [[nodiscard]] LOCKSTEP_HD Complex* line(int plane, int y) const {
        if (linesEach == lines) {
            return kept + (plane * lines + y) * lineLength;
        }
        const int member = y / linesEach;
        const int first = member * linesEach;
        const int count = lines - first < linesEach ? lines - first : linesEach;
        return (member == own ? kept : sent + first * planes * lineLength) +
               (plane * count + y - first) * lineLength;
    }
};

}  // namespace lockstep
