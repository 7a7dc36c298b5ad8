#include "app/compare/run_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/gromacs/command_line.hpp"
#include "app/report/json.hpp"
#include "app/report/log_text.hpp"

namespace lockstep::compare {
namespace {

using Runs = Comparison::Runs;

std::int64_t perStep(std::int64_t bytes, const Schedule& schedule) {
    return bytes / (*schedule.lastStep - schedule.firstStep + 1);
}

std::string describeLocation(const Difference& difference) {
    const Bracket& bracket = difference.bracket;
    std::string text = bracket.isExact() ? fmt::format("at step {}", bracket.step)
                                         : fmt::format("in steps {} to {}", bracket.after + 1, bracket.step);
    if (const std::optional<AtomDifference>& atoms = difference.atoms) {
        text += fmt::format(", most in atom {} (of {} at step {})", atoms->atom, atoms->count, atoms->step);
    } else if (!difference.term.empty()) {
        text += fmt::format(", in {}", difference.term);
    }
    if (difference.rank) {
        text += fmt::format(", on rank {}", *difference.rank);
    }
    if (const std::optional<Delivery>& message = difference.message) {
        text += fmt::format("; what rank {} sent to rank {} over the {} link did not arrive as sent",
                            message->sender, message->receiver, nameOf(message->link));
    } else if (difference.wasAudited && difference.failure.empty()) {
        text += "; every message until then arrived as sent, so look beyond the transport";
    }
    if (difference.baselineVaries) {
        text += "; the baseline differs from its own rerun, so this machine does not repeat its results";
    } else if (!difference.recurred.value_or(true)) {
        text += "; it did not recur in reruns, as is usual for a race";
    }
    if (!difference.failure.empty()) {
        // What follows the first sentence is advice for an unstable input, and this one runs on one rank.
        text += fmt::format("; the run then failed ({})",
                            difference.failure.substr(0, difference.failure.find(". ")));
    }
    return text;
}

std::string reasonFor(const Comparison& comparison) {
    const std::optional<RoundingCheck>& rounding = comparison.rounding;
    if (const Runs* runs = comparison.firstToDiffer()) {
        const bool againstFirst = rounding && rounding->passes();
        return fmt::format("{} differs from {} {}", runs->name,
                           againstFirst ? "a first run over " + comparison.runs.front().name : "one rank",
                           describeLocation(*runs->difference));
    }
    if (const auto& reasons =
            comparison.failedProbes.empty() ? comparison.obstacles : comparison.failedProbes;
        !reasons.empty()) {
        return fmt::format("{}", fmt::join(reasons, "; "));
    }
    if (comparison.verdict() == Verdict::Unavailable) {
        return "a verdict takes two distinct transports, whose messages take different paths";
    }
    return rounding
               ? "every transport gave the same bits, and the first step agrees with one rank to rounding"
               : "every transport gave the same bits as one rank";
}

/// Staged, then direct. A built-in system or a tiled input has no file that GROMACS could read as it is.
std::vector<std::string> gromacsCommands(const Job& job) {
    const Schedule& schedule = job.plan.schedule;
    GromacsRun run{job.input.isFile() ? job.options.input.tpr.string() : "topol.tpr", job.plan.ranks,
                   placementForGromacs(job.plan.placement, job.input.system, job.plan.ranks),
                   job.machine.ranksAreThreads, job.machine.ranks.front().threads};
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

std::string describeGromacs(const Job& job) {
    const InputOptions& input = job.options.input;
    std::string text = "\nThe matching pair for GROMACS 2026, staged and then direct:\n";
    if (!job.input.isFile()) {
        text += fmt::format("  lockstep export -system {} -atoms {} -seed {} && gmx grompp\n",
                            shellWord(input.builtin), input.atoms, input.seed);
    }
    text += fmt::format("  {}\n", fmt::join(gromacsCommands(job), "\n  "));
    const Placement& own = job.plan.placement;
    const Placement theirs = placementForGromacs(own, job.input.system, job.plan.ranks);
    if (theirs.mesh != own.mesh || theirs.bonded != own.bonded || theirs.update != own.update) {
        text += "Tasks that GROMACS cannot run on a GPU in this layout are on the CPU there.\n";
    }
    if (input.copies != Int3{1, 1, 1} || job.resumed) {
        text += "They start from the input as it is, without -replicate or -cpi.\n";
    }
    return text;
}

std::string describeRow(const Runs& runs, std::optional<Spread> speedUp) {
    const auto show = [](std::optional<Spread> spread, int digits, const char* unit) {
        std::string text = spread ? fmt::format("{:9.{}f}{}", spread->median, digits, unit) : "";
        if (spread && spread->least < spread->most) {
            text += fmt::format(" ({1:.{0}f} to {2:.{0}f})", digits, spread->least, spread->most);
        }
        return text;
    };
    return fmt::format("  {:<14}{:<35} {:<26} {}{}\n", runs.name, show(Spread::of(runs.nsPerDay), 3, ""),
                       show(speedUp, 2, "x"), runs.hash ? formatHash(*runs.hash) : "none",
                       runs.difference ? "  differs" : "");
}

std::string describeRuns(const Job& job, const Comparison& comparison) {
    std::string text = fmt::format("\n  {:<14}{:<35} {:<26} State hash\n", "Transport",
                                   "   ns/day, median (range)", "  Speed-up (range)");
    for (const Runs& runs : comparison.runs) {
        text += describeRow(runs, comparison.speedUpOf(runs));
    }
    text += describeRow(comparison.reference, std::nullopt);
    if (!comparison.runs.front().paths.empty()) {
        text += fmt::format("\n  {:<14}{:<7}{:<9}{:>16}{:>14}\n", "Transport", "Link", "Path", "Bytes a run",
                            "Bytes a step");
    }
    for (const Runs& runs : comparison.runs) {
        for (const auto& [link, path, bytes] : runs.paths) {
            text += fmt::format("  {:<14}{:<7}{:<9}{:16}{:14}\n", runs.name, nameOf(link), nameOf(path),
                                bytes, perStep(bytes, job.plan.schedule));
        }
    }
    if (const std::optional<RoundingCheck>& rounding = comparison.rounding) {
        text += fmt::format(
            "\nThe mesh is split. First forces are within {:.2g} kJ/mol/nm of one rank's; the limit is "
            "{:.2g}.\n",
            rounding->forceError, rounding->forceTolerance);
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
    return {{"step", difference.bracket.step},
            {"atom", partOf(difference.atoms, &AtomDifference::atom)},
            {"rank", partOf(difference.rank, std::identity{})},
            {"link", difference.message ? Json(nameOf(difference.message->link)) : Json()},
            {"sender", partOf(difference.message, &Delivery::sender)},
            {"comm", runs->name},
            {"earliest_step", difference.bracket.after + 1},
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

std::string describeComparison(const Job& job, const Comparison& comparison) {
    std::string verdict = fmt::format("\n{}: {}.\n", nameOf(comparison.verdict()), reasonFor(comparison));
    if (comparison.runs.empty()) {
        return verdict;
    }
    for (const Runs& runs : comparison.runs) {
        if (runs.difference && &runs != comparison.firstToDiffer()) {
            verdict += fmt::format("  {} differs {}.\n", runs.name, describeLocation(*runs.difference));
        }
    }
    return describeRuns(job, comparison) + verdict + describeScope(job) + describeGromacs(job);
}

std::string comparisonJson(const Job& job, const Comparison& comparison) {
    Json json = jobHeader("compare", job);
    json["verdict"] = nameOf(comparison.verdict());
    json["reason"] = reasonFor(comparison);
    json["buffers"] = job.bufferLabel();
    json["runs"] = Json::array();
    for (const Runs& runs : comparison.runs) {
        json["runs"].push_back(runsJson(job, comparison, runs));
    }
    json["reference"] = comparison.reference.hash ? summaryJson(comparison.reference) : Json();
    json["first_step_forces"] = partOf(comparison.rounding, [](const RoundingCheck& check) {
        return Json{{"error", check.forceError}, {"tolerance", check.forceTolerance}};
    });
    json["unavailable"] = comparison.obstacles;
    json["left_out"] = comparison.leftOut;
    json["first_difference"] = differenceJson(comparison.firstToDiffer());
    json["gromacs_commands"] = gromacsCommands(job);
    return dump(json);
}

}  // namespace lockstep::compare
