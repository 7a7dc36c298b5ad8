#include "app/host/processors.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <thread>

namespace lockstep {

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
        std::ifstream file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", unit));
        std::string siblings;
        cores.insert(std::getline(file, siblings) ? siblings : std::to_string(unit));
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

}  // namespace lockstep
