// The staged and the direct run of GROMACS that compare -gmx checks.
#pragma once

#include <array>

#include "app/compare/replay/trajectory_check.hpp"
#include "app/gromacs/program.hpp"
#include "app/gromacs/run_log.hpp"

namespace lockstep::compare {

struct CheckedRun {
    GromacsComm comm = GromacsComm::Staged;  ///< As asked for. The log has what happened.
    std::string command;                     ///< Empty if it was not run.
    ProcessResult process;
    GromacsLog log;
    std::string failure;  ///< Why it did not write all its frames; empty if it did.
    IntervalCount frames;
    TrajectoryCheck check;

    [[nodiscard]] const char* name() const { return comm == GromacsComm::Direct ? "direct" : "staged"; }
    /// The file with this extension that GROMACS wrote.
    [[nodiscard]] std::filesystem::path file(const char* extension) const {
        return (process.folder / name()).replace_extension(extension);
    }
};

/// Runs GROMACS on a copy of the input that writes frames. Its files last as long as this does.
class GromacsRunner {
public:
    /// The copy's name in each run's folder.
    static constexpr const char* kInputName = "frames.tpr";

    /// Checks the command and the flags, and runs nothing else. Throws `ExitCode::BadInput`. Both arguments
    /// must outlive this.
    GromacsRunner(const Options& options, const Input& input);

    /// The staged run, then the direct one, each with its `frames` counted. If GROMACS does not accept the
    /// first, the second is not run.
    std::array<CheckedRun, 2> runBoth();

    [[nodiscard]] const GromacsBuild& build() const { return program_.build; }
    [[nodiscard]] std::int64_t steps() const { return steps_; }
    [[nodiscard]] int frameInterval() const { return frameInterval_; }

private:
    void requireDiskSpace() const;
    void chooseRanks();
    /// If not, a launcher in the command does.
    [[nodiscard]] bool setsRanks() const { return !build().usesMpi || !launcher_.empty(); }
    [[nodiscard]] GromacsOptions optionsFor(GromacsComm comm) const;
    CheckedRun run(GromacsComm comm);
    /// The step of the last frame that a whole run writes.
    [[nodiscard]] std::int64_t lastFrame() const;

    const Options& options_;
    const Input& input_;
    int frameInterval_;
    std::int64_t steps_;
    std::string tpr_;
    ProcessRunner processes_;
    GromacsProgram program_;
    int gpus_ = 0;
    int ranks_ = 0;
    std::string launcher_;  ///< The one that is put before the command, if any.
};

}  // namespace lockstep::compare
