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
    std::filesystem::path path;  ///< From the checkpoint's folder, so that the two can move together.
    FileMark mark;
};

struct Checkpoint {
    std::uint64_t inputIdentity = 0;
    int part = 1;  ///< Counts the runs of one simulation.
    SavedState state;
    std::optional<TunedSplit> tunedSplit;  ///< None is the input's own.
    std::vector<MarkedFile> outputs;
};

/// Throws `ExitCode::BadInput` for any file but a sound checkpoint of a version that is known.
Checkpoint readCheckpoint(const std::filesystem::path& path);

/// At every moment, `path` is either the new checkpoint or the one before, which ends up at
/// `previousOf(path)`.
void writeCheckpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

/// NAME_prev.cpt
std::filesystem::path previousOf(const std::filesystem::path& checkpoint);

}  // namespace lockstep
