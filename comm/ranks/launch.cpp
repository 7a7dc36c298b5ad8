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
        if (error.code() != ExitCode::RunFailed || dynamic_cast<const Stall*>(&failure) != nullptr) {
            abortAll(error, report);
        }
        abortAll({error.code(), fmt::format("{}: {}", Watchdog::own().whereabouts(), error.what())}, report);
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
        // Streams that share one of the GPU's queues wait for each other, so ask for all 32. But the clients
        // of MPS draw on one pool of them, and one that finds it empty cannot start.
        const bool underMps =
            std::getenv("CUDA_MPS_PIPE_DIRECTORY") != nullptr || access("/tmp/nvidia-mps/control", F_OK) == 0;
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", underMps ? "8" : "32", 0);
    }
    const auto meeting = std::make_shared<ThreadCommunicator::Meeting>(ranks);
    std::vector<ExitCode> codes(ranks);
    const auto run = [&](int rank) {
        ThreadCommunicator world(meeting, rank);
        std::optional<Watchdog::WatchdogThread> watchdogThread;
        const auto watched = [&](Communicator&) {
            if (ranks > 1) {
                watchdogThread.emplace(rank).shareBoard(world);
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
