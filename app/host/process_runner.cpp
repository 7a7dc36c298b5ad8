#include "app/host/process_runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <memory>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

#include "app/host/environment.hpp"
#include "kernels/core/error.hpp"

namespace lockstep {

namespace fs = std::filesystem;

namespace {

using Clock = std::chrono::steady_clock;

/// The time between SIGTERM and SIGKILL, in which a launcher can pass the signal on to its ranks.
constexpr double kGraceSeconds = 2;

std::atomic<bool> interrupted = false;

double secondsSince(Clock::time_point then) {
    return std::chrono::duration<double>(Clock::now() - then).count();
}

std::vector<std::string> environmentFor(const CommandLine& command,
                                        const std::vector<std::string>& withheldPrefixes) {
    Environment environment = readEnvironment();
    std::erase_if(environment, [&](const auto& variable) {
        const std::string& name = variable.first;
        return isLauncherVariable(name) ||
               std::ranges::any_of(withheldPrefixes,
                                   [&](const std::string& prefix) { return name.starts_with(prefix); });
    });
    for (const auto& [name, value] : command.variables) {
        environment[name] = value;
    }
    std::vector<std::string> entries;
    for (const auto& [name, value] : environment) {
        entries.push_back(fmt::format("{}={}", name, value));
    }
    return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

/// A child process that leads its own process group. Only the destructor reaps it, after killing the group,
/// so the id cannot have been given to another process by then.
class Child {
public:
    Child(CommandLine command, std::vector<std::string> environment, const fs::path& folder) {
        const std::vector<char*> arguments = pointersTo(command.arguments);
        const std::vector<char*> variables = pointersTo(environment);
        const std::string errorText = fmt::format("cannot start {}\n", command.arguments.front());
        id_ = fork();
        if (id_ < 0) {
            throw Error(ExitCode::RunFailed, fmt::format("cannot start a process: {}", std::strerror(errno)));
        }
        if (id_ == 0) {
            becomeChild(folder);
            execvpe(arguments.front(), arguments.data(), variables.data());
            _exit(write(STDERR_FILENO, errorText.data(), errorText.size()) < 0 ? 126 : 127);
        }
        setpgid(id_, id_);  // The child does this too, because either of the two may run first.
    }
    ~Child() {
        signal(SIGKILL);
        waitpid(id_, nullptr, 0);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    void signal(int number) const { kill(-id_, number); }

    /// Its exit code, or nothing while it runs.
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
            close(file);  // An inherited file would keep the parent's lock on it alive.
        }
    }

    pid_t id_;
};

}  // namespace

std::string findProgram(const std::string& name) {
    std::istringstream folders(name.find('/') == std::string::npos ? variableOr(readEnvironment(), "PATH")
                                                                   : ".");
    for (std::string folder; std::getline(folders, folder, ':');) {
        const fs::path path = fs::path(folder) / name;
        if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) {
            return fs::absolute(path).lexically_normal();
        }
    }
    return "";
}

std::string readFileOrEmpty(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

std::string valueAfterLabel(const std::string& output, const std::string& label) {
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(label)) {
            return line.substr(std::min(line.size(), line.find_first_not_of(' ', label.size())));
        }
    }
    return "";
}

ProcessRunner::ProcessRunner(const fs::path& stem, double budgetSeconds,
                             std::vector<std::string> withheldPrefixes)
    : budgetSeconds_(budgetSeconds), withheldPrefixes_(std::move(withheldPrefixes)) {
    std::string name = fs::absolute(stem).string() + ".runs.XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw Error(ExitCode::BadInput, fmt::format("cannot make '{}': {}", name, std::strerror(errno)));
    }
    scratch_ = name;
    std::signal(SIGCHLD, SIG_DFL);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        // If SIGHUP was ignored, as under nohup, it stays ignored.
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
    return interrupted ? 0 : std::max(0.0, budgetSeconds_ - heldBackSeconds_ - secondsSince(start_));
}

bool ProcessRunner::wasInterrupted() {
    return interrupted;
}

fs::path ProcessRunner::nextFolder() const {
    fs::path folder = scratch_ / std::to_string(started_ + 1);
    fs::create_directory(folder);
    return folder;
}

std::vector<ProcessResult> ProcessRunner::runTogether(const std::vector<CommandLine>& commands,
                                                      double seconds) {
    std::vector<ProcessResult> results;
    std::vector<std::unique_ptr<Child>> processes;
    for (const CommandLine& command : commands) {
        results.push_back({.folder = nextFolder()});
        ++started_;
        processes.push_back(std::make_unique<Child>(command, environmentFor(command, withheldPrefixes_),
                                                    results.back().folder));
    }
    const auto waitFor = [&](double limit, bool stopsOnSignal) {
        const Clock::time_point start = Clock::now();
        while (secondsSince(start) < limit && !(stopsOnSignal && interrupted) &&
               !std::ranges::all_of(processes, [](const auto& child) { return child->code().has_value(); })) {
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        }
    };
    waitFor(seconds, true);
    for (std::size_t index = 0; index < processes.size(); ++index) {
        results[index].timedOut = !processes[index]->code();
        results[index].code = processes[index]->code().value_or(128 + SIGTERM);
        processes[index]->signal(SIGTERM);
    }
    waitFor(kGraceSeconds, false);
    processes.clear();
    for (ProcessResult& result : results) {
        result.output = readFileOrEmpty(result.folder / "output");
    }
    return results;
}

}  // namespace lockstep
