// A machine's links and kernel costs, from `doctor -json` or a file of the same form. See docs/predict.md.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "comm/transport/table.hpp"

namespace lockstep::plan {

/// The kinds of work in a step. The time of each is proportional to one count, such as the number of pairs.
enum class Kernel { Pairs, Bonded, MeshAtoms, MeshPoints, Update, Search, Count };
constexpr int kKernels = static_cast<int>(Kernel::Count);

/// What is counted for each kernel, as machine files and JSON name it.
inline constexpr std::array<std::string_view, kKernels> kKernelUnits{
    "pair", "bonded_term", "mesh_atom", "mesh_point", "atom", "searched_pair"};

/// A number for each kernel.
struct PerKernel {
    std::array<double, kKernels> values{};

    double& operator[](Kernel kernel) { return values[static_cast<int>(kernel)]; }
    double operator[](Kernel kernel) const { return values[static_cast<int>(kernel)]; }
};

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
    std::map<std::pair<TransportKind, Scope>, LinkModel> links;
    std::map<int, double> slowdowns;  ///< Of a CPU core, by the number of busy cores on its node.
    std::string host;                 ///< The host on which doctor ran.
    std::optional<PerKernel> secondsPerUnit;
    std::string kernelOrigin;  ///< How `secondsPerUnit` was obtained.

    /// Nothing if no file describes it. Between nodes, a transport that needs peer access uses direct.
    [[nodiscard]] std::optional<LinkModel> link(TransportKind transport, Scope scope) const;
};

/// Adds what `text` says to `machine`, overriding earlier values. Throws
/// `ExitCode::BadInput`, naming `name`.
void readMachineFile(std::string_view text, const std::string& name, MachineModel& machine);

/// Reads the machine files in order. Each name is a path, or the name of a file in inputs/machines.
MachineModel loadMachine(const std::vector<std::string>& names);

}  // namespace lockstep::plan
