#include "comm/ranks/mpi_session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <optional>
#include <regex>
#include <thread>
#include <utility>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/mpi_communicator.hpp"

namespace lockstep {
namespace {

MpiSession* current = nullptr;
std::atomic<bool> mayAbort = false;

std::string fullLibraryVersion() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    return text.data();
}

/// Plain MPICH that leaves device buffers to UCX crashes on them in its own shared-memory path, unless that
/// is switched off. A vendor's MPI, an MPICH built with CUDA and a user's own setting are left alone.
void routeLocalMessagesThroughUcx() {
    const std::string version = fullLibraryVersion();
    const auto mentions = [&](const char* word) { return version.find(word) != std::string::npos; };
    const bool userChose = std::ranges::any_of(
        std::array{"MPIR_CVAR_NOLOCAL", "MPIR_CVAR_NO_LOCAL", "MPICH_NOLOCAL", "MPICH_NO_LOCAL"},
        [](const char* name) { return std::getenv(name) != nullptr; });
    if (version.starts_with("MPICH Version") && mentions("ch4:ucx") && !mentions("--with-cuda") &&
        !userChose) {
        setenv("MPIR_CVAR_NOLOCAL", "1", 0);
    }
}

/// The error line on the launcher's rank 0, and empty elsewhere. For failures that all ranks meet before they
/// can communicate.
std::string lineOnRoot(std::string_view message) {
    return launchedRank() == 0 ? fmt::format("lockstep: {}\n", message) : "";
}

void start() {
    // An MPICH without PMIx ends the process in MPI_Init if the launcher offers nothing else.
    std::optional<CrashDiagnosis> diagnosis;
    if (std::getenv("PMIX_RANK") != nullptr && fullLibraryVersion().starts_with("MPICH")) {
        diagnosis.emplace(ExitCode::BadInput,
                          lineOnRoot(fmt::format(
                              "{} cannot start under this launcher, which offers PMIx. Use the mpirun that "
                              "build/env.sh puts on PATH, or srun --mpi=pmi2.",
                              Communicator::library())));
    }
    int provided = 0;
    checkMpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    mayAbort = true;
    if (provided < MPI_THREAD_FUNNELED) {
        abortAllRanks(ExitCode::Unavailable,
                      lineOnRoot("this MPI does not support threads; use one with MPI_THREAD_FUNNELED"));
    }
}

/// The largest value among `variables`, or `least`.
int largestOf(std::initializer_list<const char*> variables, int least) {
    for (const char* variable : variables) {
        if (const char* value = std::getenv(variable)) {
            least = std::max(least, static_cast<int>(std::strtol(value, nullptr, 10)));
        }
    }
    return least;
}

/// Numbers each node by its first rank. The names are compared because MPI_Comm_split_type puts every rank on
/// a node of its own once MPICH's shared-memory path is off.
std::vector<int> nodesOfRanks() {
    using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
    Name mine{};
    int length = 0;
    int ranks = 0;
    checkMpi(MPI_Get_processor_name(mine.data(), &length));
    checkMpi(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    std::vector<Name> names(ranks);
    checkMpi(
        MPI_Allgather(&mine, sizeof(Name), MPI_BYTE, names.data(), sizeof(Name), MPI_BYTE, MPI_COMM_WORLD));
    std::vector<int> nodes(ranks);
    std::ranges::transform(names, nodes.begin(), [&](const Name& name) {
        return static_cast<int>(std::ranges::find(names, name) - names.begin());
    });
    return nodes;
}

}  // namespace

int launchedProcesses() {
    return largestOf({"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}, 1);
}

int launchedRank() {
    for (const char* variable : {"PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
        if (const int rank = largestOf({variable}, -1); rank >= 0) {
            return rank;
        }
    }
    return 0;
}

std::string Communicator::library() {
    const std::string version = fullLibraryVersion();
    return std::regex_replace(version.substr(0, version.find_first_of(",\n")), std::regex("( Version:)?\\s+"),
                              " ");
}

MpiSession::MpiSession(bool withGpu, double timeout) {
    if (withGpu) {
        routeLocalMessagesThroughUcx();
    }
    watchdogThread_.emplace(launchedRank());
    const Watchdog::ScopedTimeout limit(launchedProcesses() > 1 ? timeout : 0, "the other ranks in MPI_Init");
    start();
    int rank = 0;
    checkMpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    checkMpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    world_ = std::make_unique<MpiCommunicator>(MPI_COMM_WORLD, rank, nodesOfRanks());
    current = this;
    world_->setTimeout(std::max(timeout, Watchdog::kLeastSecondsToAbort));
    if (world_->size() > 1) {
        watchdogThread_->shareHeartbeats(*world_);
    } else {
        watchdogThread_.reset();
    }
    world_->setTimeout(timeout);
}

MpiSession::~MpiSession() {
    Watchdog::own().notePhase("shutdown");
    const Watchdog::ScopedTimeout limit(world_->timeout(), "the other ranks in MPI_Finalize");
    for (; !postponed_.empty(); postponed_.pop_back()) {
        postponed_.back()();
    }
    current = nullptr;
    world_.reset();
    mayAbort = false;
    MPI_Finalize();
}

void MpiSession::abort(ExitCode code) {
    if (launchedProcesses() > 1 || mayAbort) {
        // Give the launcher time to forward the error message. It drops pending output when it ends a job.
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    if (mayAbort) {
        // Without an abort, some launchers leave the other ranks running, and others report the signal with
        // which they end them. MPI does not promise that it works from every thread, hence the alarm.
        alarm(10);
        MPI_Abort(MPI_COMM_WORLD, static_cast<int>(code));
    }
    std::_Exit(static_cast<int>(code));
}

void MpiSession::releaseAtEnd(std::function<void()> release) {
    current->postponed_.push_back(std::move(release));
}

}  // namespace lockstep
