// NVML as an HGX node has it: 8 GPUs, each with 18 links to NVSwitch. FAKE_NVML may name a variant:
// "degraded", "bridged" (pairs joined by 12 links), or "container" (most questions are refused).
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

constexpr int kSuccess = 0, kInvalidArgument = 2, kNotSupported = 3;
constexpr unsigned kGpus = 8;
constexpr unsigned kIndices[kGpus] = {0, 1, 2, 3, 4, 5, 6, 7};
using Device = const unsigned*;

struct PciInfo {
    char shortAddress[16];
    unsigned numbers[5];
    char address[32];
};

bool is(std::string_view variant) {
    const char* chosen = std::getenv("FAKE_NVML");
    return chosen != nullptr && chosen == variant;
}

int answer(unsigned* to, unsigned value) {
    *to = value;
    return is("container") ? kNotSupported : kSuccess;
}

int addressOf(unsigned gpu, PciInfo* info) {
    std::snprintf(info->address, sizeof info->address, "00000000:%XB:00.0", gpu + 1);
    return is("container") ? kNotSupported : kSuccess;
}

int writeText(char* text, unsigned length, const char* value) {
    std::snprintf(text, length, "%s", value);
    return kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" {

int nvmlInit_v2() {
    return kSuccess;
}

int nvmlSystemGetDriverVersion(char* text, unsigned length) {
    return writeText(text, length, "580.1");
}

int nvmlDeviceGetCount_v2(unsigned* count) {
    *count = kGpus;
    return kSuccess;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
    *device = &kIndices[index];
    return kSuccess;
}

int nvmlDeviceGetName(Device /*device*/, char* text, unsigned length) {
    return writeText(text, length, "Sample H100");
}

int nvmlDeviceGetUUID(Device device, char* text, unsigned length) {
    std::snprintf(text, length, "GPU-%u", *device);
    return kSuccess;
}

int nvmlDeviceGetPciInfo_v3(Device device, PciInfo* info) {
    return addressOf(*device, info);
}

/// GPU 0 draws 100 W, GPU 1 200 W, and so on.
int nvmlDeviceGetTotalEnergyConsumption(Device device, unsigned long long* millijoules) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    *millijoules =
        100ULL * (*device + 1) * std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
    return is("container") ? kNotSupported : kSuccess;
}

int nvmlDeviceGetMigMode(Device device, unsigned* current, unsigned* /*pending*/) {
    return answer(current, is("degraded") && *device == 7 ? 1 : 0);
}

int nvmlDeviceGetCurrPcieLinkWidth(Device device, unsigned* lanes) {
    return answer(lanes, is("degraded") && *device == 5 ? 4 : 16);
}

int nvmlDeviceGetMaxPcieLinkWidth(Device /*device*/, unsigned* lanes) {
    return answer(lanes, 16);
}

int nvmlDeviceGetNvLinkState(Device device, unsigned link, unsigned* active) {
    const bool isDown = is("degraded") && *device == 3 && link < 2;
    return link < (is("bridged") ? 12U : 18U) ? answer(active, isDown ? 0 : 1) : kInvalidArgument;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(Device /*device*/, unsigned /*link*/, unsigned* type) {
    return answer(type, is("bridged") ? 0 : 2);
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(Device device, unsigned /*link*/, PciInfo* info) {
    return is("bridged") ? addressOf(*device ^ 1U, info) : kNotSupported;
}
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
