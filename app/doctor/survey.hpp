// Collects the facts about the machine and the launch.
#pragma once

#include <filesystem>

#include "app/doctor/facts.hpp"

namespace lockstep::doctor {

/// Loads NVML from `library` and reads the node's driver and GPUs, or else sets `whyNoNvml`. Of each GPU's
/// `pci` it fills in only the address. It changes no setting.
NodeFacts askNvml(const std::string& library);

/// Queries the library `nvml`, and reads /sys and /proc below `root`.
NodeFacts surveyNode(const std::filesystem::path& root, const std::string& nvml = "libnvidia-ml.so.1");

/// Gives each rank its threads and GPU as a run would, and gathers the facts. /sys and /proc are read below
/// `root`. Collective; every rank gets the same result.
Facts surveyMachine(const Communicator& world, const Options& options, const std::filesystem::path& root);

}  // namespace lockstep::doctor
