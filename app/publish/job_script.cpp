#include "app/publish/job_script.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "app/gromacs/command_line.hpp"
#include "app/tune/command_line.hpp"

namespace lockstep::publish {
namespace {

/// The daemon numbers the job's GPUs from 0, whatever their numbers on the node.
constexpr const char* kStartMps = R"(
# Lets processes share the GPU instead of taking turns.
export CUDA_MPS_PIPE_DIRECTORY=$(mktemp -d) CUDA_MPS_LOG_DIRECTORY=$(mktemp -d)
nvidia-cuda-mps-control -d
trap 'echo quit | nvidia-cuda-mps-control' EXIT
unset CUDA_VISIBLE_DEVICES
)";

/// The set-up as a user would have it: programs from PATH, and of the launcher's flags only the kind of MPI.
tune::Setup withoutPrivateParts(tune::Setup setup) {
    std::vector<std::string>& launcher = setup.allocation.launcher;
    if (!launcher.empty()) {
        std::vector<std::string> kept{std::filesystem::path(launcher.front()).filename()};
        for (std::size_t index = 1; index < launcher.size(); ++index) {
            if (launcher[index].starts_with("--mpi=") || launcher[index] == "--mpi" ||
                launcher[index - 1] == "--mpi") {
                kept.push_back(launcher[index]);
            }
        }
        launcher = kept;
    }
    setup.allocation.mps = false;
    setup.input.tpr = "INPUT.tpr";
    if (setup.gromacs.isTimed()) {
        setup.gromacs.path = usualGromacsProgram(!setup.gromacs.build.usesMpi);
        setup.gromacs.arguments.clear();
    }
    return setup;
}

/// Breaks the command before flags, so that its lines are short.
std::string wrapped(const std::vector<std::string>& words, const std::string& indent) {
    constexpr std::size_t kWidth = 76;
    std::string text = indent;
    for (const std::string& word : words) {
        const bool breaks = word.starts_with('-') && text.size() - (text.rfind('\n') + 1) > kWidth;
        text += text == indent ? "" : (breaks ? " \\\n    " + indent : " ");
        text += shellWord(word);
    }
    return text;
}

}  // namespace

std::string jobScript(const tune::Setup& setup, const tune::Layout& layout) {
    CommandLine command = userCommand(withoutPrivateParts(setup), tune::Program::Gromacs, layout);
    // GROMACS stops at 99% of -maxh, and writes a checkpoint.
    command.add({"-cpi", "-maxh", "23.8", "-deffnm"});

    std::string script = "#!/bin/bash -l\n#SBATCH --account=ACCOUNT\n#SBATCH --time=24:00:00\n";
    for (const std::string& option : slurmRequest(layout)) {
        script += fmt::format("#SBATCH {}\n", option);
    }
    // GROMACS refuses to start if OMP_NUM_THREADS differs from -ntomp.
    script +=
        fmt::format("\nmodule load GROMACS_MODULE\nexport OMP_NUM_THREADS={}\n", layout.threadsPerRank());
    for (const auto& [name, value] : command.variables) {
        script += fmt::format("export {}={}\n", name, shellWord(value));
    }
    if (layout.wantsMps() && setup.allocation.mps) {
        script += kStartMps;
    }
    if (layout.copies == 1) {
        return fmt::format("{}\n{} INPUT\n", script, wrapped(command.arguments, ""));
    }
    script += "\nfor input in";
    for (int run = 1; run <= layout.copies; ++run) {
        script += fmt::format(" INPUT{}", run);
    }
    return fmt::format("{}; do\n{} \"$input\" -s \"$input.tpr\" &\ndone\nwait\n", script,
                       wrapped(command.arguments, "    "));
}

}  // namespace lockstep::publish
