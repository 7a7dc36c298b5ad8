#include "app/tune/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <sstream>

#include "app/report/html/charts.hpp"
#include "app/tune/tables.hpp"

namespace lockstep::tune {
namespace {

/// A browser would break a line after a flag's dash.
std::string commandBox(const std::string& command) {
    std::istringstream stream(command);
    Words words;
    for (std::string word; std::getline(stream, word, ' ');) {
        words.push_back(word.starts_with('-') ? element("span", word) : escaped(word));
    }
    return fmt::format("<pre>{}</pre>", fmt::join(words, " "));
}

Section guidance(const Record& record, const Assessment& assessment) {
    const auto cells = [](Words first, const Words& figures) {
        first.insert(first.end(), figures.begin(), figures.end());
        return first;
    };
    std::string markup =
        tableRow(cells({"Program", "For", "Layout"}, figureHeadings(record)), "th", "", 3, 6);
    for (const Recommendation& advice : assessment.advice) {
        const std::string program =
            nameOf(advice.program) + std::string(advice.timed == advice.program ? "" : ", untimed");
        const Words figures = advice.timed == advice.program ? figuresOf(advice.entry) : Words(3);
        markup += tableRow(
            cells({program, fmt::format("{}", fmt::join(advice.goals, ", ")), describe(advice.entry.layout)},
                  figures),
            "td", "advice", 3, 6);
        markup += fmt::format(
            "<tr class=\"lines\"><td></td><td colspan=\"5\">{}<details><summary>As a Slurm job</summary>{}"
            "</details></td></tr>\n",
            commandBox(advice.lines.mdrun), commandBox(advice.lines.sbatch));
    }
    return {"What users should type",
            "Speed is for one run that should finish soon, and throughput for many. Of layouts that tie, the "
            "simplest is given.",
            assessment.advice.empty() ? "" : "<table>" + markup + "</table>"};
}

/// The best speed of single runs for each value of `measure`, of the layouts for which that is above 0.
std::vector<Series> bestBy(const Assessment& assessment, const std::function<int(const Layout&)>& measure) {
    std::vector<Series> all;
    for (const bool staged : {false, true}) {
        for (const Program program : {Program::Lockstep, Program::Gromacs}) {
            std::map<int, double> best;
            for (const Entry& entry : assessment.of(program)) {
                const int value = measure(entry.layout);
                if (entry.isRanked() && entry.layout.copies == 1 && value > 0 &&
                    (entry.layout.comm == "staged") == staged) {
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
        std::ranges::any_of(assessment.lockstep, [](const Entry& entry) { return entry.layout.gpus > 1; });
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
            bars.captions.push_back(!isRanked ? (one != nullptr ? one->status : otherwise)
                                              : (copies > 1 ? fmt::format("{} × ", copies) : "") +
                                                    formatSpeed(one->speed));
        };
        add(&entry, "");
        if (hasGromacs) {
            add(entryOf(assessment.gromacs, asGromacsRuns(entry.layout)),
                whyGromacsCannot(entry.layout, record.setup.gromacs).empty() ? "untried"
                                                                             : "GROMACS cannot run it");
        }
        rows.push_back(bars);
    }
    return {hasGromacs ? "Lockstep and GROMACS in the same layouts" : "Speed of each layout",
            hasGromacs
                ? "Medians. GROMACS has one direct path, which stands beside every transport but staged."
                : "Medians.",
            rows.empty()
                ? ""
                : barChart(hasGromacs ? Words{"Lockstep", "GROMACS"} : Words{"Lockstep"}, rows, "ns/day") +
                      bulletList(assessment.agreement.remarks)};
}

const Words kParts{"Pairs", "Mesh", "Bonded", "Update", "Lists and sorting", "Transfers", "Waiting"};

std::size_t partOf(const PhaseCost& phase) {
    const auto has = [&](const char* word) { return phase.name.find(word) != std::string::npos; };
    if (phase.kind != "compute") {
        return phase.kind == "transfer" ? 5 : 6;
    }
    const std::array holds{has("Pair forces") || has(" pairs"), has("PME"), has("Bonded"),
                           has("Update") || has("Coupling")};
    return std::ranges::find(holds, true) - holds.begin();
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
                               std::vector<double>(kParts.size()),
                               {phase.rank == 0 ? fmt::format("{:.0f} µs", step) : ""},
                               step};
            byRank.try_emplace(phase.rank, empty).first->second.values[partOf(phase)] += 1e3 * phase.ms;
        }
        for (const auto& [rank, bars] : byRank) {
            rows.push_back(bars);
        }
    }
    return {"Where a step goes",
            "Lockstep's phases on the first rank, in the faster layouts. The tick marks the whole step; "
            "phases overlap, so their "
            "sum can pass it.",
            rows.empty() ? "" : stackChart(kParts, rows, "Microseconds a step")};
}

/// The findings on `topics` as one chart with their remarks. One that is missing leaves a note.
Section findings(const Record& record, Section section, const std::vector<Topic>& topics, const Axis& x = {},
                 const Axis& y = {}) {
    std::vector<Series> series;
    Words remarks;
    for (const Topic topic : topics) {
        const Finding* finding = record.finding(topic);
        const char* missing = topic == Topic::GromacsDivergence ? "Not measured for GROMACS" : "Not measured";
        if (finding == nullptr || finding->verdict.empty()) {
            remarks.push_back(finding == nullptr
                                  ? fmt::format("{}: no time was left, or -nochecks was given.", missing)
                                  : fmt::format("{}: {}", missing, fmt::join(finding->remarks, " ")));
            continue;
        }
        section.verdict = topic == topics.front() ? finding->verdict : section.verdict;
        series.insert(series.end(), finding->series.begin(), finding->series.end());
        remarks.insert(remarks.end(), finding->remarks.begin(), finding->remarks.end());
    }
    section.markup = (series.empty() ? "" : lineChart(series, x, y)) + bulletList(remarks);
    return section;
}

std::string checks(const Record& record) {
    std::vector topics{Topic::Divergence};
    if (record.setup.gromacs.isTimed()) {
        topics.push_back(Topic::GromacsDivergence);
    }
    return findings(record,
                    {"Bandwidth", "From lockstep doctor. The legend gives each fitted latency and bandwidth.",
                     "", true},
                    {Topic::Links}, {"Message size", Scale::MessageSize}, {"GB/s", Scale::Logarithmic})
               .html() +
           findings(record,
                    {"Divergence", "The distance between two trajectories. Any difference in rounding grows.",
                     "", true},
                    topics, {"Time, ps"}, {"RMS distance, nm", Scale::Logarithmic})
               .html() +
           findings(record,
                    {"The same bits over every transport",
                     "From lockstep compare. It covers this node, MPI and launch line, and not GROMACS's own "
                     "code."},
                    {Topic::Transports})
               .html();
}

Section ranking(const Record& record, const Assessment& assessment, Program program) {
    const Table table = rankingTable(record, assessment, program);
    std::string markup = tableRow(table.front(), "th", "", 2, 7);
    for (auto cells = table.begin() + 1; cells != table.end(); ++cells) {
        const char* unranked = cells->back().starts_with("wrong") ? "wrong" : "unranked";
        markup += tableRow(*cells, "td", cells->front().empty() ? unranked : "", 2, 7);
    }
    return {fmt::format("{}'s ranking", nameOf(program)),
            "ns/day is the median speed of a run's second half, and the spread is the range over the median. "
            "= marks a "
            "tie within noise.",
            table.size() > 1 ? "<table>" + markup + "</table>" : ""};
}

Section omissions(const Record& record) {
    Words lines;
    for (const Omission& omission : record.omitted) {
        lines.push_back(fmt::format("{}: {}{}", describe(omission.layout), omission.pruned ? "pruned; " : "",
                                    omission.reason));
    }
    return {"Not launched", "",
            lines.empty() ? ""
                          : fmt::format("<details>{}{}</details>",
                                        element("summary", counted(static_cast<int>(lines.size()), "layout")),
                                        bulletList(lines))};
}

}  // namespace

std::string htmlReport(const Record& record, const Assessment& assessment) {
    const Words sections{guidance(record, assessment).html(),
                         scaling(record, assessment),
                         speeds(record, assessment).html(),
                         checks(record),
                         breakdown(record, assessment).html(),
                         ranking(record, assessment, Program::Lockstep).html(),
                         ranking(record, assessment, Program::Gromacs).html(),
                         Section{"Limits of these figures", "", bulletList(assessment.caveats)}.html(),
                         omissions(record).html()};
    return Page{.title = "Lockstep tune: " + record.setup.subject.name,
                .kicker = usesGpus(record) ? "Lockstep tune" : "Lockstep tune, on the CPU only",
                .headline = assessment.headline,
                .verdict = assessment.verdict,
                .conclusions = assessment.conclusions,
                .facts = factsOf(record),
                .sectionMarkup = sections}
        .html();
}

}  // namespace lockstep::tune
