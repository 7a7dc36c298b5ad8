#include "app/tune/process_runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>

#include "app/host/environment.hpp"
#include "kernels/core/error.hpp"

namespace lockstep::tune {

namespace fs = std::filesystem;

namespace {

using Clock = std::chrono::steady_clock;

/// For a launcher to pass SIGTERM on, before SIGKILL.
constexpr double kGraceSeconds = 2;

/// Variables, by their start, that would override a layout or tie a child to an interactive step's launcher.
constexpr std::array kWithheld{"GMX_DISABLE_DIRECT_GPU_COMM",
                               "GMX_ENABLE_DIRECT_GPU_COMM",
                               "GMX_GPU_DD_COMMS",
                               "GMX_GPU_PME_PP_COMMS",
                               "GMX_CUDA_GRAPH",
                               "GMX_FORCE_UPDATE_DEFAULT",
                               "GMX_GPU_ID",
                               "GMX_GPUTASKS",
                               "OMP_NUM_THREADS",
                               "OMP_PLACES",
                               "OMP_PROC_BIND",
                               "PMI_",
                               "PMIX_RANK",
                               "PMIX_NAMESPACE",
                               "SLURM_CPU_BIND"};

std::atomic<bool> interrupted = false;

double secondsSince(Clock::time_point then) {
    return std::chrono::duration<double>(Clock::now() - then).count();
}

Words environmentFor(const CommandLine& command) {
    Environment environment = readEnvironment();
    std::erase_if(environment, [](const auto& variable) {
        return std::ranges::any_of(kWithheld,
                                   [&](const char* start) { return variable.first.starts_with(start); });
    });
    for (const auto& [name, value] : command.variables) {
        environment[name] = value;
    }
    Words entries;
    for (const auto& [name, value] : environment) {
        entries.push_back(fmt::format("{}={}", name, value));
    }
    return entries;
}

std::vector<char*> pointersTo(Words& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

/// A process and its group. It is reaped last, so that its number is still the group's when that is killed.
class Child {
public:
    Child(CommandLine command, const fs::path& folder) {
        Words environment = environmentFor(command);
        const std::vector<char*> arguments = pointersTo(command.words);
        const std::vector<char*> variables = pointersTo(environment);
        const std::string errorText = fmt::format("cannot start {}\n", command.words.front());
        id_ = fork();
        if (id_ < 0) {
            throw Error(ExitCode::RunFailed, fmt::format("cannot start a process: {}", std::strerror(errno)));
        }
        if (id_ == 0) {
            becomeChild(folder);
            execvpe(arguments.front(), arguments.data(), variables.data());
            _exit(write(STDERR_FILENO, errorText.data(), errorText.size()) < 0 ? 126 : 127);
        }
        setpgid(id_, id_);  // Both do it, because either may run first.
    }
    ~Child() {
        signal(SIGKILL);
        waitpid(id_, nullptr, 0);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    void signal(int number) const { kill(-id_, number); }

    /// Nothing while it runs.
    [[nodiscard]] std::optional<int> code() const {
        siginfo_t state{};
        if (waitid(P_PID, id_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid == 0) {
            return std::nullopt;
        }
        return state.si_status + (state.si_code == CLD_EXITED ? 0 : 128);
    }

private:
    static void becomeChild(const fs::path& folder) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (chdir(folder.c_str()) != 0) {
            _exit(126);
        }
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
        dup2(open("output", O_WRONLY | O_CREAT, 0666), STDOUT_FILENO);
        dup2(STDOUT_FILENO, STDERR_FILENO);
        for (int file = STDERR_FILENO + 1; file < 256; ++file) {
            close(file);  // The journal's, above all, which holds its lock.
        }
    }

    pid_t id_;
};

}  // namespace

std::string readFile(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

std::string Exit::complaint() const {
    constexpr std::size_t kLongest = 300;
    std::string text = output.substr(output.size() - std::min(output.size(), kLongest));
    for (const std::string_view opening : {"lockstep: ", "Fatal error:", "Inconsistency in user input:",
                                           "Error in user input:", "Feature not implemented:"}) {
        if (const std::size_t at = output.find(opening); at != std::string::npos) {
            text = output.substr(at + opening.size(), kLongest);
        }
    }
    std::istringstream stream(
        text.substr(0, std::min(text.find("For more information"), text.find("\n===="))));
    const Words words{std::istream_iterator<std::string>(stream), {}};
    return fmt::format("exit code {}{}{}", code, words.empty() ? "" : ": ", fmt::join(words, " "));
}

ProcessRunner::ProcessRunner(const fs::path& stem, double budgetSeconds) : budgetSeconds_(budgetSeconds) {
    std::string name = fs::absolute(stem).string() + ".runs.XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw Error(ExitCode::BadInput, fmt::format("cannot make '{}': {}", name, std::strerror(errno)));
    }
    scratch_ = name;
    std::signal(SIGCHLD, SIG_DFL);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        // What the caller ignores, as nohup does, stays ignored.
        if (std::signal(number, [](int) { interrupted = true; }) == SIG_IGN && number == SIGHUP) {
            std::signal(number, SIG_IGN);
        }
    }
}

ProcessRunner::~ProcessRunner() {
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
}

double ProcessRunner::secondsLeft() const {
    return interrupted ? 0 : std::max(0.0, budgetSeconds_ - secondsSince(start_));
}

bool ProcessRunner::wasInterrupted() {
    return interrupted;
}

std::vector<Exit> ProcessRunner::runTogether(const std::vector<CommandLine>& commands, double seconds) {
    std::vector<Exit> exits;
    std::vector<std::unique_ptr<Child>> processes;
    for (const CommandLine& command : commands) {
        exits.push_back({.folder = scratch_ / std::to_string(++started_)});
        fs::create_directory(exits.back().folder);
        processes.push_back(std::make_unique<Child>(command, exits.back().folder));
    }
    const auto waitFor = [&](double limit, bool heedsSignals) {
        const Clock::time_point start = Clock::now();
        while (secondsSince(start) < limit && !(heedsSignals && interrupted) &&
               !std::ranges::all_of(processes, [](const auto& child) { return child->code().has_value(); })) {
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        }
    };
    waitFor(seconds, true);
    for (std::size_t index = 0; index < processes.size(); ++index) {
        exits[index].late = !processes[index]->code();
        exits[index].code = processes[index]->code().value_or(128 + SIGTERM);
        processes[index]->signal(SIGTERM);
    }
    waitFor(kGraceSeconds, false);
    processes.clear();
    for (Exit& exit : exits) {
        exit.output = readFile(exit.folder / "output");
    }
    return exits;
}

}  // namespace lockstep::tune
