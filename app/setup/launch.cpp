#include "app/setup/launch.hpp"

#include <cstdio>

#include "app/setup/early_gpu.hpp"
#include "comm/ranks/idle.hpp"
#include "comm/ranks/launch.hpp"

namespace lockstep {

void printError(const Error& error) {
    // Unlike fmt::print, this does not throw if the error is that standard error cannot be written.
    std::fprintf(stderr, "lockstep: %s\n", error.what());
}

ExitCode reportOnce(const Error& error) {
    return runOnRanks(
        0,
        [&](Communicator&) -> ExitCode { throw CollectiveError(error.code(), error.what(), error.cause()); },
        printError);
}

ExitCode runOnce(const Options& options, ExitCode (*command)(const Options&)) {
    if (!isUnderLauncher(readEnvironment())) {
        return command(options);
    }
    const auto runRank = [&](const Communicator& world) {
        ExitCode code = ExitCode::Success;
        whileOthersSleep(world, [&](const Communicator&) { code = command(options); });
        return world.broadcast(code);
    };
    return runOnRanks(0, runRank, printError, options.comm.timeoutSeconds);
}

ExitCode runOnRanks(const Options& options,
                    const std::function<ExitCode(const Options&, const Communicator&)>& command) {
    try {
        requireThreadsToAddUp(options);
    } catch (const Error& error) {
        return reportOnce(error);
    }
    const auto runRank = [&](const Communicator& world) {
        world.collectively([&] { requireMatchingLauncher(world.size(), readEnvironment()); });
        return command(options, world);
    };
    if (options.threadRanks == 0) {
        selectGpuEarly(options.run, readEnvironment());
    }
    return runOnRanks(options.threadRanks, runRank, printError, options.comm.timeoutSeconds);
}

}  // namespace lockstep
