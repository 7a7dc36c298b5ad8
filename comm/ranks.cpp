#include "comm/ranks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "comm/mpi_session.hpp"
#include "comm/thread_communicator.hpp"
#include "kernels/device/runtime.hpp"

namespace lockstep {
namespace {

using Command = std::function<ExitCode(Communicator&)>;
using Report = std::function<void(const Error&)>;

/// Reports the first unshared failure and ends the process. Later ones are its consequences, and stop here.
[[noreturn]] void abortAll(const Error& error, const Report& report, bool ranksAreThreads) {
    static std::mutex firstFailure;
    firstFailure.lock();
    report(error);
    std::fflush(nullptr);
    if (!ranksAreThreads) {
        MpiSession::abort(error.code());
    }
    std::_Exit(static_cast<int>(error.code()));
}

ExitCode runRank(Communicator& world, const Command& command, const Report& report) {
    try {
        return command(world);
    } catch (const SharedError& error) {
        if (world.rank() == 0) {
            report(error);
        }
        return error.code();
    } catch (const std::exception& failure) {
        const Error error = asError(failure);
        if (world.size() > 1) {
            abortAll(error, report, world.ranksAreThreads());
        }
        report(error);
        return error.code();
    }
}

ExitCode runOnProcesses(const Command& command, const Report& report) {
    const MpiSession session(gpu::count() > 0);
    return runRank(session.world(), command, report);
}

ExitCode runOnThreads(int ranks, const Command& command, const Report& report) {
    if (ranks > 1) {
        // Streams that share one of the GPU's queues wait for each other, so ask for all 32. But the clients
        // of MPS draw
        // on one pool of them, and one that finds it empty cannot start.
        const bool underMps =
            std::getenv("CUDA_MPS_PIPE_DIRECTORY") != nullptr || access("/tmp/nvidia-mps/control", F_OK) == 0;
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", underMps ? "8" : "32", 0);
    }
    const auto meeting = std::make_shared<ThreadCommunicator::Meeting>(ranks);
    std::vector<ExitCode> codes(ranks);
    const auto run = [&](int rank) {
        ThreadCommunicator world(meeting, rank);
        codes[rank] = runRank(world, command, report);
    };
    std::vector<std::jthread> others;
    try {
        for (int rank = 1; rank < ranks; ++rank) {
            others.emplace_back(run, rank);
        }
    } catch (const std::system_error& failure) {
        abortAll({ExitCode::RunFailed, fmt::format("cannot start {} threads: {}", ranks, failure.what())},
                 report, true);
    }
    run(0);
    others.clear();
    return std::ranges::max(codes);
}

/// Asks the environment, so that thread ranks need not start MPI.
long launchedProcesses() {
    long processes = 1;
    for (const char* variable : {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
        if (const char* value = std::getenv(variable)) {
            processes = std::max(processes, std::strtol(value, nullptr, 10));
        }
    }
    return processes;
}

}  // namespace

ExitCode runOnRanks(int threadRanks, const Command& command, const Report& report) {
    if (threadRanks == 0) {
        return runOnProcesses(command, report);
    }
    if (launchedProcesses() == 1) {
        return runOnThreads(threadRanks, command, report);
    }
    const auto refuse = [](Communicator&) -> ExitCode {
        throw SharedError(
            ExitCode::BadInput,
            fmt::format("-ntmpi runs ranks as threads of one process, but the launcher started {} "
                        "processes; leave out one of the two",
                        launchedProcesses()));
    };
    return runOnProcesses(refuse, report);
}

}  // namespace lockstep
