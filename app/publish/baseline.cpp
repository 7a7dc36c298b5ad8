#include "app/publish/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/publish/wording.hpp"
#include "app/tune/ranking.hpp"

namespace lockstep::publish {
namespace {

using Kind = Change::Kind;

std::string labelOf(const Subject& subject) {
    return fmt::format("{}{}{}", subject.name, subject.release.empty() ? "" : ", release " + subject.release,
                       subject.atoms > 0 ? fmt::format(", {} atoms", withCommas(subject.atoms)) : "");
}

/// The subject that stands for one of the baseline's in the new results.
Subject successorOf(Subject subject, const Results& baseline, const Results& now) {
    const auto usesMpi = [](const std::string& release) {
        return release.find("gmx_mpi") != std::string::npos;
    };
    const std::string old = subject.release;
    if (!old.empty() && !now.releases.contains(old)) {
        for (const std::string& release : now.releases) {
            if (!baseline.releases.contains(release) && usesMpi(release) == usesMpi(old)) {
                subject.release = release;
            }
        }
    }
    return subject;
}

void compareSoftware(const Results& baseline, const Results& now, Changes& result) {
    for (const auto& [name, member] :
         {std::pair{"GPU", &Results::gpus}, std::pair{"Driver", &Results::drivers},
          std::pair{"MPI", &Results::mpis}, std::pair{"GROMACS", &Results::releases}}) {
        const auto text = [](const std::set<std::string>& values) {
            return values.empty() ? "none recorded" : listed({values.begin(), values.end()});
        };
        if (baseline.*member != now.*member) {
            result.changes.push_back(
                {Kind::Software,
                 fmt::format("{}: {}, now {}", name, text(baseline.*member), text(now.*member))});
        }
    }
}

void compareChecks(const Results& baseline, const Results& now, Changes& result) {
    std::set<Subject> seen;
    for (const Check& before : baseline.checks) {
        const Subject subject = *seen.insert(successorOf(before.subject, baseline, now)).first;
        const auto after = std::ranges::find(now.checks, subject, &Check::subject);
        const bool ran = after != now.checks.end();
        const bool leftTheGpus = ran && before.onGpus && !after->onGpus;
        result.comparedChecks += ran ? 1 : 0;
        const std::string text =
            fmt::format("{}: {}, now {}{}", labelOf(subject), nameOf(before.verdict),
                        ran ? nameOf(after->verdict) : "not run", leftTheGpus ? " without a GPU" : "");
        if (before.verdict == Verdict::Pass && (!ran || after->verdict != Verdict::Pass || leftTheGpus)) {
            result.changes.push_back({Kind::LostPass, text});
        } else if (ran && after->verdict != before.verdict) {
            result.changes.push_back({after->verdict == Verdict::Fail ? Kind::Broken : Kind::Verdict, text});
        }
    }
    for (const Check& check : now.checks) {
        if (check.verdict == Verdict::Fail && !seen.contains(check.subject)) {
            result.changes.push_back({Kind::Broken, labelOf(check.subject) + ": not run, now FAIL"});
        }
    }
}

/// The range of the repeats, as a fraction of their median. A single run shows none, so it is given twice the
/// least.
double noiseOf(const std::vector<double>& speeds, double leastNoise) {
    const auto [least, most] = std::ranges::minmax(speeds);
    return speeds.size() < 2 ? 2 * leastNoise : std::max(leastNoise, (most - least) / tune::median(speeds));
}

void compareTimings(const Results& baseline, const Results& now, double leastNoise, Changes& result) {
    for (const Timing& before : baseline.timings) {
        if (!before.isLeading || before.speeds.empty()) {
            continue;
        }
        const Subject subject = successorOf(before.subject, baseline, now);
        const auto after = std::ranges::find(now.timings, subject, &Timing::subject);
        const double old = tune::median(before.speeds);
        const std::string opening = fmt::format("{}: {} ns/day, now", labelOf(subject), threeDigits(old));
        if (after == now.timings.end()) {
            result.changes.push_back({Kind::NotMeasured, opening + " not timed"});
            continue;
        }
        ++result.comparedTimings;
        if (after->speeds.empty()) {
            result.changes.push_back({Kind::Broken, opening + " no result"});
            continue;
        }
        const double speed = tune::median(after->speeds);
        const double noise = (noiseOf(before.speeds, leastNoise) + noiseOf(after->speeds, leastNoise)) / 2;
        if (const double change = speed / old - 1; std::abs(change) > noise) {
            result.changes.push_back({change < 0 ? Kind::Slower : Kind::Faster,
                                      fmt::format("{} {} ({:+.0f}%, noise {:.0f}%)", opening,
                                                  threeDigits(speed), 100 * change, 100 * noise)});
        }
    }
}

}  // namespace

const char* nameOf(Kind kind) {
    return std::array{
        "software", "verdict", "faster", "not measured", "slower", "broken", "lost pass"}[static_cast<int>(
        kind)];
}

Verdict Changes::verdict() const {
    if (std::ranges::any_of(changes, &Change::isRegression)) {
        return Verdict::Fail;
    }
    return comparedChecks + comparedTimings > 0 ? Verdict::Pass : Verdict::Unavailable;
}

Changes changesSince(const Results& baseline, const Results& now, double leastNoise) {
    Changes result;
    compareSoftware(baseline, now, result);
    compareChecks(baseline, now, result);
    compareTimings(baseline, now, leastNoise, result);
    std::ranges::stable_sort(result.changes, {}, &Change::kind);
    return result;
}

}  // namespace lockstep::publish
