#pragma once

#include <string>

#include "app/io/tpr/tpr.hpp"
#include "app/setup/options.hpp"

namespace lockstep {

/// A .tpr file or a built-in system. For the latter, the fields that describe a file are empty.
struct Input : TprFile {
    std::string name;

    [[nodiscard]] bool isFile() const { return tpxVersion > 0; }
};

/// `unsupported` also names what the kernels cannot run.
Input loadInput(const InputOptions& options);

/// Throws `ExitCode::BadInput`, naming every unsupported feature, if there is one.
void requireRunnable(const Input& input);

}  // namespace lockstep
