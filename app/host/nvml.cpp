#include "app/host/nvml.hpp"

#include <dlfcn.h>

#include <fstream>

namespace lockstep {

// The library stays loaded, because MPI may use it too. NVML counts its nvmlInit and nvmlShutdown calls.
Nvml::Nvml(const std::string& library) : library_(dlopen(library.c_str(), RTLD_NOW)) {
    if (library_ == nullptr) {
        whyUnusable_ = library + " cannot be loaded";
    } else if (!call("nvmlInit_v2")) {
        whyUnusable_ = "it finds no driver of its own version";
    }
}

Nvml::~Nvml() {
    call("nvmlShutdown");
}

void* Nvml::find(const char* name) const {
    return whyUnusable_.empty() ? dlsym(library_, name) : nullptr;
}

std::string driverVersion() {
    std::string version = Nvml().askText("nvmlSystemGetDriverVersion");
    if (version.empty()) {
        std::ifstream("/sys/module/nvidia/version") >> version;
    }
    return version;
}

}  // namespace lockstep
