#pragma once

#include <string>

#include "app/cli/options.hpp"
#include "app/io/checkpoint.hpp"
#include "app/io/tpr/tpr.hpp"

namespace lockstep {

/// A .tpr file or a built-in system. For the latter, the fields that describe a file are empty.
struct Input : TprFile {
    std::string name;
    std::optional<TunedSplit> tunedSplit;  ///< If `system` has it in the place of its own.
    std::optional<int> givenSplineOrder;   ///< Likewise: the order that the tuned split replaced.
    std::vector<std::string> leftOut;      ///< What -approximate has taken from `unsupported`.

    [[nodiscard]] bool isFile() const { return tpxVersion > 0; }
};

/// `unsupported` also names what the kernels cannot run.
Input loadInput(const InputOptions& options);

/// The sentence that offers -approximate, if that flag would let `input` run. Otherwise empty.
std::string offerOfApproximation(const Input& input);

/// The sentence that names what -approximate left out of `input`. Empty if that is nothing.
std::string describeLeftOut(const Input& input);

/// Throws `ExitCode::BadInput` if -atoms or -replicate asks for too much. A large system takes many seconds
/// to build or tile, so this judges by a small part of it.
void requireSizeToFit(const InputOptions& options);

/// Like `loadInput`, but throws `ExitCode::BadInput` with every unsupported feature if there is one. A system
/// that is too large is refused before it is built.
Input loadRunnableInput(const InputOptions& options);

/// Throws `ExitCode::BadInput` unless the checkpoint is sound and belongs to `input`.
Checkpoint loadCheckpoint(const std::filesystem::path& path, const Input& input);

/// Gives a runnable input the split of the Coulomb sum that it runs with: the checkpoint's if there is one,
/// and else a tuned one if it `tunes`.
void chooseSplit(Input& input, bool tunes, const std::optional<Checkpoint>& resumed);

}  // namespace lockstep
