#pragma once

#include <vector>

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

struct PerturbedSlot {
    int slot = 0;
    const Atom* atom = nullptr;
};

/// Finds where a rank holds the perturbed atoms, which are all solute.
class PerturbedAtoms {
public:
    PerturbedAtoms(const Topology& topology, const Grouping& grouping);

    /// The perturbed atoms at places before `endPlace`. Waits for `stream`, which is on the side of `atoms`.
    [[nodiscard]] std::vector<PerturbedSlot> find(const Stream& stream, const AtomView& atoms,
                                                  int endPlace) const;

private:
    std::vector<std::vector<PerturbedSlot>> byShape_;  ///< With slots counted from the group's first.
};

}  // namespace lockstep
