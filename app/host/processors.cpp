#include "app/host/processors.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>
#include <thread>

namespace lockstep {
namespace {

/// One line from the kernel's description of a hardware thread, or empty if there is none.
std::string topologyEntry(int processor, const char* name) {
    std::ifstream file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", processor, name));
    std::string line;
    std::getline(file, line);
    return line;
}

/// A name that all hardware threads of one physical core share.
std::string coreName(int processor) {
    const std::string siblings = topologyEntry(processor, "thread_siblings_list");
    return siblings.empty() ? std::to_string(processor) : siblings;
}

}  // namespace

std::string hostName() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

int processingUnits() {
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

int physicalCores() {
    std::set<std::string> cores;
    for (int unit = 0; unit < processingUnits(); ++unit) {
        cores.insert(coreName(unit));
    }
    return static_cast<int>(cores.size());
}

std::vector<int> allowedProcessors() {
    // Under OMP_PROC_BIND the thread is already bound to one place, so only the places show the whole set.
    std::set<int> processors;
    for (int place = 0; place < omp_get_num_places(); ++place) {
        std::vector<int> ofPlace(omp_get_place_num_procs(place));
        omp_get_place_proc_ids(place, ofPlace.data());
        processors.insert(ofPlace.begin(), ofPlace.end());
    }
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
        if (CPU_ISSET(processor, &allowed)) {
            processors.insert(processor);
        }
    }
    return {processors.begin(), processors.end()};
}

std::vector<int> allowedCores() {
    std::set<std::string> seen;
    std::vector<int> cores;
    for (const int processor : allowedProcessors()) {
        if (seen.insert(coreName(processor)).second) {
            cores.push_back(processor);
        }
    }
    std::ranges::stable_sort(cores, {}, [](int core) { return topologyEntry(core, "physical_package_id"); });
    return cores;
}

std::vector<int> allowedProcessorsByCore() {
    std::map<std::string, std::vector<int>> ofCore;
    for (const int processor : allowedProcessors()) {
        ofCore[coreName(processor)].push_back(processor);
    }
    std::vector<int> processors;
    for (const int core : allowedCores()) {
        std::ranges::copy(ofCore[coreName(core)], std::back_inserter(processors));
    }
    return processors;
}

bool pinThreads(const std::vector<int>& processors) {
    int failures = 0;
#pragma omp parallel num_threads(processors.size()) reduction(+ : failures)
    {
        cpu_set_t only{};
        CPU_SET(processors[omp_get_thread_num()], &only);
        failures += sched_setaffinity(0, sizeof only, &only) != 0 ? 1 : 0;
    }
    return failures == 0;
}

}  // namespace lockstep
