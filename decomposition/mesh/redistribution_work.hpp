#pragma once

#include "kernels/core/sums.hpp"

namespace lockstep {

/// The points of an array that one message holds, in lines along z.
struct Piece {
    int firstLine = 0;  ///< Counted over all pieces.
    Int3 counts;
    /// Where its array offsets begin. They list its planes along x, then y, then z.
    int offsets = 0;
    int message = 0;  ///< Where its points begin among the messages.
};

// The operations between a point of an array and its place in a message.
struct Pack {
    template <class T>
    LOCKSTEP_HD static void apply(T& point, T& sent) {
        sent = point;
    }
};
struct Unpack {
    template <class T>
    LOCKSTEP_HD static void apply(T& point, T& received) {
        point = received;
    }
};
struct PackAndClear {
    LOCKSTEP_HD static void apply(std::int32_t& point, std::int32_t& sent) {
        sent = point;
        point = 0;
    }
};
struct UnpackAdding {
    LOCKSTEP_HD static void apply(std::int32_t& point, std::int32_t& received) {
        if (received != 0) {
            tryAddAtomically(point, received);  // The range is checked where the sum is used.
        }
    }
};

/// Applies an operation to every point of the pieces. `itemsPerLine` items share each line.
template <class T, class Action>
struct VisitPieces {
    const Piece* pieces;
    int pieceCount;
    const int* offsets;
    int itemsPerLine;
    T* array;
    T* messages;

    LOCKSTEP_HD void operator()(int item) const {
        int index = pieceCount - 1;
        while (pieces[index].firstLine > item / itemsPerLine) {
            --index;
        }
        const Piece piece = pieces[index];
        const int line = item / itemsPerLine - piece.firstLine;
        const int* alongX = offsets + piece.offsets;
        const int* alongY = alongX + piece.counts.x;
        const int* alongZ = alongY + piece.counts.y;
        T* points = array + alongX[line / piece.counts.y] + alongY[line % piece.counts.y];
        T* message = messages + piece.message + line * piece.counts.z;
        for (int z = item % itemsPerLine; z < piece.counts.z; z += itemsPerLine) {
            Action::apply(points[alongZ[z]], message[z]);
        }
    }
};

}  // namespace lockstep
