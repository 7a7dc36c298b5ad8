#include "app/plan/predict/machine_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "app/cli/flag_reader.hpp"
#include "app/cli/suggestion.hpp"
#include "app/report/json_file.hpp"
#include "comm/transport/table.hpp"

namespace lockstep::plan {

namespace {

const std::map<std::string, std::string_view> kShippedMachines{
#include "shipped_machines.inc"
};

void readLinks(const Json& transport, MachineModel& machine) {
    const auto name = transport.at("comm").get<std::string>();
    const std::optional<TransportKind> kind = transportNamed(name);
    if (!kind) {
        refuse(fmt::format("there is no transport called '{}'", name));
    }
    if (!transport.contains("links")) {
        refuse(fmt::format("the transport '{}' has no \"links\"", name));
    }
    for (const Json& link : listIn(transport, "links")) {
        const auto scope = link.at("scope").get<std::string>();
        if (scope != "node" && scope != "network") {
            refuse(fmt::format(R"("scope" must be "node" or "network", not "{}")", scope));
        }
        machine.links[{*kind, scope == "node" ? Scope::Node : Scope::Network}] = {
            numberIn(link, "latency_us", 0, 1e7) * 1e-6, numberIn(link, "bandwidth_gb_s", 1e-6, 1e6) * 1e9};
    }
}

void readKernels(const Json& kernels, MachineModel& machine) {
    PerKernel& costs = machine.secondsPerUnit.emplace();
    for (int kernel = 0; kernel < kKernels; ++kernel) {
        costs.values[kernel] = numberIn(kernels.at("ns_per"), kKernelUnits[kernel], 0, 1e6) * 1e-9;
    }
    machine.kernelOrigin = kernels.value("origin", "not stated");
}

/// The size of a node according to a report of `doctor`: the GPUs of its first node, or else the ranks on
/// that node if there were several nodes. 0 means unknown.
int ranksPerNodeIn(const Json& report) {
    const Json& nodes = listIn(report, "nodes");
    if (!nodes.empty() && report.value("buffers", "") == "device" && !listIn(nodes[0], "gpus").empty()) {
        return static_cast<int>(listIn(nodes[0], "gpus").size());
    }
    const Json& ranks = listIn(report, "ranks");
    const auto onFirstHost = [&](const Json& rank) { return rank.at("host") == ranks[0].at("host"); };
    return nodes.size() > 1 ? static_cast<int>(std::ranges::count_if(ranks, onFirstHost)) : 0;
}

/// Refuses a key that resembles a known one, which would otherwise be ignored. Other keys are free for notes.
void requireRightSpelling(const Json& json) {
    const std::vector<std::string> known{"buffers",        "crowding",   "kernels",
                                         "ranks_per_node", "shared_gpu", "transports"};
    for (const auto& entry : json.items()) {
        const std::string nearest = suggestNearest(entry.key(), known);
        if (!nearest.empty() && std::ranges::count(known, entry.key()) == 0) {
            refuse(fmt::format("\"{}\" is not a key; {}docs/predict.md lists them", entry.key(), nearest));
        }
    }
}

}  // namespace

std::optional<LinkModel> MachineModel::link(TransportKind transport, Scope scope) const {
    const bool fallsBack = scope == Scope::Network && traitsOf(transport).needsPeerAccess;
    const auto found = links.find({fallsBack ? TransportKind::Direct : transport, scope});
    return found == links.end() ? std::nullopt : std::optional(found->second);
}

void readMachineFile(std::string_view text, const std::string& name, MachineModel& machine) {
    readJson(text, name, [&](const Json& json) {
        if (json.contains("schema") && json["schema"] != 1) {
            refuse("its \"schema\" must be the number 1; a higher one is from a newer Lockstep");
        }
        requireRightSpelling(json);
        if (listIn(json, "transports").empty() && !json.contains("kernels") &&
            !json.contains("ranks_per_node")) {
            refuse(
                "it describes no machine; give a file that lockstep doctor -json wrote on two ranks or more");
        }
        for (const Json& transport : listIn(json, "transports")) {
            readLinks(transport, machine);
        }
        for (const Json& entry : listIn(json, "crowding")) {
            machine.slowdowns[static_cast<int>(numberIn(entry, "ranks", 1, 4096))] =
                numberIn(entry, "slowdown", 1, 1e3);
        }
        machine.host = json.value("host", machine.host);
        if (json.contains("kernels")) {
            readKernels(json["kernels"], machine);
        }
        if (json.contains("ranks_per_node")) {
            machine.ranksPerNode = static_cast<int>(numberIn(json, "ranks_per_node", 1, 4096));
            if (json["ranks_per_node"] != machine.ranksPerNode) {
                refuse("\"ranks_per_node\" must be a whole number");
            }
        } else if (const int shown = ranksPerNodeIn(json); shown > 0) {
            machine.ranksPerNode = shown;
        }
        const std::string buffers = json.value("buffers", "device");
        if (buffers != "device" && buffers != "host") {
            refuse(fmt::format(R"("buffers" must be "device" or "host", not "{}")", buffers));
        }
        machine.hasGpus = json.contains("buffers") ? buffers == "device" : machine.hasGpus;
        machine.sharedGpu = machine.sharedGpu || json.value("shared_gpu", false);
        machine.names.push_back(name);
    });
}

MachineModel loadMachine(const std::vector<std::string>& names) {
    MachineModel machine;
    for (const std::string& name : names) {
        if (const auto shipped = kShippedMachines.find(name); shipped != kShippedMachines.end()) {
            readMachineFile(shipped->second, name, machine);
        } else if (std::error_code failure; std::filesystem::exists(name, failure)) {
            readMachineFile(readSmallFile(name), name, machine);
        } else {
            refuse(fmt::format("-machine: '{}' is neither a file nor one of {}", name,
                               fmt::join(std::views::keys(kShippedMachines), ", ")));
        }
    }
    return machine;
}

}  // namespace lockstep::plan
