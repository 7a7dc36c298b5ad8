// The power that GPUs draw, from NVML's energy counters.
#pragma once

#include <filesystem>
#include <optional>
#include <thread>
#include <vector>

#include "app/host/environment.hpp"
#include "app/host/nvml.hpp"

namespace lockstep {

/// Reads the counters in a thread of its own, from its construction until `stop`. A counter covers the whole
/// board, with any other process's work on it.
class EnergyMeter {
public:
    /// On the clock of files' dates, which tell when a child process wrote its results.
    using Time = std::filesystem::file_time_type;

    /// `gpus` are numbered as CUDA numbers them in `environment`.
    EnergyMeter(const std::vector<int>& gpus, const Environment& environment);

    /// Whether there are GPUs and each has a counter. MIG instances and GPUs before Volta have none.
    [[nodiscard]] bool works() const { return !counters_.empty(); }
    void stop();
    /// The mean power of all the GPUs together, in watts. Nothing unless the readings cover most of the
    /// interval. Call `stop` first.
    [[nodiscard]] std::optional<double> wattsBetween(Time start, Time end) const;

private:
    struct Reading {
        Time time;
        unsigned long long millijoules = 0;
    };
    struct Counter {
        Nvml::Device device = nullptr;
        std::vector<Reading> changes;  ///< The driver updates a counter only about ten times a second.
    };

    [[nodiscard]] bool read(Counter& counter) const;

    Nvml nvml_;
    std::vector<Counter> counters_;
    std::jthread reader_;
};

}  // namespace lockstep
