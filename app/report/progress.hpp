#pragma once

#include <chrono>
#include <string>

#include "app/cli/options.hpp"
#include "app/step/schedule.hpp"

namespace lockstep {

/// The step and the time left, on standard error: one line rewritten in place on a terminal, else a line now
/// and then.
class ProgressLine {
public:
    ProgressLine(std::string label, const Schedule& schedule, const OutputOptions& options);

    void update(const StepWork& work);

private:
    using Clock = std::chrono::steady_clock;

    std::string label_;
    const Schedule& schedule_;
    bool quiet_, onTerminal_;
    std::chrono::duration<double> period_;
    Clock::time_point start_, lastShown_;
};

}  // namespace lockstep
