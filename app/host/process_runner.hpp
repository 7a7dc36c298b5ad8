// Child processes: finding programs, running them within a time limit, and reading what they wrote.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "app/host/command_line.hpp"

namespace lockstep {

/// The absolute path of a program, or empty if there is none. A name without a slash is looked up on PATH.
std::string findProgram(const std::string& name);

/// The whole file, or an empty string if it cannot be read.
std::string readFileOrEmpty(const std::filesystem::path& path);

/// The rest of the first line of `output` that begins with `label`, or empty if no line does.
std::string valueAfterLabel(const std::string& output, const std::string& label);

/// How a child process ended.
struct ProcessResult {
    int code = 0;           ///< Its exit code, or 128 plus the number of the signal that killed it.
    bool timedOut = false;  ///< It was still running at the time limit, or when the runner was interrupted.
    std::filesystem::path folder;  ///< Its working directory.
    std::string output;            ///< Standard output and error.
};

/// Runs commands, each in an empty folder and a process group of its own, and keeps track of a time budget.
///
/// Once a runner exists, SIGINT, SIGTERM and SIGHUP end its children and set the time left to zero.
class ProcessRunner {
public:
    /// The children's folders are made in a temporary folder beside `stem`, not in /tmp, so that other nodes
    /// can reach them. The destructor removes it. Children do not inherit a launcher's variables, nor those
    /// whose names begin with one of `withheldPrefixes`.
    ProcessRunner(const std::filesystem::path& stem, double budgetSeconds,
                  std::vector<std::string> withheldPrefixes);
    ~ProcessRunner();
    ProcessRunner(const ProcessRunner&) = delete;
    ProcessRunner& operator=(const ProcessRunner&) = delete;

    [[nodiscard]] double secondsLeft() const;
    /// Sets that much of the budget aside for later: until the next call, `secondsLeft` leaves it out.
    void holdBack(double seconds) { heldBackSeconds_ = seconds; }
    [[nodiscard]] static bool wasInterrupted();

    /// Starts all commands at once and waits for them, for `seconds` at most. It then kills whatever is left
    /// of their process groups.
    std::vector<ProcessResult> runTogether(const std::vector<CommandLine>& commands, double seconds);
    ProcessResult run(const CommandLine& command, double seconds) {
        return runTogether({command}, seconds).front();
    }

    /// The folder in which the next command will run. It exists, so the command's input can be put there.
    [[nodiscard]] std::filesystem::path nextFolder() const;

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    double budgetSeconds_;
    double heldBackSeconds_ = 0;
    std::vector<std::string> withheldPrefixes_;
    std::filesystem::path scratch_;
    int started_ = 0;
};

}  // namespace lockstep
