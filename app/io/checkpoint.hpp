#pragma once

#include <filesystem>
#include <vector>

#include "app/io/output_file.hpp"
#include "app/step/saved_state.hpp"
#include "kernels/pme/tuning.hpp"

namespace lockstep {

/// The files that grow during a run. Checkpoints store these numbers.
enum class OutputKind { Log = 0, Trajectory = 1, Compressed = 2, Energies = 3 };

struct MarkedFile {
    OutputKind kind = OutputKind::Log;
    std::filesystem::path path;  ///< Relative to the checkpoint's folder, so both can move together.
    FileMark mark;
};

struct Checkpoint {
    std::uint64_t inputIdentity = 0;
    int part = 1;  ///< Counts the runs of one simulation.
    SavedState state;
    std::optional<TunedSplit> tunedSplit;  ///< Empty if the run uses the input's own PME settings.
    std::vector<MarkedFile> outputs;
};

/// Reads a checkpoint. Throws `ExitCode::BadInput` if it is damaged, of an unknown version or no checkpoint.
Checkpoint readCheckpoint(const std::filesystem::path& path);

/// Writes a checkpoint atomically: `path` always holds either the new one or the old one. The old one is kept
/// at `previousOf(path)`.
void writeCheckpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

/// The path of the previous checkpoint: NAME_prev.cpt.
std::filesystem::path previousOf(const std::filesystem::path& checkpoint);

}  // namespace lockstep
