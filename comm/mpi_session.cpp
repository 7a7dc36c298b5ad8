#include "comm/mpi_session.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <regex>
#include <thread>
#include <utility>

#include "comm/mpi_communicator.hpp"

namespace lockstep {
namespace {

MpiSession* current = nullptr;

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

std::string Communicator::library() {
    const std::string version = fullLibraryVersion();
    return std::regex_replace(version.substr(0, version.find_first_of(",\n")), std::regex("( Version:)?\\s+"),
                              " ");
}

MpiSession::MpiSession(bool withGpu) {
    if (withGpu) {
        routeLocalMessagesThroughUcx();
    }
    int provided = 0;
    int rank = 0;
    checkMpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    checkMpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    checkMpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    world_ = std::make_unique<MpiCommunicator>(MPI_COMM_WORLD, rank, nodesOfRanks());
    current = this;
}

MpiSession::~MpiSession() {
    for (; !postponed_.empty(); postponed_.pop_back()) {
        postponed_.back()();
    }
    current = nullptr;
    world_.reset();
    MPI_Finalize();
}

void MpiSession::abort(ExitCode code) {
    // A launcher that is told to abort drops the output that it has not yet passed on, which says why.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    MPI_Abort(MPI_COMM_WORLD, static_cast<int>(code));
    std::_Exit(static_cast<int>(code));
}

void MpiSession::releaseAtEnd(std::function<void()> release) {
    current->postponed_.push_back(std::move(release));
}

}  // namespace lockstep
