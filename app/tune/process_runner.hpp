#pragma once

#include <chrono>
#include <filesystem>

#include "app/tune/command_line.hpp"

namespace lockstep::tune {

/// Empty if it cannot be read.
std::string readFile(const std::filesystem::path& path);

/// How a child process ended.
struct Exit {
    int code = 0;       ///< As a shell has it: 128 plus the number of a signal that killed it.
    bool late = false;  ///< It was ended at its deadline.
    std::filesystem::path folder;
    std::string output;  ///< Standard output and error.

    /// What the output says went wrong, in one line.
    [[nodiscard]] std::string complaint() const;
};

/// Runs commands within the budget, each in an empty folder and a process group of its own.
///
/// From its construction on, SIGINT, SIGTERM and SIGHUP end the children and use up the budget.
class ProcessRunner {
public:
    /// The folders go into a new one beside `stem`, which other nodes can reach and which is removed at the
    /// end.
    ProcessRunner(const std::filesystem::path& stem, double budgetSeconds);
    ~ProcessRunner();
    ProcessRunner(const ProcessRunner&) = delete;
    ProcessRunner& operator=(const ProcessRunner&) = delete;

    [[nodiscard]] double secondsLeft() const;
    [[nodiscard]] static bool wasInterrupted();

    /// Starts all at once and waits for them, for `seconds` at most. Nothing that they started outlives the
    /// call.
    std::vector<Exit> runTogether(const std::vector<CommandLine>& commands, double seconds);
    Exit run(const CommandLine& command, double seconds) { return runTogether({command}, seconds).front(); }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    double budgetSeconds_;
    std::filesystem::path scratch_;
    int started_ = 0;
};

}  // namespace lockstep::tune
