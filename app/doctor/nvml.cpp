// Queries NVML, NVIDIA's management library. Its few declarations are repeated here, so that the build does
// not need it.
#include <dlfcn.h>

#include <array>

#include "app/doctor/survey.hpp"
#include "app/doctor/system_tree.hpp"

namespace lockstep::doctor {
namespace {

using Device = void*;

/// nvmlPciInfo_t.
struct PciInfo {
    std::array<char, 16> shortAddress;
    unsigned domain, bus, device, model, subsystem;
    std::array<char, 32> address;
};

class Nvml {
public:
    explicit Nvml(void* library) : library_(library) {}

    /// Whether the function exists and succeeds. Old drivers, containers and MIG refuse many.
    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const {  // NOLINT(modernize-use-nodiscard)
        const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
        return function != nullptr && function(arguments...) == 0;
    }

    /// What the function writes to its last argument, or zeros.
    template <class Answer, class... Arguments>
    Answer ask(const char* name, Arguments... arguments) const {
        Answer answer{};
        return call(name, arguments..., &answer) ? answer : Answer{};
    }

    template <class... Arguments>
    std::string askText(const char* name, Arguments... arguments) const {
        constexpr unsigned kLongest = 96;
        std::array<char, kLongest + 1> text{};
        return call(name, arguments..., text.data(), kLongest) ? text.data() : "";
    }

private:
    void* library_;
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
    // It stays loaded, because MPI may use it too. NVML counts its nvmlInit and nvmlShutdown calls.
    void* loaded = dlopen(library.c_str(), RTLD_NOW);
    if (loaded == nullptr) {
        return {.whyNoNvml = library + " cannot be loaded"};
    }
    const Nvml nvml(loaded);
    if (!nvml.call("nvmlInit_v2")) {
        return {.whyNoNvml = "it finds no driver of its own version"};
    }
    NodeFacts node{.driver = nvml.askText("nvmlSystemGetDriverVersion")};
    const auto count = nvml.ask<unsigned>("nvmlDeviceGetCount_v2");
    for (unsigned index = 0; index < count; ++index) {
        if (auto* device = nvml.ask<Device>("nvmlDeviceGetHandleByIndex_v2", index)) {
            node.gpus.push_back(describe(nvml, device));
        }
    }
    nvml.call("nvmlShutdown");
    return node;
}

}  // namespace lockstep::doctor
