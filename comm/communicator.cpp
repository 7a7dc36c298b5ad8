#include "comm/communicator.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <regex>
#include <thread>

namespace lockstep {
namespace {

static_assert(sizeof(MPI_Request) <= sizeof(Communicator::Request::handle));

void check(int status) {
    if (status != MPI_SUCCESS) {
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        MPI_Error_string(status, text.data(), &length);
        throw Error(ExitCode::RunFailed, fmt::format("MPI failed: {}", text.data()));
    }
}

int countOf(ConstBytes bytes) {
    if (bytes.size() > std::numeric_limits<int>::max()) {
        throw Error(ExitCode::RunFailed, "a message is larger than 2 GiB");
    }
    return static_cast<int>(bytes.size());
}

/// The request that `start(MPI_Request*)` makes.
template <class Start>
Communicator::Request requestFrom(const Start& start) {
    MPI_Request native = MPI_REQUEST_NULL;
    check(start(&native));
    Communicator::Request request;
    std::memcpy(&request.handle, &native, sizeof(MPI_Request));
    return request;
}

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

}  // namespace

Communicator::Communicator(bool withGpu) {
    if (withGpu) {
        routeLocalMessagesThroughUcx();
    }
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
    check(MPI_Comm_size(MPI_COMM_WORLD, &size_));
    MPI_Comm node = MPI_COMM_NULL;
    check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node));
    check(MPI_Comm_rank(node, &rankOnNode_));
    check(MPI_Comm_size(node, &ranksOnNode_));
    check(MPI_Comm_free(&node));
}

Communicator::~Communicator() {
    MPI_Finalize();
}

std::string Communicator::library() {
    const std::string version = fullLibraryVersion();
    return std::regex_replace(version.substr(0, version.find_first_of(",\n")), std::regex("( Version:)?\\s+"),
                              " ");
}

void Communicator::waitUntil(const std::function<bool()>& done, const char* what) const {
    constexpr int kEagerPolls = 1000;
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t polls = 0; !done(); ++polls) {
        if (polls < kEagerPolls) {
            continue;
        }
        std::this_thread::yield();
        if (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() > timeout_) {
            throw Error(ExitCode::RunFailed,
                        fmt::format("rank {} waited more than {:g} s for {}; -timeout sets the limit", rank_,
                                    timeout_, what));
        }
    }
}

Communicator::Request Communicator::startSend(ConstBytes bytes, int peer, int tag) {
    return requestFrom([&](MPI_Request* request) {
        return MPI_Isend(bytes.data(), countOf(bytes), MPI_BYTE, peer, tag, MPI_COMM_WORLD, request);
    });
}

Communicator::Request Communicator::startReceive(Bytes bytes, int peer, int tag) {
    return requestFrom([&](MPI_Request* request) {
        return MPI_Irecv(bytes.data(), countOf(bytes), MPI_BYTE, peer, tag, MPI_COMM_WORLD, request);
    });
}

bool Communicator::isComplete(Request& request) {
    int complete = 0;
    request = requestFrom([&](MPI_Request* native) {
        std::memcpy(native, &request.handle, sizeof(MPI_Request));
        return MPI_Test(native, &complete, MPI_STATUS_IGNORE);
    });
    return complete != 0;
}

void Communicator::gatherBytes(ConstBytes mine, Bytes all) const {
    Request gathering = requestFrom([&](MPI_Request* request) {
        return MPI_Iallgather(mine.data(), countOf(mine), MPI_BYTE, all.data(), countOf(mine), MPI_BYTE,
                              MPI_COMM_WORLD, request);
    });
    waitUntil([&] { return isComplete(gathering); }, "the other ranks");
}

std::vector<std::string> Communicator::gatherText(const std::string& text) const {
    const std::vector<std::size_t> lengths = gather(text.size());
    const std::size_t longest = std::ranges::max(lengths);
    std::string mine = text;
    mine.resize(longest);
    std::string all(longest * size_, ' ');
    gatherBytes(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)));
    std::vector<std::string> texts(size_);
    for (int rank = 0; rank < size_; ++rank) {
        texts[rank] = all.substr(rank * longest, lengths[rank]);
    }
    return texts;
}

void Communicator::together(const std::function<void()>& action) const {
    ExitCode code = ExitCode::Success;
    std::string message;
    try {
        action();
    } catch (const std::exception& failure) {
        const Error error = asError(failure);
        code = error.code();
        message = error.what();
    }
    const std::vector<ExitCode> codes = gather(code);
    const auto failed =
        std::ranges::find_if(codes, [](ExitCode other) { return other != ExitCode::Success; });
    if (failed != codes.end()) {
        throw SharedError(*failed, gatherText(message)[failed - codes.begin()]);
    }
}

void Communicator::abort(ExitCode code) {
    // A launcher that is told to abort drops the output that it has not yet passed on, which says why.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    MPI_Abort(MPI_COMM_WORLD, static_cast<int>(code));
    std::_Exit(static_cast<int>(code));
}

}  // namespace lockstep
