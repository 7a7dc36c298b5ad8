#include "comm/ranks/launch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <thread>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/mpi_session.hpp"
#include "comm/ranks/thread_communicator.hpp"
#include "comm/ranks/watchdog.hpp"
#include "kernels/device/runtime.hpp"

namespace lockstep {
namespace {

using Command = std::function<ExitCode(Communicator&)>;
using Report = std::function<void(const Error&)>;

[[noreturn]] void abortAll(const Error& error, const Report& report) {
    abortAllRanks(error.code(), [&] {
        report(error);
        std::fflush(nullptr);
    });
}

bool isTimeoutCause(ErrorCause cause) {
    return cause == ErrorCause::MessageTimeout || cause == ErrorCause::Timeout ||
           cause == ErrorCause::RankStopped;
}

ExitCode runRank(Communicator& world, const Command& command, const Report& report) {
    try {
        return command(world);
    } catch (const CollectiveError& error) {
        if (world.rank() == 0) {
            report(error);
        }
        return error.code();
    } catch (const std::exception& failure) {
        const Error error = diagnose(failure);
        if (world.size() == 1) {
            report(error);
            return error.code();
        }
        // A failed run's message says where the rank was. That of a time-out does so already.
        if (error.code() != ExitCode::RunFailed || isTimeoutCause(error.cause())) {
            abortAll(error, report);
        }
        abortAll(
            {error.code(), fmt::format("{}: {}", Watchdog::own().location(), error.what()), error.cause()},
            report);
    }
}

ExitCode runOnProcesses(const Command& command, const Report& report, double timeout) {
    std::optional<MpiSession> session;
    try {
        session.emplace(gpu::count() > 0, timeout);
    } catch (const Error& error) {
        abortAll(error, report);
    }
    return runRank(session->world(), command, report);
}

ExitCode runOnThreads(int ranks, const Command& command, const Report& report, double timeout) {
    if (ranks > 1) {
        // Streams that share a hardware queue of the GPU wait for each other, so ask for all 32 queues. Under
        // MPS ask for fewer: its clients share one pool of queues, and cannot start once that is empty.
        const bool underMps =
            std::getenv("CUDA_MPS_PIPE_DIRECTORY") != nullptr || access("/tmp/nvidia-mps/control", F_OK) == 0;
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", underMps ? "8" : "32", 0);
    }
    const auto shared = std::make_shared<ThreadCommunicator::SharedState>(ranks);
    std::vector<ExitCode> codes(ranks);
    const auto run = [&](int rank) {
        ThreadCommunicator world(shared, rank);
        std::optional<Watchdog::WatchdogThread> watchdogThread;
        const auto watched = [&](Communicator&) {
            if (ranks > 1) {
                watchdogThread.emplace(rank).shareHeartbeats(world);
            }
            world.setTimeout(timeout);
            return command(world);
        };
        codes[rank] = runRank(world, watched, report);
    };
    std::vector<std::jthread> others;
    try {
        for (int rank = 1; rank < ranks; ++rank) {
            others.emplace_back(run, rank);
        }
    } catch (const std::system_error& failure) {
        abortAll({ExitCode::RunFailed, fmt::format("cannot start {} threads: {}", ranks, failure.what())},
                 report);
    }
    run(0);
    others.clear();
    return std::ranges::max(codes);
}

}  // namespace

ExitCode runOnRanks(int threadRanks, const Command& command, const Report& report, double timeout) {
    if (threadRanks == 0) {
        return runOnProcesses(command, report, timeout);
    }
    if (launchedProcesses() == 1) {
        return runOnThreads(threadRanks, command, report, timeout);
    }
    const auto refuse = [](Communicator&) -> ExitCode {
        throw CollectiveError(
            ExitCode::BadInput,
            fmt::format("-ntmpi runs ranks as threads of one process, but the launcher started {} "
                        "processes; leave out one of the two",
                        launchedProcesses()));
    };
    return runOnProcesses(refuse, report, timeout);
}

}  // namespace lockstep
