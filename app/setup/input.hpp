#pragma once

#include <string>

#include "app/io/checkpoint.hpp"
#include "app/io/tpr/tpr.hpp"
#include "app/setup/options.hpp"

namespace lockstep {

/// A .tpr file or a built-in system. For the latter, the fields that describe a file are empty.
struct Input : TprFile {
    std::string name;
    std::optional<TunedSplit> tunedSplit;  ///< If `system` has it in the place of its own.

    [[nodiscard]] bool isFile() const { return tpxVersion > 0; }
};

/// `unsupported` also names what the kernels cannot run.
Input loadInput(const InputOptions& options);

/// Throws `ExitCode::BadInput`, naming every unsupported feature, if there is one.
void requireRunnable(const Input& input);

/// Gives a runnable input the split of the Coulomb sum that it runs with: the checkpoint's if there is one,
/// and else what -tunepme asks for.
void chooseSplit(Input& input, const Options& options, const std::optional<Checkpoint>& resumed);

}  // namespace lockstep
