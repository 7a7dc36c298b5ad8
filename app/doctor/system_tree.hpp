// Reads sysfs and procfs below a root folder. Containers hide parts of both, so a missing file is not an
// error.
#pragma once

#include <filesystem>

#include "app/doctor/facts.hpp"

namespace lockstep::doctor {

/// `address` may be spelled as CUDA or NVML do.
PciDevice readPciDevice(const std::filesystem::path& root, const std::string& address);
std::vector<Port> readPorts(const std::filesystem::path& root);
std::vector<NumaNode> readNumaNodes(const std::filesystem::path& root);
/// The loaded kernel module that lets network cards map GPU memory.
std::string readPeerMemoryModule(const std::filesystem::path& root);

/// In lower case, with a domain of four digits.
std::string asSysfsAddress(std::string address);

}  // namespace lockstep::doctor
