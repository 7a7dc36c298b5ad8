#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "app/cli/flag_reader.hpp"
#include "app/compare/command.hpp"
#include "app/doctor/command.hpp"
#include "app/export/command.hpp"
#include "app/mdrun/command.hpp"
#include "app/plan/command.hpp"
#include "app/publish/command.hpp"
#include "app/report/help.hpp"
#include "app/report/json.hpp"
#include "app/setup/launch.hpp"
#include "app/tune/command.hpp"
#include "comm/ranks/abort.hpp"
#include "kernels/core/host_device.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace lockstep {
namespace {

ExitCode run(const std::vector<std::string>& arguments) {
    const std::array commands{mdrun::command(),   compare::command(), doctor::command(),  tune::command(),
                              publish::command(), plan::command(),    exporter::command()};
    ParsedCommandLine line;
    Options options;
    try {
        line = parseCommandLine(arguments, commands);
        options = readOptions(line, readEnvironment());
    } catch (const Error& error) {
        return reportOnce(error);
    }
    const FlagReader flags(line.given);
    if (flags.isOn("h")) {
        fmt::print("{}{}", line.namesCommand ? "" : overview(commands), helpOf(*line.command));
        return ExitCode::Success;
    }
    if (flags.isOn("version")) {
        fmt::print("Lockstep {}\nBuild: {}\nCPU pair kernels: {}\nMPI: {}\nGPUs: {}\n", kVersion,
                   kWithCuda ? "CPU and CUDA" : "CPU only", nameOf(chosenInstructionSet()),
                   Communicator::library(), gpu::count());
        return ExitCode::Success;
    }
    return line.command->run(options);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) try {
    const lockstep::ExitCode code = lockstep::run({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        throw lockstep::Error(lockstep::ExitCode::RunFailed, "cannot write to standard output");
    }
    return static_cast<int>(code);
} catch (const std::exception& failure) {
    const lockstep::Error error = lockstep::diagnose(failure);
    lockstep::printError(error);
    return static_cast<int>(error.code());
}
