#pragma once

#include <optional>
#include <string>

#include "app/gromacs/command_line.hpp"

namespace lockstep {

/// What the log of gmx mdrun says that a run really did.
struct GromacsLog {
    bool hasStarted = false;   ///< GROMACS accepted the input and the layout, and began to take steps.
    bool hasTunedPme = false;  ///< It tried other cut-offs and meshes than the input's.
    int ppRanks = 1, pmeRanks = 0;
    int gpus = 0;  ///< On the first node.
    Placement placement;
    /// How the messages of each link travel between GPUs. Nothing where there is no such link; `Default`
    /// where an end of the link is not on a GPU.
    std::optional<GromacsComm> halo, pme;

    GromacsLog() = default;
    explicit GromacsLog(const std::string& text);

    [[nodiscard]] bool hasDirectLink() const {
        return halo == GromacsComm::Direct || pme == GromacsComm::Direct;
    }
};

}  // namespace lockstep
