#include "app/host/energy_meter.hpp"

#include <algorithm>
#include <sstream>

namespace lockstep {
namespace {

/// The entry at `place` in a list with commas, or empty.
std::string entryOfList(const std::string& list, int place) {
    std::istringstream entries(list);
    std::string entry;
    for (int index = 0; index <= place; ++index) {
        if (!std::getline(entries, entry, ',')) {
            return {};
        }
    }
    return entry;
}

/// NVML's handle of the GPU that CUDA calls `gpu`, or null. CUDA_VISIBLE_DEVICES lists indices, or the
/// beginnings of UUIDs. Under with-mps, the indices count the UUIDs in LOCKSTEP_MPS_GPUS.
Nvml::Device nvmlDeviceOf(const Nvml& nvml, int gpu, const Environment& environment) {
    std::string name = std::to_string(gpu);
    if (environment.contains("CUDA_VISIBLE_DEVICES")) {
        name = entryOfList(variableOr(environment, "CUDA_VISIBLE_DEVICES"), gpu);
    }
    int place = 0;
    if (environment.contains("LOCKSTEP_MPS_GPUS") && std::istringstream(name) >> place) {
        name = entryOfList(variableOr(environment, "LOCKSTEP_MPS_GPUS"), place);
    }
    const auto count = nvml.ask<unsigned>("nvmlDeviceGetCount_v2");
    for (unsigned index = 0; index < count; ++index) {
        auto* device = nvml.ask<Nvml::Device>("nvmlDeviceGetHandleByIndex_v2", index);
        if (name == std::to_string(index) ||
            (name.starts_with("GPU-") && nvml.askText("nvmlDeviceGetUUID", device).starts_with(name))) {
            return device;
        }
    }
    return nullptr;
}

}  // namespace

EnergyMeter::EnergyMeter(const std::vector<int>& gpus, const Environment& environment) {
    for (const int gpu : gpus) {
        Counter& counter = counters_.emplace_back(Counter{nvmlDeviceOf(nvml_, gpu, environment)});
        if (counter.device == nullptr || !read(counter)) {
            counters_.clear();
            return;
        }
    }
    reader_ = std::jthread([this](const std::stop_token& token) {
        while (works() && !token.stop_requested()) {
            std::this_thread::sleep_for(std::chrono::milliseconds(25));
            std::ranges::for_each(counters_, [this](Counter& counter) { return read(counter); });
        }
    });
}

bool EnergyMeter::read(Counter& counter) const {
    unsigned long long millijoules = 0;
    if (!nvml_.call("nvmlDeviceGetTotalEnergyConsumption", counter.device, &millijoules)) {
        return false;
    }
    if (counter.changes.empty() || millijoules > counter.changes.back().millijoules) {
        counter.changes.push_back({Time::clock::now(), millijoules});
    }
    return true;
}

void EnergyMeter::stop() {
    reader_ = {};
}

std::optional<double> EnergyMeter::wattsBetween(Time start, Time end) const {
    double watts = 0;
    for (const Counter& counter : counters_) {
        const auto first = std::ranges::lower_bound(counter.changes, start, {}, &Reading::time);
        const auto beyond = std::ranges::upper_bound(counter.changes, end, {}, &Reading::time);
        if (beyond - first < 2 || 3 * (beyond[-1].time - first->time) < 2 * (end - start)) {
            return std::nullopt;
        }
        const std::chrono::duration<double, std::milli> covered = beyond[-1].time - first->time;
        watts += static_cast<double>(beyond[-1].millijoules - first->millijoules) / covered.count();
    }
    return works() ? std::optional(watts) : std::nullopt;
}

}  // namespace lockstep
