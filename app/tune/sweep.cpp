#include "app/tune/sweep.hpp"

#include <cmath>

#include "app/tune/ranking.hpp"

namespace lockstep::tune {
namespace {

// Shares of the budget. Repeats get the rest.
constexpr double kExploringShare = 0.48;
constexpr double kChecksShare = 0.3;

// These guesses only set the lengths of runs and their time limits; no report shows them.
constexpr double kCoreSecondsPerAtom = 1.3e-6;
/// Each task's share of a step on the CPU, in the order of `Task`.
constexpr std::array kCpuShares{0.68, 0.2, 0.04, 0.08};
constexpr double kGpuSecondsPerAtom = 2e-9;
constexpr double kGromacsSlowdown = 2;
constexpr double kPilotSeconds = 0.1;
/// Independent runs start some tenths of a second apart, and must overlap for all of their timed halves.
constexpr double kLeastSecondsForConcurrentRuns = 1.2;

double guessStepSeconds(const InputSummary& input, const Layout& layout) {
    double seconds = layout.gpus > 0 ? kGpuSecondsPerAtom : 0;
    for (const Task task : kTasks) {
        const double share = kCpuShares[static_cast<int>(task)];
        seconds +=
            sideOf(layout.placement, task) == Side::Host ? share * kCoreSecondsPerAtom / layout.cores : 0;
    }
    return seconds * input.atoms * layout.copies;
}

/// A layout's time to start and time per step: the guesses above, corrected by the pilot run.
struct Estimate {
    double startSeconds = 2, stepSeconds = 0;

    Estimate(const Record& record, const Layout& layout)
        : stepSeconds(guessStepSeconds(record.setup.input, layout)) {
        if (record.trials.empty() || record.trials.front().outcome != Outcome::Ran) {
            return;
        }
        const Trial& pilot = record.trials.front();
        const double measured = record.msPerStep(pilot.speed) / 1e3;
        const double guessed = guessStepSeconds(record.setup.input, pilot.layout);
        // The pilot may have started cold, so the quickest start counts.
        startSeconds = HUGE_VAL;
        for (const Trial& trial : record.trials) {
            if (trial.outcome == Outcome::Ran && trial.program == pilot.program) {
                const double stepping =
                    record.msPerStep(trial.speed) * static_cast<double>(trial.steps) / 1e3;
                startSeconds = std::clamp(trial.seconds - stepping, 0.0, startSeconds);
            }
        }
        // A pilot on a GPU says nothing about CPU speed, so it shifts the guess instead of scaling it.
        stepSeconds = pilot.layout.gpus > 0
                          ? std::max(stepSeconds + (measured - guessed) * layout.copies, measured)
                          : stepSeconds * measured / guessed;
    }
};

/// Rounds so that each half of a run is a whole number of search intervals, unless that would make the run
/// more than four times as long.
std::int64_t roundedSteps(double steps, int searchInterval) {
    const int unit = 2 * (4 * steps < 2 * searchInterval ? 5 : searchInterval);
    return std::max<std::int64_t>(1, std::llround(steps / unit)) * unit;
}

class Sweep {
public:
    Sweep(const SearchSpace& space, Record& record, const SweepCallbacks& callbacks)
        : space_(space), record_(record), callbacks_(callbacks) {}

    void pilot() {
        const Layout layout = oneRank(space_, record_.setup.allocation, space_.defaultPlacement);
        const double steps = std::min(kPilotSeconds / Estimate(record_, layout).stepSeconds, 2000.0);
        const std::int64_t rounded = roundedSteps(steps, space_.searchInterval);
        run(Trial{.program = record_.setup.leader(),
                  .layout = layout,
                  .steps = std::min(rounded, space_.steps.value_or(rounded)),
                  .pilot = true});
    }

    /// Tries new layouts for that long, and returns whether any ran.
    bool explore(double seconds) {
        const double reserve = callbacks_.secondsLeft() - seconds;
        const std::size_t before = record_.trials.size();
        while (run(nextNew(reserve))) {
        }
        return record_.trials.size() > before;
    }

    void repeat() {
        while (run(nextRepeat())) {
        }
    }

private:
    bool run(const std::optional<Trial>& planned) {
        const std::optional<Trial> trial = planned ? callbacks_.run(*planned) : std::nullopt;
        if (trial) {
            record_.trials.push_back(*trial);
        }
        return trial.has_value();
    }

    /// The first of `layouts` that has not run and that leaves `reserve` seconds of the budget. GROMACS runs
    /// each layout right after Lockstep, and may use the reserve for that.
    [[nodiscard]] std::optional<Trial> firstNew(const std::vector<Layout>& layouts, double reserve) const {
        const Setup& setup = record_.setup;
        for (const Layout& layout : layouts) {
            const bool lockstepIsNext = setup.leader() == Program::Lockstep &&
                                        record_.firstTrial(Program::Lockstep, layout) == nullptr;
            const bool gromacsIsNext = setup.gromacs.isTimed() &&
                                       whyGromacsCannot(layout, setup.gromacs.build).empty() &&
                                       record_.firstTrial(Program::Gromacs, asGromacsRuns(layout)) == nullptr;
            if (!(lockstepIsNext || gromacsIsNext) || !whyPruned(space_, setup.allocation, layout).empty()) {
                continue;
            }
            const Program program = lockstepIsNext ? Program::Lockstep : Program::Gromacs;
            const Trial& last = record_.trials.back();
            const bool completesPair =
                !lockstepIsNext && last.program == Program::Lockstep && last.layout == layout;
            Trial trial = planTrial(space_, record_, program, asRunBy(program, layout));
            if (trial.seconds <= callbacks_.secondsLeft() - (completesPair ? 0 : reserve)) {
                return trial;
            }
        }
        return std::nullopt;
    }

    /// The essential layouts come first, then GROMACS's own settings, and then the rest.
    [[nodiscard]] std::optional<Trial> nextNew(double reserve) const {
        if (std::optional<Trial> trial = firstNew(essentialLayouts(space_, record_), reserve)) {
            return trial;
        }
        for (const Layout& layout : gromacsVariants(space_, record_)) {
            Trial trial = planTrial(space_, record_, Program::Gromacs, layout);
            if (record_.firstTrial(Program::Gromacs, layout) == nullptr &&
                trial.seconds <= callbacks_.secondsLeft() - reserve) {
                return trial;
            }
        }
        return firstNew(candidateLayouts(space_, record_), reserve);
    }

    /// The next repeat: of the layouts with the fewest runs, the one closest to the best speed or throughput.
    [[nodiscard]] std::optional<Trial> nextRepeat() const {
        std::optional<Trial> next;
        std::pair<std::ptrdiff_t, double> least{space_.repeats, -HUGE_VAL};
        for (const Program program : {Program::Gromacs, Program::Lockstep}) {
            Ranking ranking = rank(record_, program);
            std::erase_if(ranking, [](const Entry& entry) { return !entry.isRanked(); });
            for (const Entry& entry : ranking) {
                const std::ptrdiff_t runs = std::ranges::count_if(record_.trials, [&](const Trial& trial) {
                    return !trial.pilot && trial.program == program && trial.layout == entry.layout;
                });
                const double bestPerUnit =
                    std::ranges::max(ranking, {}, &Entry::speedPerUnit).speedPerUnit.value_or(1);
                const std::pair turn{runs, -std::max(entry.speed / ranking.front().speed,
                                                     entry.speedPerUnit.value_or(0) / bestPerUnit)};
                const Trial trial = planTrial(space_, record_, program, entry.layout);
                if (turn < least && trial.seconds <= callbacks_.secondsLeft()) {
                    next = trial;
                    least = turn;
                }
            }
        }
        return next;
    }

    const SearchSpace& space_;
    Record& record_;
    const SweepCallbacks& callbacks_;
};

}  // namespace

Trial planTrial(const SearchSpace& space, const Record& record, Program program, const Layout& layout) {
    const Setup& setup = record.setup;
    const bool isGromacsOnGpus = program == Program::Gromacs && layout.gpus > 0;
    const int interval = !isGromacsOnGpus
                             ? space.searchInterval
                             : (layout.nstlist > 0 ? layout.nstlist : std::max(setup.gromacs.nstlist, 100));
    Trial trial{.program = program, .layout = layout};
    if (const Trial* earlier = record.firstTrial(program, layout); earlier != nullptr) {
        trial.steps = earlier->steps;
        trial.seconds = earlier->seconds;
        if (isGromacsOnGpus && setup.allocation.metersEnergy && !space.steps && earlier->speed > 0) {
            // A repeat of GROMACS lasts long enough for its power to be measured.
            const double stepSeconds = record.msPerStep(earlier->speed) / 1e3;
            trial.steps =
                std::max(trial.steps, roundedSteps(1.25 * kLeastSecondsToMeter / stepSeconds, interval));
            trial.seconds += static_cast<double>(trial.steps - earlier->steps) * stepSeconds;
        }
        return trial;
    }
    // The steps depend on the placement alone, so that hashes can be compared with one rank's.
    const double slowdown = program != setup.leader() && layout.gpus > 0 ? kGromacsSlowdown : 1;
    const double seconds = std::max(setup.seconds, layout.copies > 1 ? kLeastSecondsForConcurrentRuns : 0);
    const double steps =
        seconds / slowdown / Estimate(record, oneRank(space, setup.allocation, layout.placement)).stepSeconds;
    trial.steps = space.steps.value_or(roundedSteps(steps, interval));

    const Estimate estimate(record, layout);
    const double messages = layout.ranks > 1 ? 1.5 : 1;
    trial.seconds =
        estimate.startSeconds + static_cast<double>(trial.steps) * estimate.stepSeconds * slowdown * messages;
    return trial;
}

void sweep(const SearchSpace& space, Record& record, const SweepCallbacks& callbacks) {
    Sweep work(space, record, callbacks);
    if (record.trials.empty()) {
        work.pilot();
    }
    if (record.trials.empty()) {
        return;
    }
    const double budget = callbacks.secondsLeft();
    work.explore(kExploringShare * budget);
    callbacks.runChecks(std::min(kChecksShare * budget, callbacks.secondsLeft()));
    do {
        work.repeat();
    } while (work.explore(callbacks.secondsLeft() / space.repeats) || work.explore(callbacks.secondsLeft()));
    callbacks.runChecks(callbacks.secondsLeft());
}

}  // namespace lockstep::tune
