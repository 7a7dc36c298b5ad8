#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <sstream>

#include "app/report/html/charts.hpp"
#include "app/step/phases.hpp"
#include "app/tune/report.hpp"

namespace lockstep::tune {
namespace {

/// A command to paste. Each flag is a span, so that a browser does not break the line after its dash.
std::string commandBox(const std::string& command) {
    std::istringstream stream(command);
    std::vector<std::string> words;
    for (std::string word; std::getline(stream, word, ' ');) {
        words.push_back(word.starts_with('-') ? element("span", word) : escaped(word));
    }
    return fmt::format("<pre>{}</pre>", fmt::join(words, " "));
}

Section guidance(const Record& record, const Assessment& assessment) {
    const auto cells = [](std::vector<std::string> first, const std::vector<std::string>& figures) {
        first.insert(first.end(), figures.begin(), figures.end());
        return first;
    };
    std::string markup =
        tableRow(cells({"Program", "For", "Layout"}, figureHeadings(record)), "th", "", 3, 6);
    for (const Recommendation& advice : assessment.advice) {
        const std::string program =
            nameOf(advice.program) + std::string(advice.timed == advice.program ? "" : ", untimed");
        const std::vector<std::string> figures =
            advice.timed == advice.program ? figuresOf(advice.entry) : std::vector<std::string>(3);
        markup += tableRow(cells({program, fmt::format("{}", fmt::join(advice.goalNames(), ", ")),
                                  describe(advice.entry.layout)},
                                 figures),
                           "td", "advice", 3, 6);
        std::string warnings;
        for (const std::string& warning : advice.warnings) {
            warnings += element("p", "Warning: " + warning);
        }
        markup += fmt::format(
            "<tr class=\"lines\"><td></td><td colspan=\"5\">{}{}<details><summary>As a Slurm job</summary>{}"
            "</details></td></tr>\n",
            commandBox(advice.lines.mdrun), warnings, commandBox(advice.lines.sbatch));
    }
    return {"What users should type",
            "Choose speed to finish one run soonest, and throughput to get the most from many runs. Where "
            "layouts tie, the simplest is given.",
            assessment.advice.empty() ? "" : "<table>" + markup + "</table>"};
}

/// The best speed of a single run against `measure`, for each program, without and with staging. Layouts
/// whose measure is 0 are left out.
std::vector<Series> bestBy(const Assessment& assessment, const std::function<int(const Layout&)>& measure) {
    std::vector<Series> all;
    for (const bool staged : {false, true}) {
        for (const Program program : {Program::Lockstep, Program::Gromacs}) {
            std::map<int, double> best;
            for (const Entry& entry : assessment.of(program)) {
                const int value = measure(entry.layout);
                if (entry.isRanked() && entry.layout.copies == 1 && value > 0 &&
                    (entry.layout.transport == TransportKind::Staged) == staged) {
                    best[value] = std::max(best[value], entry.speed);
                }
            }
            all.push_back({nameOf(program) + std::string(staged ? ", staged" : "")});
            for (const auto& [value, speed] : best) {
                all.back().points.push_back({static_cast<double>(value), speed});
            }
        }
    }
    return all;
}

std::string scaling(const Record& record, const Assessment& assessment) {
    if (assessment.advice.empty()) {
        return "";
    }
    const bool onGpus = usesGpus(record);
    const bool onSeveral =
        std::ranges::any_of(record.trials, [](const Trial& trial) { return trial.layout.gpus > 1; });
    const auto counts = [&](const Layout& layout) { return (layout.gpus > 0) == onGpus; };
    const auto wide = bestBy(assessment, [&](const Layout& layout) {
        return counts(layout) ? (onSeveral ? layout.gpus : layout.ranks) : 0;
    });
    const int gpus = assessment.advice.front().entry.layout.gpus;
    auto deep = bestBy(assessment, [&](const Layout& layout) {
        return layout.gpus == gpus ? layout.cores / std::max(1, gpus) : 0;
    });
    deep.resize(2);
    const char* across = onSeveral ? "GPUs" : (onGpus ? "Ranks that share one GPU" : "Ranks on the CPU");
    return Section{"Scaling", "The fastest layout at each count.",
                   lineChart(wide, {across, Scale::Doubling}, {"ns/day"}), true}
               .html() +
           Section{"Cores",
                   gpus > 0
                       ? fmt::format("The fastest layout on {} with that many cores.", counted(gpus, "GPU"))
                       : "The fastest layout with that many cores.",
                   lineChart(deep, {gpus > 0 ? "Cores for each GPU" : "Cores", Scale::Doubling}, {"ns/day"}),
                   true}
               .html();
}

Section speeds(const Record& record, const Assessment& assessment) {
    const bool hasGromacs = record.setup.gromacs.isTimed();
    std::vector<BarRow> rows;
    for (const Entry& entry : assessment.lockstep) {
        if (!entry.isRanked()) {
            continue;
        }
        BarRow bars{describe(entry.layout)};
        const auto add = [&](const Entry* one, const char* otherwise) {
            const int copies = entry.layout.copies;
            const bool isRanked = one != nullptr && one->isRanked();
            bars.values.push_back(isRanked ? one->speed * copies : 0);
            bars.captions.push_back(!isRanked ? (one != nullptr ? nameOf(one->status) : otherwise)
                                              : (copies > 1 ? fmt::format("{} × ", copies) : "") +
                                                    formatSpeed(one->speed));
        };
        add(&entry, "");
        if (hasGromacs) {
            add(entryOf(assessment.gromacs, asGromacsRuns(entry.layout)),
                whyGromacsCannot(entry.layout, record.setup.gromacs.build).empty() ? "untried"
                                                                                   : "GROMACS cannot run it");
        }
        rows.push_back(bars);
    }
    return {
        hasGromacs ? "Lockstep and GROMACS in the same layouts" : "Speed of each layout",
        hasGromacs
            ? "Median speeds. GROMACS has only staged and direct communication, so its direct run is shown "
              "next to each of Lockstep's transports other than staged."
            : "Median speeds.",
        rows.empty() ? ""
                     : barChart(hasGromacs ? std::vector<std::string>{"Lockstep", "GROMACS"}
                                           : std::vector<std::string>{"Lockstep"},
                                rows, "ns/day") +
                           bulletList(assessment.agreement.remarks)};
}

const std::vector<std::string> kPhaseGroups{"Pairs",     "Mesh",   "Bonded", "Update", "Lists and sorting",
                                            "Transfers", "Waiting"};

/// The index in `kPhaseGroups` of the group that a phase belongs to.
std::size_t groupOf(const PhaseCost& cost) {
    if (cost.kind != "compute") {
        return cost.kind == "transfer" ? 5 : 6;
    }
    const auto* label =
        std::ranges::find_if(kPhaseLabels, [&](const PhaseLabel& one) { return cost.name == one.name; });
    switch (static_cast<Phase>(label - kPhaseLabels.begin())) {
        case Phase::Pairs:
        case Phase::BoundaryPairs:
            return 0;
        case Phase::MeshRegroup:
        case Phase::MeshSpread:
        case Phase::MeshSolve:
        case Phase::MeshGather:
            return 1;
        case Phase::Bonded:
            return 2;
        case Phase::Update:
        case Phase::Coupling:
            return 3;
        default:
            return 4;
    }
}

Section breakdown(const Record& record, const Assessment& assessment) {
    constexpr std::size_t kMostRows = 18;
    constexpr double kMostSlowdown = 6;  // A slower layout would squeeze all others into the margin.
    std::vector<BarRow> rows;
    for (const Entry& entry : assessment.lockstep) {
        if (!entry.isRanked() || entry.layout.copies > 1 || rows.size() >= kMostRows ||
            entry.speed * kMostSlowdown < assessment.lockstep.front().speed) {
            continue;
        }
        const double step = 1e3 * record.msPerStep(entry.sample->speed);
        std::map<int, BarRow> byRank;
        for (const PhaseCost& phase : entry.sample->phases) {
            const BarRow empty{phase.rank == 0 ? describe(entry.layout) : "its PME rank",
                               std::vector<double>(kPhaseGroups.size()),
                               {phase.rank == 0 ? fmt::format("{:.0f} µs", step) : ""},
                               step};
            byRank.try_emplace(phase.rank, empty).first->second.values[groupOf(phase)] += 1e3 * phase.ms;
        }
        for (const auto& [rank, bars] : byRank) {
            rows.push_back(bars);
        }
    }
    return {"Where a step goes",
            "Lockstep's phases on the first rank, in the faster layouts. The tick marks the whole step; "
            "phases overlap, so their sum can be longer.",
            rows.empty() ? "" : stackChart(kPhaseGroups, rows, "Microseconds a step")};
}

/// Fills a section with one chart and the remarks of the checks `kinds`. A check that did not run gets a
/// note.
Section checkSection(const Record& record, Section section, const std::vector<CheckKind>& kinds,
                     const Axis& x = {}, const Axis& y = {}) {
    std::vector<Series> series;
    std::vector<std::string> remarks;
    for (const CheckKind kind : kinds) {
        const CheckResult* check = record.check(kind);
        if (check == nullptr || !check->verdict) {
            remarks.push_back(check == nullptr
                                  ? "Not measured: no time was left, or -nochecks was given."
                                  : fmt::format("Not measured: {}", fmt::join(check->remarks, " ")));
            continue;
        }
        section.verdict = kind == kinds.front() ? check->verdict : section.verdict;
        series.insert(series.end(), check->series.begin(), check->series.end());
        remarks.insert(remarks.end(), check->remarks.begin(), check->remarks.end());
    }
    section.markup = (series.empty() ? "" : lineChart(series, x, y)) + bulletList(remarks);
    return section;
}

std::string checkSections(const Record& record) {
    std::vector kinds{CheckKind::Divergence};
    if (record.check(CheckKind::GromacsDivergence) != nullptr) {
        kinds.push_back(CheckKind::GromacsDivergence);
    }
    const Section gromacs{"GROMACS's own steps",
                          "From lockstep compare -gmx, which checks GROMACS's runs interval by interval."};
    return (record.setup.gromacs.isTimed() ? checkSection(record, gromacs, {CheckKind::GromacsPaths}).html()
                                           : "") +
           checkSection(
               record,
               {"Bandwidth", "From lockstep doctor. The legend gives each fitted latency and bandwidth.", "",
                true},
               {CheckKind::Links}, {"Message size", Scale::MessageSize}, {"GB/s", Scale::Logarithmic})
               .html() +
           checkSection(
               record,
               {"Divergence", "The distance between two trajectories. Any difference in rounding grows.", "",
                true},
               kinds, {"Time, ps"}, {"RMS distance, nm", Scale::Logarithmic})
               .html() +
           checkSection(
               record,
               {"The same bits over every transport",
                "From lockstep compare. It covers this node, MPI and launch line, and not GROMACS's own "
                "code."},
               {CheckKind::Transports})
               .html();
}

Section ranking(const Record& record, const Assessment& assessment, Program program) {
    const Ranking entries = withUntimedLayouts(record, assessment, program);
    const Table table = rankingTable(record, entries);
    std::string markup = tableRow(table.front(), "th", "", 2, 7);
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const char* unranked = entries[index].status == Status::Wrong ? "wrong" : "unranked";
        markup += tableRow(table[index + 1], "td", entries[index].isRanked() ? "" : unranked, 2, 7);
    }
    return {
        fmt::format("{}'s ranking", nameOf(program)),
        "Each run is timed over its second half. ns/day is the median of the runs, and the spread is their "
        "range divided by that median. = marks layouts that tie within the noise.",
        table.size() > 1 ? "<table>" + markup + "</table>" : ""};
}

Section skippedSection(const Record& record) {
    std::vector<std::string> lines;
    lines.reserve(record.skipped.size());
    for (const SkippedLayout& skipped : record.skipped) {
        lines.push_back(fmt::format("{}: {}{}", describe(skipped.layout), skipped.pruned ? "pruned; " : "",
                                    skipped.reason));
    }
    return {"Not launched", "",
            lines.empty() ? ""
                          : fmt::format("<details>{}{}</details>",
                                        element("summary", counted(static_cast<int>(lines.size()), "layout")),
                                        bulletList(lines))};
}

std::vector<std::string> sectionsOf(const Record& record, const Assessment& assessment) {
    return {guidance(record, assessment).html(),
            scaling(record, assessment),
            speeds(record, assessment).html(),
            checkSections(record),
            breakdown(record, assessment).html(),
            ranking(record, assessment, Program::Lockstep).html(),
            ranking(record, assessment, Program::Gromacs).html(),
            Section{"Limits of these figures", "", bulletList(assessment.caveats)}.html(),
            skippedSection(record).html()};
}

/// An overview, and then each sweep's own sections, folded away under its conclusions.
Page pageOfSeveral(const std::vector<AssessedSweep>& sweeps) {
    std::string rows;
    for (const Words& row : overviewOf(sweeps)) {
        rows += tableRow(row, rows.empty() ? "th" : "td", "", 1, 2);
    }
    Page page{.title = "Lockstep tune",
              .headline = counted(static_cast<int>(sweeps.size()), "sweep"),
              .verdict = verdictOf(sweeps),
              .conclusions = conclusionsOf(sweeps),
              .facts = factsOf(sweeps.front().record),
              .sectionMarkup = {Section{"Overview", "", "<table>" + rows + "</table>"}.html()}};
    std::erase_if(page.facts, [](const Words& fact) {
        return fact[0] == "Input" || fact[0] == "GROMACS" || fact[0] == "Trials";
    });
    for (const auto& [record, assessment] : sweeps) {
        const std::string markup = fmt::format(
            R"({}<details><summary>Lines, charts and rankings</summary><div class="sections">{}</div></details>)",
            bulletList(assessment.conclusions), fmt::join(sectionsOf(record, assessment), ""));
        page.sectionMarkup.push_back(
            Section{titleOf(record.setup), assessment.headline + ".", markup, false, assessment.verdict}
                .html());
    }
    return page;
}

}  // namespace

std::string htmlReport(const std::vector<AssessedSweep>& sweeps) {
    const auto& [record, assessment] = sweeps.front();
    Page page = sweeps.size() > 1 ? pageOfSeveral(sweeps)
                                  : Page{.title = "Lockstep tune: " + record.setup.input.name,
                                         .headline = assessment.headline,
                                         .verdict = assessment.verdict,
                                         .conclusions = assessment.conclusions,
                                         .facts = factsOf(record),
                                         .sectionMarkup = sectionsOf(record, assessment)};
    page.kicker = usesGpus(record) ? "Lockstep tune" : "Lockstep tune, on the CPU only";
    return page.html();
}

}  // namespace lockstep::tune
