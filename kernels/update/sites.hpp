#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/update/sites_work.hpp"

namespace lockstep {

/// Virtual sites, on the side of `stream`. During a step, the solvent's are left to the thread that moves
/// their molecule.
class Sites {
public:
    Sites(const Stream& stream, const AtomView& atoms, const Topology& topology, const Grouping& grouping);

    /// Resizes the buffers after a repartition. May wait for the stream.
    void makeRoom();

    void placeAll() const { place(0, levels_); }
    void placeSolute() const { place(firstSoluteSlot(), soluteLevels_); }

    /// Returns what the solute's sites pass on to each home slot, or null if it has none.
    [[nodiscard]] const WideForce* spreadSolute(const StepContext& context) const;

    /// Spreads the forces in `samples` of the home slots, and leaves sites with neither force nor velocity.
    void spreadIn(AtomSample* samples) const;

private:
    [[nodiscard]] int firstSoluteSlot() const { return atoms_.layout.firstSolute * atoms_.layout.groupSize; }
    [[nodiscard]] SiteLevel levelOf(int firstSlot, int level) const;
    void place(int firstSlot, int levels) const;
    void spread(int firstSlot, int levels, const StepContext& context) const;

    const Stream& stream_;
    const AtomView& atoms_;
    int levels_ = 0, soluteLevels_ = 0;
    Buffer<SitePlan> plans_;
    Buffer<WeightedParent> weighted_;
    Buffer<WideForce> fromSites_;
};

}  // namespace lockstep
