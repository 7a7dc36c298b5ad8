#pragma once

#include "app/doctor/facts.hpp"

namespace lockstep::doctor {

/// The node's driver and its GPUs, with only the address of their `pci`; or else `whyNoNvml`. NVML is loaded
/// for the call, and only asked.
NodeFacts askNvml(const std::string& library);

}  // namespace lockstep::doctor
