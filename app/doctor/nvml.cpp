// Asks NVML, NVIDIA's management library, about a node's GPUs.
#include <array>

#include "app/doctor/survey.hpp"
#include "app/doctor/system_tree.hpp"
#include "app/host/nvml.hpp"

namespace lockstep::doctor {
namespace {

using Device = Nvml::Device;

/// nvmlPciInfo_t.
struct PciInfo {
    std::array<char, 16> shortAddress;
    unsigned domain, bus, device, model, subsystem;
    std::array<char, 32> address;
};

std::vector<std::string> nvlinksOf(const Nvml& nvml, Device device) {
    constexpr unsigned kMostLinks = 36;
    constexpr unsigned kSwitchType = 2;
    std::vector<std::string> ends;
    for (unsigned link = 0; link < kMostLinks; ++link) {
        if (nvml.ask<unsigned>("nvmlDeviceGetNvLinkState", device, link) == 0) {
            continue;
        }
        const auto type = nvml.ask<unsigned>("nvmlDeviceGetNvLinkRemoteDeviceType", device, link);
        const auto end = nvml.ask<PciInfo>("nvmlDeviceGetNvLinkRemotePciInfo_v2", device, link);
        ends.push_back(type == kSwitchType ? kNvSwitch : asSysfsAddress(end.address.data()));
    }
    return ends;
}

Gpu describe(const Nvml& nvml, Device device) {
    unsigned mig = 0;
    unsigned migAfterReset = 0;
    const bool knowsMig = nvml.call("nvmlDeviceGetMigMode", device, &mig, &migAfterReset);
    return {.name = nvml.askText("nvmlDeviceGetName", device),
            .uuid = nvml.askText("nvmlDeviceGetUUID", device),
            .pci = {asSysfsAddress(nvml.ask<PciInfo>("nvmlDeviceGetPciInfo_v3", device).address.data())},
            .mig = knowsMig && mig != 0,
            .pcieWidth = static_cast<int>(nvml.ask<unsigned>("nvmlDeviceGetCurrPcieLinkWidth", device)),
            .fullPcieWidth = static_cast<int>(nvml.ask<unsigned>("nvmlDeviceGetMaxPcieLinkWidth", device)),
            .nvlinks = nvlinksOf(nvml, device)};
}

}  // namespace

NodeFacts askNvml(const std::string& library) {
    const Nvml nvml(library);
    if (!nvml.whyUnusable().empty()) {
        return {.whyNoNvml = nvml.whyUnusable()};
    }
    NodeFacts node{.driver = nvml.askText("nvmlSystemGetDriverVersion")};
    const auto count = nvml.ask<unsigned>("nvmlDeviceGetCount_v2");
    for (unsigned index = 0; index < count; ++index) {
        if (auto* device = nvml.ask<Device>("nvmlDeviceGetHandleByIndex_v2", index)) {
            node.gpus.push_back(describe(nvml, device));
        }
    }
    return node;
}

}  // namespace lockstep::doctor
