#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// What a GROMACS run input holds.
struct TprFile {
    /// Always has the atoms, box and state. It is fit to run only if all that is `unsupported` is
    /// `omissible`.
    System system;
    /// Every feature of the file that `system` cannot express, by name.
    std::vector<std::string> unsupported;
    /// Those of them without which a step still means something. `system` does without them, or has a
    /// stand-in.
    std::vector<std::string> omissible;
    /// What the file asks for that changes no physics and is not done, such as energy groups.
    std::vector<std::string> notes;

    std::string release;  ///< Such as "VERSION 2026.3".
    int tpxVersion = 0;
    int bytesPerReal = 4;
    bool hasVelocities = false;
    std::uint64_t hash = 0;  ///< Of the file's bytes.
    /// A hash that stays the same when gmx convert-tpr extends the run.
    std::uint64_t identity = 0;
    std::int64_t outputIntervalsOffset = 0;  ///< Where nstlog is; 0 in a file that keeps it elsewhere.
    /// By GROMACS's function-type names, over the whole system.
    std::map<std::string, std::int64_t> interactionCounts, intermolecularCounts;
    /// The main settings by their .mdp names, spelled as `gmx dump` spells them.
    std::vector<std::pair<std::string, std::string>> settings;
};

/// Throws `ExitCode::BadInput` if the file is missing, damaged or of an unknown version.
TprFile readTpr(const std::filesystem::path& path);
/// The same for a file's bytes.
TprFile decodeTpr(std::string_view contents);

}  // namespace lockstep
