#pragma once

#include "app/mdrun/run_files.hpp"
#include "app/report/progress.hpp"
#include "app/setup/links.hpp"
#include "app/setup/solo.hpp"

namespace lockstep::mdrun {

/// Everything that mdrun writes, on rank 0.
class Recorder {
public:
    /// Opens the outputs. Touches no file unless all can be written.
    Recorder(const Job& job, const Links& links);

    void record(const StepReport& report);
    void announceReset(std::int64_t step);
    /// Writes to the log and, unless quiet, to the screen.
    void print(const std::string& text);
    /// Completes the trajectories and the final configuration.
    void finishState(const RunResult& result);
    /// Writes the timings, and ends the log.
    void finish(const RunResult& result, const SoloTimes& solo);
    /// Writes `error` to the log. A failure to write is ignored, so that it does not hide `error`.
    void recordFailure(const Error& error) noexcept;

private:
    void announceStart();

    const Job& job_;
    const OutputOptions& output_;
    const Links& links_;
    OutputPlan plan_;
    RunFiles files_;
    ProgressLine progress_;
};

}  // namespace lockstep::mdrun
