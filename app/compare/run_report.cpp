#include "app/compare/run_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "app/gromacs/command_line.hpp"
#include "app/gromacs/known_faults.hpp"
#include "app/report/json.hpp"
#include "app/report/log_text.hpp"
#include "app/report/table.hpp"

namespace lockstep::compare {
namespace {

using Runs = Comparison::Runs;

std::int64_t perStep(std::int64_t bytes, const Schedule& schedule) {
    return bytes / (*schedule.lastStep - schedule.firstStep + 1);
}

std::string describeLocation(const Difference& difference) {
    const StepRange& steps = difference.steps;
    std::string text = steps.isExact() ? fmt::format("at step {}", steps.last)
                                       : fmt::format("in steps {} to {}", steps.after + 1, steps.last);
    if (const std::optional<AtomDifference>& atoms = difference.atoms) {
        text += fmt::format(", most in atom {} (of {} at step {})", atoms->atom, atoms->count, atoms->step);
    } else if (!difference.term.empty()) {
        text += fmt::format(", in {}", difference.term);
    }
    if (difference.rank) {
        text += fmt::format(", on rank {}", *difference.rank);
    }
    if (const std::optional<MessageId>& message = difference.message) {
        text += fmt::format("; what rank {} sent to rank {} over the {} link did not arrive as sent",
                            message->sender, message->receiver, nameOf(message->link));
    } else if (difference.messagesWereChecked && difference.failure.empty()) {
        text += "; every message until then arrived as sent, so look beyond the transport";
    }
    if (difference.baselineVaries) {
        text += "; the baseline differs from its own rerun, so this machine does not repeat its results";
    } else if (!difference.recurred.value_or(true)) {
        text += "; it did not recur in reruns, as is usual for a race";
    }
    if (!difference.failure.empty()) {
        // Later sentences give advice for an unstable input. That would mislead: this input ran on one rank.
        text += fmt::format("; the run then failed ({})",
                            difference.failure.substr(0, difference.failure.find(". ")));
    }
    return text;
}

std::string reasonFor(const Comparison& comparison) {
    if (const Runs* runs = comparison.firstToDiffer()) {
        return fmt::format("{} differs from one rank {}", runs->name, describeLocation(*runs->difference));
    }
    if (const auto& reasons =
            comparison.failedProbes.empty() ? comparison.unavailable : comparison.failedProbes;
        !reasons.empty()) {
        return fmt::format("{}", fmt::join(reasons, "; "));
    }
    if (comparison.verdict() == Verdict::Unavailable) {
        return "a verdict takes two distinct transports, whose messages take different paths";
    }
    return "every transport gave the same bits as one rank";
}

/// GROMACS's commands for the same run, staged and then direct. For a built-in system they name the topol.tpr
/// that export and grompp make.
std::vector<std::string> gromacsCommands(const Job& job, const GromacsBuild& build) {
    const Schedule& schedule = job.plan.schedule;
    GromacsRun run{build,
                   job.input.isFile() ? job.options.input.tpr.string() : "topol.tpr",
                   job.plan.ranks,
                   placementForGromacs(job.plan.placement, job.input, job.plan.ranks),
                   job.machine.ranksAreThreads,
                   job.machine.ranks.front().threads};
    std::vector<std::string> commands;
    for (const bool staged : {true, false}) {
        run.staged = staged;
        run.moreFlags = {"-nsteps",    std::to_string(*schedule.lastStep - schedule.reportsFrom),
                         "-resethway", "-notunepme",
                         "-deffnm",    staged ? "staged" : "direct"};
        commands.push_back(run.commandLine());
    }
    return commands;
}

/// What is known against the direct one of those commands.
std::vector<std::string> warningsOnGromacs(const Job& job, const GromacsBuild& build) {
    const RankLayout& ranks = job.plan.ranks;
    const Placement placement = placementForGromacs(job.plan.placement, job.input, ranks);
    std::set<std::string> gpus;
    for (const RankHardware& rank : job.machine.ranks) {
        gpus.insert(rank.gpuUuid);
    }
    gpus.erase("");
    return gromacsWarnings(build, {.ranks = ranks.ranks(),
                                   .pmeRanks = ranks.pmeRanks,
                                   .gpus = placement.uses(Side::Device) ? static_cast<int>(gpus.size()) : 0,
                                   .ranksAreThreads = job.machine.ranksAreThreads,
                                   .placement = placement,
                                   .isPerturbed = job.input.system.perturbation.has_value()});
}

std::string describeGromacs(const Job& job, const GromacsBuild& build) {
    const InputOptions& input = job.options.input;
    std::string text = fmt::format("\nThe matching pair for {}, staged and then direct:\n", build.name());
    if (!job.input.isFile()) {
        text += fmt::format("  lockstep export -system {} -atoms {} -seed {} && gmx grompp\n",
                            shellWord(input.builtin), input.atoms, input.seed);
    }
    text += fmt::format("  {}\n", fmt::join(gromacsCommands(job, build), "\n  "));
    const Placement& own = job.plan.placement;
    const Placement theirs = placementForGromacs(own, job.input, job.plan.ranks);
    if (theirs.mesh != own.mesh || theirs.bonded != own.bonded || theirs.update != own.update) {
        text += "These commands put on the CPU the tasks that GROMACS cannot run on a GPU in this layout.\n";
    }
    if (input.copies != Int3{1, 1, 1} || job.resumed) {
        text += "They start from the input as it is, without -replicate or -cpi.\n";
    }
    if (!theirs.uses(Side::Device)) {
        text += "Without a GPU, GROMACS has one way to communicate, so both commands take the same path.\n";
    } else if (build.version.empty()) {
        text += "Give -gmx-version to be warned of the known faults of your release.\n";
    }
    text += "lockstep compare -gmx gmx runs such a pair, and checks every step of both.\n";
    for (const std::string& warning : warningsOnGromacs(job, build)) {
        text += fmt::format("Warning: {}\n", warning);
    }
    return text;
}

/// Appends two cells: the median, and the range if the values differ.
void addSpread(std::vector<std::string>& row, const std::optional<Spread>& spread, int digits,
               const char* unit) {
    const bool varies = spread && spread->least < spread->most;
    row.push_back(spread ? fmt::format("{:.{}f}{}", spread->median, digits, unit) : "");
    row.push_back(varies ? fmt::format("({1:.{0}f} to {2:.{0}f})", digits, spread->least, spread->most) : "");
}

std::vector<std::string> speedRow(const Runs& runs, const std::optional<Spread>& speedUp) {
    std::vector<std::string> row{runs.name};
    addSpread(row, Spread::of(runs.nsPerDay), 3, "");
    addSpread(row, speedUp, 2, "x");
    row.push_back(runs.hash ? formatHash(*runs.hash) : "none");
    row.emplace_back(runs.difference ? "differs" : "");
    return row;
}

std::string describeRuns(const Job& job, const Comparison& comparison) {
    Table speeds{{"Transport", "ns/day, median", "(range)", "Speed-up", "(range)", "State hash"}};
    Table traffic{{"Transport", "Link", "Path", "Bytes a run", "Bytes a step"}};
    for (const Runs& runs : comparison.runs) {
        speeds.push_back(speedRow(runs, comparison.speedUpOf(runs)));
        for (const auto& [link, path, bytes] : runs.paths) {
            traffic.push_back({runs.name, nameOf(link), std::string(nameOf(path)), std::to_string(bytes),
                               std::to_string(perStep(bytes, job.plan.schedule))});
        }
    }
    speeds.push_back(speedRow(comparison.reference, std::nullopt));
    std::string text = "\n" + formatTable(speeds, "<><><", 2);
    if (traffic.size() > 1) {
        text += "\n" + formatTable(traffic, "<<<>", 2);
    }
    return text;
}

std::string describeScope(const Job& job) {
    const RankLayout& ranks = job.plan.ranks;
    const Placement& placement = job.plan.placement;
    std::string text = fmt::format(
        "The verdict holds for {} PP ({} x {} x {}) and {} PME ranks as {} on {} node(s),\nwith -nb {} -pme "
        "{} -bonded {} "
        "-update {}.\nA PASS covers this node, this MPI and this launch line. It does not cover GROMACS's "
        "own code.\n",
        ranks.ppRanks(), ranks.grid.x, ranks.grid.y, ranks.grid.z, ranks.pmeRanks,
        job.machine.ranksAreThreads ? "threads" : "processes", job.machine.nodes, nameOf(placement.pairs),
        nameOf(placement.mesh), nameOf(placement.bonded), nameOf(placement.update));
    if (job.bufferLabel() == std::string_view("host")) {
        text += "This tested host buffers only. It says nothing about direct GPU communication.\n";
    } else if (job.machine.ranksShareGpu()) {
        text += "Ranks shared a GPU, so the timings say nothing of a link between GPUs.\n";
    }
    return text;
}

/// The `member` of `object`, or null without one.
template <class T, class Member>
Json partOf(const std::optional<T>& object, Member member) {
    return object ? Json(std::invoke(member, *object)) : Json();
}

Json differenceJson(const Runs* runs) {
    if (runs == nullptr || !runs->difference) {
        return nullptr;
    }
    const Difference& difference = *runs->difference;
    return {{"step", difference.steps.last},
            {"atom", partOf(difference.atoms, &AtomDifference::atom)},
            {"rank", partOf(difference.rank, std::identity{})},
            {"link", difference.message ? Json(nameOf(difference.message->link)) : Json()},
            {"sender", partOf(difference.message, &MessageId::sender)},
            {"comm", runs->name},
            {"earliest_step", difference.steps.after + 1},
            {"atoms_differing", partOf(difference.atoms, &AtomDifference::count)},
            {"term", difference.term.empty() ? Json() : Json(difference.term)},
            {"recurred", partOf(difference.recurred, std::identity{})},
            {"failure", difference.failure.empty() ? Json() : Json(difference.failure)}};
}

Json summaryJson(const Runs& runs) {
    return {{"state_hash", partOf(runs.hash, formatHash)},
            {"ns_per_day", partOf(Spread::of(runs.nsPerDay), &Spread::median)}};
}

Json runsJson(const Job& job, const Comparison& comparison, const Runs& runs) {
    Json json{{"comm", runs.name}};
    json.update(summaryJson(runs));
    json["repeats"] = runs.nsPerDay;
    json["speed_up"] = partOf(comparison.speedUpOf(runs), [](const Spread& spread) {
        return Json{{"median", spread.median}, {"min", spread.least}, {"max", spread.most}};
    });
    json["paths"] = Json::array();
    for (const auto& [link, path, bytes] : runs.paths) {
        json["paths"].push_back({{"link", nameOf(link)},
                                 {"path", nameOf(path)},
                                 {"bytes", bytes},
                                 {"bytes_per_step", perStep(bytes, job.plan.schedule)}});
    }
    json["first_difference"] = differenceJson(&runs);
    return json;
}

}  // namespace

std::string describeComparison(const Job& job, const CompareRequest& request, const Comparison& comparison) {
    std::string verdict = fmt::format("\n{}: {}.\n", nameOf(comparison.verdict()), reasonFor(comparison));
    if (!job.input.leftOut.empty()) {
        verdict += describeLeftOut(job.input) + "\n";
    }
    if (comparison.runs.empty()) {
        return verdict;
    }
    for (const Runs& runs : comparison.runs) {
        if (runs.difference && &runs != comparison.firstToDiffer()) {
            verdict += fmt::format("  {} differs {}.\n", runs.name, describeLocation(*runs.difference));
        }
    }
    return describeRuns(job, comparison) + verdict + describeScope(job) +
           describeGromacs(job, request.gromacs);
}

std::string comparisonJson(const Job& job, const CompareRequest& request, const Comparison& comparison) {
    Json json = jobHeader("compare", job);
    json["verdict"] = nameOf(comparison.verdict());
    json["reason"] = reasonFor(comparison);
    json["injected"] = partOf(request.injection, [&](const Injection& injection) {
        return Json{{"fault", Injection::kNames.at(static_cast<std::size_t>(injection.kind))},
                    {"step", injection.step},
                    {"link", nameOf(injection.link)},
                    {"once", request.injectsOnce}};
    });
    json["buffers"] = job.bufferLabel();
    json["runs"] = Json::array();
    for (const Runs& runs : comparison.runs) {
        json["runs"].push_back(runsJson(job, comparison, runs));
    }
    json["reference"] = comparison.reference.hash ? summaryJson(comparison.reference) : Json();
    json["first_step_forces"] = Json();  // Always null, for the scripts that read it.
    json["unavailable"] = comparison.unavailable;
    json["left_out"] = comparison.leftOut;
    json["first_difference"] = differenceJson(comparison.firstToDiffer());
    json["gromacs_commands"] = gromacsCommands(job, request.gromacs);
    json["gromacs_warnings"] = warningsOnGromacs(job, request.gromacs);
    return dump(json);
}

}  // namespace lockstep::compare
