#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/commands/commands.hpp"
#include "app/io/json_report.hpp"
#include "app/io/log_text.hpp"
#include "app/io/output_file.hpp"
#include "app/io/progress.hpp"

namespace lockstep {
namespace {

/// The transports that were asked for and work here. The others become obstacles. Collective.
std::vector<TransportKind> workingTransports(const Job& job, const Communicator& world,
                                             Comparison& comparison) {
    if (job.plan.ranks.meshRanks == 0) {
        comparison.addObstacle(job.input.system.interactions.usesMesh
                                   ? "one rank sends no messages; launch with mpirun -np 2 and -npme 1"
                                   : "an input without PME sends no messages");
        return {};
    }
    std::vector<std::string> names = job.options.transports;
    if (names.empty()) {
        for (const TransportKind kind : kTransportKinds) {
            names.emplace_back(nameOf(kind));
        }
    }
    std::vector<TransportKind> kinds;
    for (const std::string& name : names) {
        try {
            requireWorking(transportNamed(name), job.environment, job.probe(world));
            kinds.push_back(transportNamed(name));
        } catch (const SharedError& error) {
            comparison.addObstacle(error.what());
        }
    }
    return kinds;
}

std::string describeVerdict(const Job& job, const Comparison& comparison) {
    std::string text;
    if (!comparison.runs().empty()) {
        text = fmt::format("\n  {:<10}{:>12}{:>10}   State hash\n", "Transport", "ns/day", "Speed-up");
    }
    for (const Comparison::Run& run : comparison.runs()) {
        text += fmt::format("  {:<10}{:12.3f}{:9.2f}x   {}\n", run.transport, run.nsPerDay,
                            run.nsPerDay / comparison.runs().front().nsPerDay, formatHash(run.hash));
    }
    std::string reason = "every transport ended in the same bits";
    if (const std::optional<Comparison::Difference>& difference = comparison.firstDifference()) {
        reason =
            fmt::format("the states at step {} differ, first in atom {}", difference->step, difference->atom);
    } else if (comparison.verdict() == Verdict::Unavailable) {
        reason = comparison.obstacles().empty() ? "a verdict takes two distinct transports"
                                                : fmt::format("{}", fmt::join(comparison.obstacles(), "; "));
    }
    text += fmt::format("\n{}: {}.\n", nameOf(comparison.verdict()), reason);
    if (!comparison.runs().empty() && job.bufferLabel() == std::string_view("host")) {
        text += "This tested host buffers only. It says nothing about direct GPU communication.\n";
    }
    return text;
}

}  // namespace

ExitCode runCompare(const Options& options, const Communicator& world) {
    Job job = prepareJob(options, world);
    Intervals& intervals = job.plan.schedule.intervals;
    intervals.positions = intervals.velocities = intervals.forces = 0;  // A comparison writes no trajectory.
    const OutputOptions& output = options.output;
    const auto tell = [&](const std::string& text) {
        if (world.rank() == 0 && !output.quiet) {
            fmt::print(stderr, "{}", text);
        }
    };
    world.onFirstRank([&] {
        if (output.json) {
            requireWritable({*output.json}, options.input.tpr);
        }
    });
    tell(describeJob(job) + describeNotes(job.notes));

    Comparison comparison;
    for (const TransportKind kind : workingTransports(job, world, comparison)) {
        tell(fmt::format("\n{}", describeLink(job, TransportChoice{kind, "timed after a warm-up"})));
        Progress progress(fmt::format("{}: ", nameOf(kind)), job.plan.schedule, output);
        const RunResult result = simulate(job.input.system, job.plan, world, kind,
                                          [&](const StepReport& report) { progress.update(report.work); });
        if (world.rank() == 0) {
            tell(describePhases(job, result));
            comparison.addRun(std::string(nameOf(kind)), result.nsPerDay(), result.finalState);
        }
    }
    world.onFirstRank([&] {
        fmt::print("{}", describeVerdict(job, comparison));
        std::fflush(stdout);
        if (output.json) {
            OutputFile(*output.json, output.backup).write(compareJson(job, comparison));
        }
    });
    return exitCodeOf(world.gather(comparison.verdict()).front());
}

}  // namespace lockstep
