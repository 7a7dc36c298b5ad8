#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/report/json.hpp"
#include "app/tune/report.hpp"

namespace lockstep::tune {
namespace {

using std::to_string;

std::string paragraph(std::string_view title, const std::vector<std::string>& lines) {
    return lines.empty() ? "" : fmt::format("\n{}\n  {}\n", title, fmt::join(lines, "\n  "));
}

/// Quotes a cell where needed. A spreadsheet reads a cell that begins with =, +, - or @ as a formula, even in
/// quotes, so such a cell gets a leading apostrophe.
std::string csvCell(const std::string& raw) {
    const std::string text = printable(raw);
    const std::size_t first = text.find_first_not_of(" \t\n");
    const bool isFormula =
        first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string::npos;
    std::string cell = isFormula ? "'" : "";
    for (const char letter : text) {
        cell.append(letter == '"' ? 2 : 1, letter);
    }
    return cell.find_first_of(",;\"\t\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::vector<std::string> csvRow(const Record& record, Program program, const Entry& entry) {
    const Layout& layout = entry.layout;
    const auto number = [&](std::optional<double> value) {
        return value && entry.isRanked() ? fmt::format("{:.6g}", *value) : "";
    };
    const auto side = [&](Task task) { return lockstep::nameOf(sideOf(layout.placement, task)); };
    const bool perGpu = usesGpus(record);
    const Setup& setup = record.setup;
    // clang-format off
    return {setup.input.name, setup.allocation.host, setup.allocation.gpu, nameOf(program),
            to_string(layout.nodes), to_string(layout.gpus), to_string(layout.cores), to_string(layout.ranks),
            to_string(layout.npme), to_string(layout.copies), layout.threads ? "threads" : "processes",
            side(Task::Pairs), side(Task::Mesh), side(Task::Bonded), side(Task::Update), layout.commName(),
            layout.graphs ? "yes" : "no", nameOf(entry.status), number(entry.place),
            to_string(entry.speeds.size()), number(entry.speed),
            entry.speeds.size() > 1 ? number(entry.spread) : "", perGpu ? number(entry.speedPerUnit) : "",
            perGpu ? "" : number(entry.speedPerUnit), number(entry.efficiency), entry.remark,
            setup.gromacs.build.version, layout.nstlist > 0 ? to_string(layout.nstlist) : "",
            layout.graphsOverRanks ? "yes" : "no", number(entry.gpuHoursPerNs()), number(entry.wattHoursPerNs())};
    // clang-format on
}

std::string sweepText(const Record& record, const Assessment& assessment) {
    std::string text = formatTable(factsOf(record), "<");
    for (const Program program : {Program::Lockstep, Program::Gromacs}) {
        if (const Ranking entries = withUntimedLayouts(record, assessment, program); !entries.empty()) {
            text += fmt::format("\n{}\n{}", nameOf(program),
                                formatTable(rankingTable(record, entries), "><>>>>><"));
        }
    }
    std::vector<std::string> pruned, checks;
    for (const SkippedLayout& skipped : record.skipped) {
        if (skipped.pruned) {
            pruned.push_back(describe(skipped.layout) + ": " + skipped.reason);
        }
    }
    for (const CheckResult& check : record.checks) {
        checks.push_back(fmt::format("{}: {}. {}", nameOf(check.kind), verdictText(check),
                                     fmt::join(check.remarks, "\n    ")));
    }
    text += paragraph("Pruned before launch", pruned) + paragraph("Checks", checks) +
            paragraph("Lockstep against GROMACS", assessment.agreement.remarks) +
            paragraph("Notes", assessment.caveats);
    for (const Recommendation& advice : assessment.advice) {
        std::vector lines{advice.lines.mdrun, advice.lines.sbatch};
        for (const std::string& warning : advice.warnings) {
            lines.push_back("Warning: " + warning);
        }
        text += paragraph(fmt::format("{}, for {}: {}", nameOf(advice.program),
                                      fmt::join(advice.goalNames(), " and "), describe(advice.entry.layout)),
                          lines);
    }
    text += fmt::format("\n{}. {}.\n", nameOf(assessment.verdict), assessment.headline);
    for (const std::string& conclusion : assessment.conclusions) {
        text += conclusion + "\n";
    }
    return text;
}

std::string csvRows(const Record& record, const Assessment& assessment) {
    std::string text;
    for (const Program program : {Program::Lockstep, Program::Gromacs}) {
        Ranking rows = withUntimedLayouts(record, assessment, program);
        for (const SkippedLayout& skipped :
             program == record.setup.leader() ? record.skipped : std::vector<SkippedLayout>{}) {
            rows.push_back(
                {skipped.layout, skipped.pruned ? Status::Pruned : Status::Untried, skipped.reason});
        }
        for (const Entry& entry : rows) {
            std::vector<std::string> cells = csvRow(record, program, entry);
            std::ranges::transform(cells, cells.begin(), csvCell);
            text += fmt::format("{}\n", fmt::join(cells, ","));
        }
    }
    return text;
}

}  // namespace

std::string formatSpeed(double nsPerDay) {
    return fmt::format("{:.{}f}", nsPerDay, nsPerDay >= 1000 ? 0 : (nsPerDay >= 10 ? 1 : 3));
}

std::string titleOf(const Setup& setup) {
    const std::string input = setup.input.tpr.empty()
                                  ? fmt::format("{}, {} atoms", setup.input.name, setup.input.atoms)
                                  : setup.input.name;
    return setup.gromacs.isTimed() ? fmt::format("{} with GROMACS {}", input, setup.gromacs.release())
                                   : input;
}

Table overviewOf(const std::vector<AssessedSweep>& sweeps) {
    Table table{{"Input", "Atoms", "GROMACS", "Verdict", "For speed"}};
    for (const auto& [record, assessment] : sweeps) {
        const Setup& setup = record.setup;
        table.push_back({setup.input.name, to_string(setup.input.atoms),
                         setup.gromacs.isTimed() ? setup.gromacs.release() : "not timed",
                         nameOf(assessment.verdict), assessment.headline});
    }
    return table;
}

Table factsOf(const Record& record) {
    const Allocation& allocation = record.setup.allocation;
    const GromacsSetup& gromacs = record.setup.gromacs;
    const std::string gpus = allocation.gpus.empty()
                                 ? "no GPU"
                                 : fmt::format("{} x {}, MPS {}", allocation.gpus.size(),
                                               allocation.gpu.empty() ? "GPU" : allocation.gpu,
                                               allocation.mps ? "available" : "off");
    double seconds = 0;
    for (const Trial& trial : record.trials) {
        seconds += trial.seconds;
    }
    Table facts{
        {"Input", fmt::format("{}, {} atoms", record.setup.input.name, record.setup.input.atoms)},
        {"Machine", fmt::format("{}: {}{}, {}", allocation.host,
                                allocation.nodes > 1 ? fmt::format("{} nodes of ", allocation.nodes) : "",
                                counted(static_cast<int>(allocation.cores.size()), "core"), gpus)},
        {"Lockstep", fmt::format("{}, {}", allocation.version, allocation.mpi)},
        {"Trials", fmt::format("{} in {:.0f} s", record.trials.size(), seconds)}};
    if (gromacs.isTimed()) {
        facts.insert(facts.end() - 1,
                     {"GROMACS", gromacs.build.version + (gromacs.build.usesMpi ? ", MPI" : ", thread-MPI")});
    } else if (!gromacs.build.version.empty()) {
        facts.insert(facts.end() - 1, {"GROMACS", gromacs.build.version + ", not timed"});
    }
    for (const auto& [label, value] :
         {std::pair{"Driver", allocation.driver}, std::pair{"Date", allocation.date}}) {
        if (!value.empty()) {
            facts.push_back({label, value});
        }
    }
    return facts;
}

std::vector<std::string> figureHeadings(const Record& record) {
    return {"ns/day", usesGpus(record) ? "Per GPU" : "Per core", "Efficiency"};
}

std::vector<std::string> figuresOf(const Entry& entry) {
    return {entry.isRanked() ? formatSpeed(entry.speed) : "",
            entry.speedPerUnit ? formatSpeed(*entry.speedPerUnit) : "",
            entry.efficiency ? fmt::format("{:.0f}%", 100 * *entry.efficiency) : ""};
}

Ranking withUntimedLayouts(const Record& record, const Assessment& assessment, Program program) {
    Ranking rows = assessment.of(program);
    if (program == Program::Gromacs && record.setup.gromacs.isTimed()) {
        for (const Entry& own : assessment.lockstep) {
            const Layout layout = asGromacsRuns(own.layout);
            const std::string reason = whyGromacsCannot(layout, record.setup.gromacs.build);
            if (entryOf(rows, layout) == nullptr) {
                rows.push_back({layout, reason.empty() ? Status::Untried : Status::CannotRun,
                                reason.empty() ? "no time was left" : reason});
            }
        }
    }
    return rows;
}

Table rankingTable(const Record& record, const Ranking& entries) {
    const std::vector<std::string> headings = figureHeadings(record);
    Table table{{"Place", "Layout", headings[0], headings[1], headings[2], "Spread", "Runs", "Check"}};
    for (const Entry& entry : entries) {
        const std::vector<std::string> figures = figuresOf(entry);
        const bool isTied = std::ranges::count(entries, entry.place, &Entry::place) > 1;
        table.push_back(
            {entry.isRanked() ? to_string(entry.place) + (isTied ? "=" : "") : "", describe(entry.layout),
             figures[0], figures[1], figures[2],
             entry.isRanked() && entry.speeds.size() > 1 ? fmt::format("{:.1f}%", 100 * entry.spread) : "",
             entry.isRanked() ? to_string(entry.speeds.size()) : "",
             entry.isRanked() ? entry.remark : fmt::format("{}: {}", nameOf(entry.status), entry.remark)});
    }
    return table;
}

std::string terminalReport(const std::vector<AssessedSweep>& sweeps) {
    if (sweeps.size() == 1) {
        return printable(sweepText(sweeps.front().record, sweeps.front().assessment));
    }
    std::string text;
    for (const auto& [record, assessment] : sweeps) {
        text += fmt::format("== {}\n\n{}\n", titleOf(record.setup), sweepText(record, assessment));
    }
    text += fmt::format("== All {} sweeps: {}\n\n{}", sweeps.size(), nameOf(verdictOf(sweeps)),
                        formatTable(overviewOf(sweeps), "<><"));
    for (const std::string& conclusion : conclusionsOf(sweeps)) {
        text += conclusion + "\n";
    }
    return printable(text);
}

std::string csvReport(const std::vector<AssessedSweep>& sweeps) {
    std::string text =
        "input,host,gpu,program,nodes,gpus,cores,ranks,npme,copies,ranks_are,nb,pme,bonded,update,comm,"
        "graphs,status,place,runs,ns_per_day,spread,ns_per_day_per_gpu,ns_per_day_per_core,efficiency,remark,"
        "gromacs_version,nstlist,graphs_over_ranks,gpu_hours_per_ns,watt_hours_per_ns\n";
    for (const auto& [record, assessment] : sweeps) {
        text += csvRows(record, assessment);
    }
    return text;
}

}  // namespace lockstep::tune
