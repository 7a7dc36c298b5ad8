#include "app/compare/replay/trajectory_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "app/host/process_runner.hpp"
#include "app/report/progress.hpp"

namespace lockstep::compare {
namespace {

constexpr const char* kRemedy = "write frames more often";
/// A fit that ends further from its target than this share of the limit may have missed the factors.
constexpr double kDoubtfulShare = 0.4;

void listWorstAtoms(const AtomGaps& gaps, const StateGap& limit, const Snapshot& frame,
                    TrajectoryCheck& check) {
    constexpr std::size_t kListed = 10;
    const auto share = [&](int atom) {
        return std::max(gaps.positions[atom] / limit.positions.largest,
                        gaps.velocities[atom] / limit.velocities.largest);
    };
    std::vector<int> atoms(gaps.positions.size());
    std::iota(atoms.begin(), atoms.end(), 0);
    check.atomsOff =
        static_cast<int>(std::ranges::count_if(atoms, [&](int atom) { return share(atom) > 1; }));
    std::ranges::stable_sort(atoms, std::greater{}, share);
    atoms.resize(std::min(kListed, atoms.size()));
    for (const int atom : atoms) {
        check.worstAtoms.push_back(
            {atom, frame.box.toPoint(frame.positions[atom]), gaps.positions[atom], gaps.velocities[atom]});
    }
}

/// Whether the barostat has a step in the interval that can explain each change of the box.
bool explainsBox(const CouplingEvents& events, const Interval& interval) {
    constexpr double kRounding = 2e-6;
    Double3 unexplained = stretchBetween(interval.start.box, interval.end.box) - Double3{1, 1, 1};
    if (!events.firstOfChange.empty()) {
        for (const Double3& axes : events.axes) {
            unexplained -= axes * (dot(unexplained, axes) / dot(axes, axes));
        }
    }
    return interval.boxFollows && length(unexplained) < kRounding;
}

}  // namespace

const IntervalResult* TrajectoryCheck::firstOff() const {
    const auto found = std::ranges::find_if(intervals, &IntervalResult::isOff);
    return found == intervals.end() ? nullptr : &*found;
}

const IntervalResult* TrajectoryCheck::firstUnjudged() const {
    const auto found =
        std::ranges::find_if(intervals, [](const IntervalResult& one) { return !one.whyUnjudged.empty(); });
    return found == intervals.end() ? nullptr : &*found;
}

Verdict TrajectoryCheck::verdict() const {
    if (firstOff() != nullptr) {
        return Verdict::Fail;
    }
    return intervals.empty() || firstUnjudged() != nullptr ? Verdict::Unavailable : Verdict::Pass;
}

std::string TrajectoryCheck::reason() const {
    if (const IntervalResult* first = firstOff()) {
        const auto off = std::ranges::count_if(intervals, &IntervalResult::isOff);
        return fmt::format("{} of {} intervals {} from step {} to {}: {}", off, intervals.size(),
                           off == 1 ? "is off, that" : "are off, first that", first->from, first->to,
                           first->isBoxOff ? "the box changes as the input's barostat cannot change it"
                                           : fmt::format("it ends {:.3g} times the limit from its replay",
                                                         first->gap->shareOf(*first->limit)));
    }
    if (const IntervalResult* first = firstUnjudged()) {
        return fmt::format("steps {} to {} cannot be judged: {}", first->from, first->to, first->whyUnjudged);
    }
    return intervals.empty()
               ? "there is no interval to check"
               : fmt::format("each of {} interval(s) from step {} to {} ends where its replay does",
                             intervals.size(), intervals.front().from, intervals.back().to);
}

std::string whyUnfollowable(const System& system, std::int64_t from, std::int64_t to) {
    const Dynamics& dynamics = system.dynamics;
    if (dynamics.integrator == IntegratorKind::Langevin) {
        return "integrator = sd gives every atom random kicks that a trajectory does not record; make the "
               "input "
               "with integrator = md and tcoupl = v-rescale";
    }
    if (dynamics.intervals.barostat > 0 && dynamics.barostat.isotropy == Isotropy::None &&
        (dynamics.barostat.shears() || !system.box.isRectangular())) {
        return "the anisotropic barostat changes the angles of the box, and a replay follows only its edges; "
               "make the input with another pcoupltype";
    }
    // The time of a replay grows with both numbers.
    constexpr std::int64_t kMostSteps = 200;
    constexpr std::size_t kMostFactors = 64;
    if (to - from > kMostSteps) {
        return fmt::format("the frames are more than {} steps apart; {}", kMostSteps, kRemedy);
    }
    if (const std::size_t factors = CouplingEvents(dynamics, from, to).factors.size();
        factors > kMostFactors) {
        return fmt::format(
            "the couplings apply {} unknown factors between two frames, and at most {} are "
            "fitted; {}",
            factors, kMostFactors, kRemedy);
    }
    return "";
}

TrajectoryChecker::TrajectoryChecker(const Input& input, const RunRequest& request, const Communicator& alone)
    : input_(input), stepper_(input.system, request, alone), masses_(atomMasses(input.system)) {}

TrajectoryCheck TrajectoryChecker::checkFile(const std::filesystem::path& path, const IntervalCount& count,
                                             const OutputOptions& output) {
    TrajectoryCheck check;
    if (count.intervals == 0) {
        return check;
    }
    const Schedule span{
        .firstStep = count.firstStep, .reportsFrom = count.firstStep, .lastStep = count.lastStep};
    ProgressLine progress(fmt::format("checking {}: ", path.filename().string()), span, output);
    progress.update(span.workAt(count.firstStep));
    IntervalReader reader(path, input_);
    while (std::ssize(check.intervals) < count.intervals) {
        // Once a runner of child processes exists, a signal no longer ends this process by itself.
        if (ProcessRunner::wasInterrupted()) {
            throw Error(ExitCode::RunFailed, "interrupted, so there is no verdict");
        }
        const Interval interval = reader.next().value();
        add(interval, check);
        progress.update(span.workAt(interval.end.step));
    }
    return check;
}

void TrajectoryChecker::add(const Interval& interval, TrajectoryCheck& check) {
    IntervalResult result{.from = interval.start.step, .to = interval.end.step};
    result.whyUnjudged = whyUnfollowable(stepper_.system(), result.from, result.to);
    try {
        if (result.whyUnjudged.empty()) {
            judge(interval, result, check);
        }
    } catch (const Error& error) {
        if (error.code() != ExitCode::RunFailed) {
            throw;
        }
        result.whyUnjudged = fmt::format("the replay failed ({})", error.what());
    }
    check.intervals.push_back(std::move(result));
}

void TrajectoryChecker::judge(const Interval& interval, IntervalResult& result, TrajectoryCheck& check) {
    Replayer replayer(stepper_, masses_, interval);
    if (!explainsBox(replayer.events(), interval)) {
        result.isOff = result.isBoxOff = true;
        return;
    }
    CouplingFit fit = fitCouplings(replayer, interval.end, masses_);
    AtomGaps gaps(interval.end, fit.end, masses_);
    // An earlier interval's allowance may clear this one. To be called off, it needs its own.
    const auto known = allowances_.find(interval.steps());
    std::optional<Allowance> own;
    const auto measureOwn = [&] { own.emplace(stepper_, masses_, interval, replayer, fit); };
    if (known == allowances_.end()) {
        measureOwn();
    }
    if (gaps.overall.shareOf(own ? own->limit : known->second.limit) > kDoubtfulShare) {
        fit = refitCouplings(replayer, interval.end, masses_, fit);
        gaps = AtomGaps(interval.end, fit.end, masses_);
    }
    if (!own && gaps.overall.shareOf(known->second.limit) > 1) {
        measureOwn();
    }
    const Allowance& allowance = own ? *own : known->second;
    result.gap = gaps.overall;
    result.limit = allowance.limit;
    const Sensitivity& sensitivity = allowance.sensitivity;
    if (!sensitivity.seesStaleMessage()) {
        result.whyUnjudged = fmt::format(
            "the errors of a sound run would hide a stale message; {}, or take a liquid with PME", kRemedy);
    } else if (gaps.overall.shareOf(allowance.limit) > 1) {
        result.isOff = fitConverges(replayer, fit, allowance.limit);
        if (!result.isOff) {
            result.whyUnjudged = fmt::format("the couplings' factors cannot be found; {}", kRemedy);
        } else if (check.firstOff() == nullptr) {
            listWorstAtoms(gaps, allowance.limit, interval.end, check);
        }
    } else {
        // A frame that is off may hold anything, so only an interval that is sound sets a standard.
        allowances_.try_emplace(interval.steps(), allowance);
        if (!check.sensitivity || sensitivity.onAllAtoms > check.sensitivity->onAllAtoms) {
            check.sensitivity = sensitivity;
        }
    }
}

/// In a long interval the response to the factors is not linear, and the fit may miss them. This tries it on
/// a replay with known factors, of the size that `fit` found.
bool TrajectoryChecker::fitConverges(Replayer& replayer, const CouplingFit& fit,
                                     const StateGap& limit) const {
    if (fit.factors.empty()) {
        return true;
    }
    CouplingFactors known = fit.factors;
    for (std::size_t index = 0; index < known.size(); ++index) {
        known[index] += (index % 2 == 0 ? 1 : -1) * replayer.events().factors[index].usualSize();
    }
    const Snapshot target = replayer.replay(known);
    const auto isGood = [&](const CouplingFit& found) {
        return AtomGaps(target, found.end, masses_).overall.shareOf(limit) < kDoubtfulShare;
    };
    const CouplingFit first = fitCouplings(replayer, target, masses_);
    return isGood(first) || isGood(refitCouplings(replayer, target, masses_, first));
}

}  // namespace lockstep::compare
