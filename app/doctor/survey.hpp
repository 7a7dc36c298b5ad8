#pragma once

#include <filesystem>

#include "app/doctor/facts.hpp"

namespace lockstep::doctor {

/// Asks the library `nvml`, and reads /sys and /proc below `root`.
NodeFacts surveyNode(const std::filesystem::path& root, const std::string& nvml = "libnvidia-ml.so.1");

/// Gives each rank its threads and GPU as a run would, and gathers the facts. /sys and /proc are read below
/// `root`. Collective; every rank gets all.
Facts surveyMachine(const Communicator& world, const Options& options, const std::filesystem::path& root);

}  // namespace lockstep::doctor
