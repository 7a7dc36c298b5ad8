// The links of a machine, from `doctor -json` or from a file of the same form. docs/predict.md has the
// format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/plan/predict/kernel_costs.hpp"

namespace lockstep::plan {

/// A message takes `latency + bytes / bandwidth`, one way, in seconds.
struct LinkModel {
    double latency = 0, bandwidth = 1;
};

enum class Scope { Node, Network };

struct MachineModel {
    std::vector<std::string> names;  ///< Of the files that describe it.
    int ranksPerNode = 0;            ///< 0 if no file says.
    bool hasGpus = true;             ///< If not, its links were measured on host buffers.
    bool sharedGpu = false;          ///< Its links were measured between ranks on one GPU.
    std::map<std::pair<std::string, Scope>, LinkModel> links;  ///< By transport.
    std::map<int, double> slowdowns;  ///< Of a core, by the number that compute on its node.
    std::string host;                 ///< On which doctor ran.
    std::optional<PerKernel> secondsPerUnit;
    std::string kernelOrigin;  ///< How `secondsPerUnit` was obtained.

    /// Between nodes, `peer` leaves its messages to `direct`.
    [[nodiscard]] std::optional<LinkModel> link(const std::string& transport, Scope scope) const;
};

/// Adds what `text` says to `machine`, in place of what that has on the same things. Throws
/// `ExitCode::BadInput`, naming `name`.
void readMachineFile(std::string_view text, const std::string& name, MachineModel& machine);

/// Each is a file, or the name of one in inputs/machines.
MachineModel loadMachine(const std::vector<std::string>& names);

}  // namespace lockstep::plan
