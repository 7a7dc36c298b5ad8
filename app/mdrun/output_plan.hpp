#pragma once

#include <map>

#include "app/setup/job.hpp"

namespace lockstep::mdrun {

/// What mdrun does with each file that it writes.
struct OutputPlan {
    struct Growing {
        std::filesystem::path path;
        std::optional<FileMark> appendsAt;  ///< If empty, the file starts afresh.
    };

    std::map<OutputKind, Growing> growing;  ///< Only those that the run writes.
    std::optional<std::filesystem::path> configuration;
    int part = 1;
    std::vector<std::string> notes;
};

/// Decides from the existing files what to do with each output, and touches none. Throws
/// `ExitCode::BadInput`.
OutputPlan planOutputs(const Job& job);

}  // namespace lockstep::mdrun
