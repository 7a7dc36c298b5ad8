#include "app/tune/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include "app/gromacs/known_faults.hpp"

namespace lockstep::tune {
namespace {

using Figure = std::function<double(const Entry&)>;

void recommend(const Record& record, Program program, Assessment& result) {
    const Program timed = eligible(record, result, program, program).empty() ? Program::Lockstep : program;
    const Ranking entries = eligible(record, result, program, timed);
    const auto add = [&](Goal goal, const Figure& figure) {
        const Entry* entry = choose(entries, figure);
        if (entry == nullptr) {
            return;
        }
        auto same = std::ranges::find_if(result.advice, [&](const Recommendation& other) {
            return other.program == program && other.entry.layout == entry->layout;
        });
        if (same == result.advice.end()) {
            // GROMACS's lines use NVSHMEM only where GROMACS itself was timed with it.
            const Layout layout = program == timed ? entry->layout : asGromacsRuns(entry->layout);
            same = result.advice.insert(
                same, {{}, program, timed, *entry, jobLines(record.setup, program, layout)});
            if (program == Program::Gromacs) {
                same->warnings = warningsFor(record.setup.gromacs, layout);
            }
        }
        same->goals.push_back(goal);
    };
    add({Goal::Kind::Speed}, [](const Entry& entry) { return entry.layout.copies == 1 ? entry.speed : 0; });
    add({Goal::Kind::Throughput},
        [&](const Entry& entry) { return throughputOf(entry, record.setup.allocation); });
    std::set<int> gpuCounts;
    for (const Entry& entry : entries) {
        gpuCounts.insert(std::max(1, entry.layout.gpus));
    }
    for (const int gpus : gpuCounts.size() > 1 ? gpuCounts : std::set<int>{}) {
        add({Goal::Kind::SpeedOnGpus, gpus}, [&](const Entry& entry) {
            return entry.layout.gpus == gpus && entry.layout.copies == 1 ? entry.speed : 0;
        });
    }
}

/// The speed of `a` relative to that of `b`, in words.
std::string relativeSpeed(const Entry& a, const Entry& b) {
    return isTie(a, a.speed, b, b.speed) ? "about as fast"
                                         : fmt::format("{:.2f} times as fast", a.speed / b.speed);
}

std::string headlineFor(const Recommendation& fastest, const Ranking& ranking) {
    const Layout& layout = fastest.entry.layout;
    const std::string ranks = layout.ranks == 1 ? "one rank" : counted(layout.ranks, "rank");
    if (layout.gpus == 0) {
        return fmt::format("Use {} on {}", ranks, counted(layout.cores, "core"));
    }
    if (layout.gpus > 1) {
        return fmt::format("Use {} GPUs for speed", layout.gpus);
    }
    const bool triedMore = std::ranges::any_of(
        ranking, [](const Entry& entry) { return entry.isRanked() && entry.layout.gpus > 1; });
    return triedMore ? "Use one GPU: more are no faster" : "Use one GPU, with " + ranks;
}

/// Compares the best other transport with `staged`, in the fastest layout that ran with both.
void concludeOnTransports(const Ranking& ranking, Program program, std::vector<std::string>& conclusions) {
    for (const Entry& entry : ranking) {
        Layout layout = entry.layout;
        layout.transport = TransportKind::Staged;
        const Entry* staged = entryOf(ranking, layout);
        if (entry.isRanked() && staged != nullptr && staged != &entry && staged->isRanked()) {
            const std::string description = describe(layout, "");
            conclusions.push_back(
                entry.fellBackToStaged
                    ? fmt::format(
                          "GROMACS staged its messages even when asked not to, on {}; its log says why.",
                          description)
                    : fmt::format("In {}, {} is {} as staged, on {}.", nameOf(program),
                                  entry.layout.commName(), relativeSpeed(entry, *staged), description));
            return;
        }
    }
}

/// scripts/slurm/survey looks for the sentence's opening.
std::string sentenceOnChecks(const std::vector<std::string>& described) {
    return fmt::format("tune has no verdict from these checks: {}.", fmt::join(described, ", "));
}

/// Names the checks that the verdict does not rest on.
void concludeOnChecks(const Record& record, Assessment& result) {
    std::vector<std::string> described;
    for (const CheckKind kind : checksOf(record.setup)) {
        const CheckResult* check = record.check(kind);
        if (check == nullptr || check->verdict.value_or(Verdict::Unavailable) == Verdict::Unavailable) {
            result.checksWithoutVerdict.emplace_back(nameOf(kind));
            described.push_back(
                fmt::format("{} ({})", nameOf(kind), check == nullptr ? "skipped" : verdictText(*check)));
        }
    }
    if (!described.empty()) {
        result.conclusions.push_back(sentenceOnChecks(described));
    }
}

void concludeOnInput(const InputSummary& input, Assessment& result) {
    if (!input.unsupported.empty()) {
        result.conclusions.push_back(fmt::format("Only GROMACS was timed, because Lockstep lacks: {}.",
                                                 fmt::join(input.unsupported, "; ")));
    }
    if (!input.leftOutFeatures.empty()) {
        result.conclusions.push_back(
            fmt::format("Lockstep's runs left out: {}.", fmt::join(input.leftOutFeatures, "; ")));
    }
}

void conclude(Assessment& result) {
    for (const Recommendation& advice : result.advice) {
        const Entry& entry = advice.entry;
        const bool wasTimed = advice.program == advice.timed;
        if (wasTimed && advice.goals.front().kind == Goal::Kind::Speed && result.headline.empty()) {
            result.headline = headlineFor(advice, result.of(advice.timed));
        }
        if (wasTimed && advice.goals.front().kind == Goal::Kind::Throughput && entry.efficiency) {
            result.conclusions.push_back(fmt::format("For many {} runs, use {}: {:.0f}% efficiency.",
                                                     nameOf(advice.program), describe(entry.layout),
                                                     100 * *entry.efficiency));
        }
    }
    for (const Program program : {Program::Gromacs, Program::Lockstep}) {
        concludeOnTransports(result.of(program), program, result.conclusions);
        const auto lost = std::ranges::count_if(result.of(program), [](const Entry& entry) {
            return entry.status == Status::Failed || entry.status == Status::Hung;
        });
        if (lost > 0) {
            result.conclusions.push_back(fmt::format("{} failed or hung in {}; its ranking gives the causes.",
                                                     nameOf(program),
                                                     counted(static_cast<int>(lost), "layout")));
        }
    }
}

/// -1, 0 or 1, as `a` is slower than `b`, ties, or is faster.
int orderOf(const Entry& a, const Entry& b) {
    return isTie(a, a.speed, b, b.speed) ? 0 : (a.speed > b.speed ? 1 : -1);
}

/// Names the layouts that are recommended for speed, so that the report has one winner for each program.
std::vector<std::string> compareWinners(const std::vector<Recommendation>& advice) {
    std::map<Program, Layout> winners;
    for (const Recommendation& one : advice) {
        if (one.program == one.timed && one.goals.front().kind == Goal::Kind::Speed) {
            winners[one.program] = one.entry.layout;
        }
    }
    if (winners.size() < 2) {
        return {};
    }
    const Layout& ours = winners[Program::Lockstep];
    const Layout& theirs = winners[Program::Gromacs];
    return {asGromacsRuns(ours) == theirs
                ? fmt::format("Both choose {}.", describe(ours))
                : fmt::format("Lockstep chooses {}, and GROMACS {}.", describe(ours), describe(theirs))};
}

Agreement compareRankings(const Assessment& result) {
    constexpr std::size_t kMostShown = 4;
    const Ranking& lockstep = result.lockstep;
    Ranking gromacs = result.gromacs;
    // In the order of the trials, so the simplest come first.
    std::ranges::sort(gromacs, {}, &Entry::sample);
    // Several of Lockstep's layouts can map to one of GROMACS's, which is compared with the fastest of them.
    Ranking theirs, ours;
    for (const Entry& entry : gromacs) {
        const Entry* counterpart = choose(lockstep, [&](const Entry& own) {
            return own.isRanked() && asGromacsRuns(own.layout) == entry.layout ? own.speed : 0;
        });
        if (entry.isRanked() && counterpart != nullptr) {
            theirs.push_back(entry);
            ours.push_back(*counterpart);
        }
    }
    if (theirs.size() < 2) {
        return {};
    }
    Agreement agreement{.remarks = compareWinners(result.advice)};
    // Each layout gets at most one remark, about the first pair that the two programs order differently.
    std::multimap<double, std::string, std::greater<>> differences;
    for (std::size_t b = 1; b < theirs.size(); ++b) {
        bool isReported = false;
        for (std::size_t a = 0; a < b; ++a) {
            const int ourOrder = orderOf(ours[a], ours[b]);
            const int theirOrder = orderOf(theirs[a], theirs[b]);
            ++agreement.pairs;
            agreement.agreed += ourOrder == theirOrder;
            agreement.reversed += ourOrder * theirOrder < 0;
            if (ourOrder != theirOrder && !std::exchange(isReported, true)) {
                differences.emplace(
                    std::abs(std::log(ours[b].speed / ours[a].speed * theirs[a].speed / theirs[b].speed)),
                    fmt::format("[{}] is {} as [{}] in Lockstep, but {} in GROMACS.",
                                describe(ours[b].layout), relativeSpeed(ours[b], ours[a]),
                                describe(ours[a].layout), relativeSpeed(theirs[b], theirs[a])));
            }
        }
    }
    agreement.remarks.push_back(fmt::format(
        "Of {} of layouts, the programs order {} alike and {} in reverse; in {}, only one program has a tie.",
        counted(agreement.pairs, "pair"), agreement.agreed, agreement.reversed,
        agreement.pairs - agreement.agreed - agreement.reversed));
    for (const auto& [size, remark] : differences) {
        if (agreement.remarks.size() < 2 + kMostShown) {
            agreement.remarks.push_back(remark);
        }
    }
    return agreement;
}

std::vector<std::string> caveatsFor(const Record& record, const Assessment& result) {
    const Allocation& allocation = record.setup.allocation;
    const bool onGpus = usesGpus(record);
    const auto any = [](const auto& range, const auto& holds) { return std::ranges::any_of(range, holds); };
    const std::array<std::pair<bool, const char*>, 10> caveats{{
        {!onGpus, "These are CPU runs with host buffers. They say nothing about GPUs."},
        {onGpus && allocation.nodes * allocation.gpus.size() == 1,
         "There was one GPU. Ranks shared it, so these timings say nothing about several GPUs or their "
         "links."},
        {onGpus && !allocation.mps, "MPS was not running, so independent runs took turns on their GPU."},
        {any(result.advice, [](const Recommendation& advice) { return advice.program != advice.timed; }),
         "The lines for GROMACS follow Lockstep's timings, and GROMACS may rank layouts differently. "
         "Give -gmx to time it."},
        {record.setup.gromacs.build.version.empty(),
         "The lines for GROMACS suit every release from 2022 on. Give -gmx-version for those of one release, "
         "and to be warned of its known faults."},
        {record.setup.gromacs.isTimed(),
         "GROMACS was timed with -notunepme, which keeps its PME tuning out of such short runs."},
        {any(result.advice, [](const Recommendation& advice) { return advice.entry.layout.copies > 1; }),
         "Runs at the same time read run1.tpr, run2.tpr and so on. Give each its own velocities, or they "
         "repeat each other."},
        {record.setup.input.tpr.empty(),
         "To make topol.tpr for GROMACS, run lockstep export and then gmx grompp."},
        {any(result.advice, [](const Recommendation& advice) { return advice.entry.speeds.size() < 2; }),
         "A recommendation rests on a single run. Run the same command again to add runs, up to -repeats."},
        {any(record.skipped, [](const SkippedLayout& skipped) { return !skipped.pruned; }),
         "Some layouts did not fit the budget. Run the same command again to time them."},
    }};
    std::vector<std::string> holding = record.notes;
    for (const auto& [holds, caveat] : caveats) {
        if (holds) {
            holding.emplace_back(caveat);
        }
    }
    return holding;
}

}  // namespace

Ranking eligible(const Record& record, const Assessment& result, Program program, Program timed) {
    const auto failsInGromacs = [&](const Layout& layout) {
        if (layout.isDirect() && record.fails(CheckKind::GromacsPaths)) {
            return true;
        }
        const Entry* own =
            entryOf(result.gromacs, timed == Program::Gromacs ? layout : asGromacsRuns(layout));
        return own != nullptr ? !own->isRanked()
                              : !whyGromacsCannot(layout, record.setup.gromacs.build).empty();
    };
    Ranking ranking = result.of(timed);
    std::erase_if(ranking, [&](const Entry& entry) {
        return !entry.isRanked() || std::ranges::count(record.referenceLayouts, entry.layout) > 0 ||
               (program == Program::Gromacs && failsInGromacs(entry.layout));
    });
    return ranking;
}

double throughputOf(const Entry& entry, const Allocation& allocation) {
    const double gpusForCores = static_cast<double>(entry.layout.cores * allocation.gpus.size()) /
                                static_cast<double>(allocation.cores.size());
    return entry.speedPerUnit.value_or(0) /
           (entry.layout.gpus > 0 ? std::max(1.0, gpusForCores / entry.layout.gpus) : 1);
}

std::vector<std::string> warningsFor(const GromacsSetup& gromacs, const Layout& layout) {
    if (layout.transport == TransportKind::Staged) {
        return {};
    }
    std::vector<std::string> warnings =
        gromacsWarnings(gromacs.build, {.ranks = layout.ranks,
                                        .pmeRanks = layout.npme,
                                        .gpus = layout.gpus,
                                        .ranksAreThreads = layout.threads,
                                        .placement = layout.placement,
                                        .isPerturbed = gromacs.input.isPerturbed});
    const std::optional<GromacsVersion> version = gromacsVersionIn(gromacs.build.version);
    if (layout.transport == TransportKind::Nvshmem && version && *version < GromacsVersion{2026, 3}) {
        warnings.push_back(fmt::format("With NVSHMEM, {} may hang; the last such fault was fixed in 2026.3.",
                                       gromacs.build.name()));
    }
    return warnings;
}

std::vector<std::string> Recommendation::goalNames() const {
    std::vector<std::string> names(goals.size());
    std::ranges::transform(goals, names.begin(), [](const Goal& goal) -> std::string {
        if (goal.kind == Goal::Kind::SpeedOnGpus) {
            return counted(goal.gpus, "GPU");
        }
        return goal.kind == Goal::Kind::Speed ? "speed" : "throughput";
    });
    return names;
}

Assessment assess(const Record& record) {
    Assessment result{rank(record, Program::Lockstep), rank(record, Program::Gromacs)};
    recommend(record, Program::Gromacs, result);
    recommend(record, Program::Lockstep, result);
    result.lacksGromacsResult =
        record.setup.gromacs.isTimed() && std::ranges::none_of(result.gromacs, &Entry::isRanked);
    concludeOnChecks(record, result);
    concludeOnInput(record.setup.input, result);
    conclude(result);
    result.agreement = compareRankings(result);
    result.caveats = caveatsFor(record, result);

    const auto wrong = std::ranges::count(result.lockstep, Status::Wrong, &Entry::status) +
                       std::ranges::count(result.gromacs, Status::Wrong, &Entry::status);
    if (wrong > 0 || record.fails(CheckKind::Transports) || record.fails(CheckKind::Links) ||
        record.fails(CheckKind::Divergence)) {
        result.verdict = Verdict::Fail;
        result.headline = "Runs that should agree differ: find the fault before you tune";
    } else if (record.fails(CheckKind::GromacsPaths)) {
        result.verdict = Verdict::Fail;
        result.headline = "GROMACS failed its check: find the fault before you tune";
    } else if (result.headline.empty()) {
        result.verdict = Verdict::Unavailable;
        result.headline = "No layout could be ranked";
    } else if (result.lacksGromacsResult) {
        result.verdict = Verdict::Unavailable;
        result.headline = "No run of GROMACS could be ranked";
    } else {
        result.verdict = Verdict::Pass;
    }
    return result;
}

std::vector<AssessedSweep> assessEach(const std::vector<Record>& records) {
    std::vector<AssessedSweep> sweeps;
    sweeps.reserve(records.size());
    for (const Record& record : records) {
        sweeps.push_back({record, assess(record)});
    }
    return sweeps;
}

std::vector<std::string> conclusionsOf(const std::vector<AssessedSweep>& sweeps) {
    std::map<std::string, int> counts;
    for (const AssessedSweep& sweep : sweeps) {
        for (const std::string& name : sweep.assessment.checksWithoutVerdict) {
            ++counts[name];
        }
    }
    std::vector<std::string> described;
    described.reserve(counts.size());
    for (const auto& [name, count] : counts) {
        described.push_back(fmt::format("{} (in {} of {} sweeps)", name, count, sweeps.size()));
    }
    return described.empty() ? described : std::vector{sentenceOnChecks(described)};
}

Verdict verdictOf(const std::vector<AssessedSweep>& sweeps) {
    for (const Verdict verdict : {Verdict::Fail, Verdict::Unavailable}) {
        if (std::ranges::any_of(
                sweeps, [&](const AssessedSweep& sweep) { return sweep.assessment.verdict == verdict; })) {
            return verdict;
        }
    }
    return Verdict::Pass;
}

}  // namespace lockstep::tune
