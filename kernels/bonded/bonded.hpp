#pragma once

#include "kernels/bonded/bonded_work.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// Every kind of bonded term, on the side of `stream`.
class Bonded {
public:
    Bonded(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping);

    /// Rebuilds the local topology after a repartition, and returns its terms. Waits for the stream.
    int selectTerms();
    /// Overwrites the bonded forces.
    void compute(const StepContext& context);

private:
    const Stream& stream_;
    const AtomView& atoms_;
    Jagged<PackedTerm> shapeTerms_;
    Buffer<int> cursors_;
    Buffer<MapNode> mapNodes_;
    int mapSide_;
    Buffer<PackedTerm> localTerms_;
    int localCount_ = 0;
};

}  // namespace lockstep
