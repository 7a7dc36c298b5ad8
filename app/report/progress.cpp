#include "app/report/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace lockstep {

ProgressLine::ProgressLine(std::string label, const Schedule& schedule, const OutputOptions& options)
    : label_(std::move(label)),
      schedule_(schedule),
      quiet_(options.quiet && !options.verbose),
      onTerminal_(isatty(STDERR_FILENO) != 0),
      period_(onTerminal_ || options.verbose ? 0.5 : 10) {}

void ProgressLine::update(const StepWork& work) {
    const Clock::time_point now = Clock::now();
    const std::int64_t done = work.step - schedule_.reportsFrom;
    if (done == 0) {
        // The first step loads kernels and sizes lists, so the estimate starts after it.
        start_ = lastShown_ = now;
    }
    if (quiet_ || done == 0 || (now - lastShown_ < period_ && !work.last)) {
        return;
    }
    lastShown_ = now;
    std::string line = fmt::format("{}step {}", label_, work.step);
    if (schedule_.lastStep) {
        const double perStep =
            std::chrono::duration<double>(now - start_).count() / static_cast<double>(done);
        const auto left =
            static_cast<std::int64_t>(perStep * static_cast<double>(*schedule_.lastStep - work.step));
        line += fmt::format(" of {}, {}:{:02}:{:02} left", *schedule_.lastStep, left / 3600, left / 60 % 60,
                            left % 60);
    }
    fmt::print(stderr, "{}{}", line, onTerminal_ && !work.last ? "  \r" : "\n");
}

}  // namespace lockstep
