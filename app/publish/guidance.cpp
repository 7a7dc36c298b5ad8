#include "app/publish/guidance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/publish/wording.hpp"
#include "app/tune/advice.hpp"

namespace lockstep::publish {
namespace {

using tune::Entry;
using tune::Layout;
using tune::Program;

Safety safetyOf(const Results& results, const std::string& release) {
    const auto any = [&](const auto& holds) { return std::ranges::any_of(results.checks, holds); };
    const auto failsFor = [&](const std::string& name) {
        return any([&](const Check& check) {
            return check.verdict == Verdict::Fail && check.subject.release == name;
        });
    };
    if (failsFor("")) {
        return {release, Verdict::Fail, "A test of this machine's communication gave wrong results."};
    }
    if (failsFor(release)) {
        return {release, Verdict::Fail, "This GROMACS gave wrong results or crashed in a test."};
    }
    std::set<int> sizes;
    bool onOneGpu = true;
    for (const Check& check : results.checks) {
        if (check.subject.name == kGromacsCheck && check.subject.release == release &&
            check.verdict == Verdict::Pass && check.onGpus) {
            sizes.insert(check.subject.atoms);
            onOneGpu = onOneGpu && check.onOneGpu;
        }
    }
    if (!sizes.empty()) {
        const std::string least = sizes.size() > 1 ? withCommas(*sizes.begin()) + " to " : "";
        return {release, Verdict::Pass,
                fmt::format(
                    "Its staged and direct runs matched an independent calculation, with {}{} atoms.{}",
                    least, withCommas(*sizes.rbegin()),
                    onOneGpu ? " The ranks shared one GPU, so the links between GPUs were not tested." : "")};
    }
    const bool machinePassed = any([](const Check& check) {
        return check.subject.name.starts_with("compare") && check.verdict == Verdict::Pass && check.onGpus &&
               check.subject.release.empty();
    });
    return {release, Verdict::Unavailable,
            machinePassed ? "This machine's communication passed a test, but this GROMACS's own direct path "
                            "was not checked."
                          : "No test of direct communication gave a verdict on GPUs."};
}

/// The gain in the fastest layout that ran both ways, on the number of GPUs that is nearest to `advisedGpus`.
std::optional<Gain> gainIn(const tune::Ranking& ranking, Program program, int advisedGpus) {
    std::optional<Gain> gain;
    int distance = std::numeric_limits<int>::max();
    for (const Entry& entry : ranking) {
        Layout layout = entry.layout;
        layout.transport = TransportKind::Staged;
        const Entry* staged = entryOf(ranking, layout);
        if (entry.layout.transport == TransportKind::Direct && layout.gpus > 0 &&
            std::abs(layout.gpus - advisedGpus) < distance && entry.isRanked() && !entry.fellBackToStaged &&
            staged != nullptr && staged->isRanked()) {
            distance = std::abs(layout.gpus - advisedGpus);
            gain = {isTie(entry, entry.speed, *staged, staged->speed) ? 1 : entry.speed / staged->speed,
                    layout.ranks, true, layout.gpus == 1, program == Program::Gromacs};
        }
    }
    return gain;
}

/// The entries that a job script can be written for, and that the verdict allows.
tune::Ranking advisable(const tune::Record& record, const tune::Assessment& assessment, Program timed,
                        bool allowsDirect) {
    tune::Ranking entries = eligible(record, assessment, Program::Gromacs, timed);
    for (Entry& entry : entries) {
        entry.layout = timed == Program::Gromacs ? entry.layout : asGromacsRuns(entry.layout);
    }
    // The scripts start MPS only on their first node.
    std::erase_if(entries, [&](const Entry& entry) {
        return (entry.layout.isDirect() && !allowsDirect) ||
               (entry.layout.nodes > 1 && entry.layout.wantsMps());
    });
    const auto keepIfAny = [&](const auto& holds) {
        if (std::ranges::any_of(entries, holds, &Entry::layout)) {
            std::erase_if(entries, [&](const Entry& entry) { return !holds(entry.layout); });
        }
    };
    const tune::Allocation& allocation = record.setup.allocation;
    keepIfAny([](const Layout& layout) { return layout.gpus > 0; });
    // A job with more than its GPUs' share of the cores would keep others from the remaining GPUs.
    keepIfAny([&](const Layout& layout) {
        return layout.cores * allocation.gpus.size() <= layout.gpus * allocation.cores.size();
    });
    return entries;
}

int unitsOf(const Layout& layout) {
    return layout.gpus > 0 ? layout.gpus : layout.cores;
}

Case caseOf(const Sweep& sweep, bool allowsDirect, double leastEfficiency) {
    Case result{&sweep};
    const Program timed = result.isTimed() ? Program::Gromacs : Program::Lockstep;
    const tune::Assessment assessment = assess(sweep.record);
    const tune::Ranking entries = advisable(sweep.record, assessment, timed, allowsDirect);
    std::set<int> counts;
    for (const Entry& entry : entries) {
        if (entry.layout.copies == 1) {
            counts.insert(unitsOf(entry.layout));
        }
    }
    if (counts.empty()) {
        return result;
    }
    const auto optionOf = [&](const Entry& entry) {
        const Entry& first = result.options.empty() ? entry : result.options.front().entry;
        return Option{entry, speedPerUnitOf(entry) / speedPerUnitOf(first)};
    };
    tune::Ranking efficient;
    for (const int units : counts) {
        const Option option = optionOf(*choose(entries, [&](const Entry& entry) {
            return entry.layout.copies == 1 && unitsOf(entry.layout) == units ? entry.speed : 0;
        }));
        result.options.push_back(option);
        if (option.efficiency >= leastEfficiency) {
            efficient.push_back(option.entry);
        }
    }
    const Entry& advised = *choose(efficient, [](const Entry& entry) { return entry.speed; });
    result.advised = std::distance(counts.begin(), counts.find(unitsOf(advised.layout)));
    result.gain = gainIn(assessment.of(timed), timed, advised.layout.gpus);
    const Entry& cheapest = *choose(entries, speedPerUnitOf);
    if (!isTie(cheapest, speedPerUnitOf(cheapest), advised, speedPerUnitOf(advised))) {
        result.manyRuns = optionOf(cheapest);
    }
    return result;
}

void concludeOnSafety(const Results& results, Guidance& guidance) {
    const auto releasesWith = [&](Verdict verdict) {
        std::vector<std::string> names;
        for (const Safety& safety : guidance.releases) {
            if (safety.verdict == verdict) {
                names.push_back(safety.release);
            }
        }
        return names;
    };
    const auto which = [&](const std::vector<std::string>& names) {
        return names.size() == guidance.releases.size() ? "" : " in GROMACS " + listed(names);
    };
    const std::vector<std::string> failed = releasesWith(Verdict::Fail), passed = releasesWith(Verdict::Pass);
    const bool onSeveralGpus = std::ranges::any_of(results.checks, [](const Check& check) {
        return check.subject.name == kGromacsCheck && check.verdict == Verdict::Pass && check.onGpus &&
               !check.onOneGpu;
    });
    if (!failed.empty()) {
        guidance.verdict = Verdict::Fail;
        guidance.headline = "Keep direct GPU communication off" + which(failed);
    } else if (!passed.empty()) {
        guidance.verdict = passed.size() == guidance.releases.size() ? Verdict::Pass : Verdict::Unavailable;
        guidance.headline = fmt::format("Direct GPU communication passed its checks{}{}", which(passed),
                                        onSeveralGpus ? "" : ", on one GPU");
    } else {
        guidance.headline = "Direct GPU communication has not been checked in GROMACS here";
    }
}

}  // namespace

double speedPerUnitOf(const Entry& entry) {
    return entry.speed * entry.layout.copies / unitsOf(entry.layout);
}

Guidance guidanceOf(const Results& results, double leastEfficiency) {
    Guidance guidance{leastEfficiency};
    for (const std::string& release :
         results.releases.empty() ? std::set<std::string>{""} : results.releases) {
        guidance.releases.push_back(safetyOf(results, release));
    }
    concludeOnSafety(results, guidance);
    for (const Sweep& sweep : results.sweeps) {
        guidance.cases.push_back(
            caseOf(sweep, safetyOf(results, sweep.release).verdict != Verdict::Fail, leastEfficiency));
    }
    for (Safety& safety : guidance.releases) {
        safety.hasKnownFaults = std::ranges::any_of(guidance.cases, [&](const Case& one) {
            return one.sweep->release == safety.release && !one.options.empty() &&
                   !warningsFor(one.setup().gromacs, one.options[one.advised].entry.layout).empty();
        });
        safety.reason +=
            safety.hasKnownFaults
                ? " This release has known faults in an advised layout; see the warning beside its script."
                : "";
    }
    std::ranges::stable_sort(guidance.cases, {}, [](const Case& one) {
        return std::pair(one.setup().input.atoms, one.sweep->release);
    });
    return guidance;
}

}  // namespace lockstep::publish
