#pragma once

#include <filesystem>

#include "app/doctor/facts.hpp"

namespace lockstep::doctor::test {

/// The sysfs tree of a sound HGX node in a temporary folder, to go with the fake NVML. Each of 8 GPUs shares
/// a PCIe switch with an InfiniBand card, and each of two NUMA nodes has four of them and 16 cores.
class SampleNode {
public:
    SampleNode();
    SampleNode(const SampleNode&) = delete;
    SampleNode& operator=(const SampleNode&) = delete;
    ~SampleNode();

    /// Paths are relative to `root`.
    void write(const std::filesystem::path& file, const std::string& contents) const;
    void remove(const std::filesystem::path& path) const;
    /// Makes the ACS control register of the switch port above `gpu` readable.
    void setAcs(int gpu, char control) const;

    /// The facts of a launch with a rank for each GPU, on four cores near it. `nvml` is the variant of the
    /// fake NVML.
    [[nodiscard]] Facts facts(const char* nvml = "") const;

    std::filesystem::path root;
};

}  // namespace lockstep::doctor::test
