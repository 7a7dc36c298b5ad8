#include "app/gromacs/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <wordexp.h>

#include <algorithm>
#include <array>

#include "app/cli/flag_reader.hpp"
#include "app/host/failure.hpp"

namespace lockstep {
namespace {

std::vector<std::string> wordsOfCommand(const std::string& command) {
    if (command.find('/') != std::string::npos && !findProgram(command).empty()) {
        return {command};  // A path, which may have spaces.
    }
    wordexp_t expansion{};
    if (wordexp(command.c_str(), &expansion, WRDE_NOCMD) != 0) {
        refuse(
            fmt::format("-gmx takes a program and its arguments, with matching quotes and without pipes, "
                        "redirections or other commands, not '{}'",
                        command));
    }
    std::vector<std::string> words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
    wordfree(&expansion);
    return words;
}

/// The command runs in a folder of its own, so a file that it names, such as an image, needs its full path.
void makePathsAbsolute(std::vector<std::string>& words) {
    for (std::string& word : words) {
        std::error_code ignored;
        if (word.find_first_of("./") != std::string::npos && std::filesystem::exists(word, ignored)) {
            word = std::filesystem::absolute(word).lexically_normal();
        }
    }
}

}  // namespace

bool GromacsProgram::hasLauncher() const {
    constexpr std::array kLaunchers{"mpirun", "mpiexec", "srun",    "aprun",
                                    "jsrun",  "ibrun",   "orterun", "prterun"};
    return std::ranges::any_of(words, [&](const std::string& word) {
        return std::ranges::count(kLaunchers, std::filesystem::path(word).stem().string()) > 0;
    });
}

GromacsProgram findGromacs(const std::string& command, ProcessRunner& processes) {
    constexpr double kSecondsToAnswer = 120;
    std::vector<std::string> words = wordsOfCommand(command);
    if (words.empty()) {
        refuse("-gmx takes a command, such as gmx or 'apptainer exec --nv gromacs.sif gmx'");
    }
    const std::string path = findProgram(words.front());
    if (path.empty()) {
        refuse(
            fmt::format("-gmx: there is no program '{}'{}", words.front(),
                        words.front().find('=') == std::string::npos ? "" : "; put env before a variable"));
    }
    words.front() = path;
    makePathsAbsolute(words);
    const ProcessResult answer =
        processes.run(CommandLine{.arguments = words}.add({"-version"}), kSecondsToAnswer);
    const std::optional<GromacsBuild> build = parseGromacsVersion(answer.output);
    if (!build) {
        refuse(fmt::format("'{}' does not answer -version as GROMACS does ({})", command,
                           describeFailure(answer)));
    }
    const char* label = "GROMACS version:";
    if (answer.output.find(label) != answer.output.rfind(label)) {
        refuse(fmt::format("'{}' starts several copies of GROMACS that do not see each other; {}", command,
                           build->usesMpi ? "its launcher belongs to another MPI library"
                                          : "this build runs its ranks as threads, so it needs no launcher"));
    }
    return {words, *build};
}

}  // namespace lockstep
