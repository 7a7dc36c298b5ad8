#include <fmt/format.h>

#include <algorithm>

#include "app/commands/commands.hpp"
#include "app/io/json_report.hpp"
#include "app/io/log_text.hpp"
#include "app/io/output_file.hpp"
#include "app/io/progress.hpp"
#include "app/io/trace.hpp"
#include "app/io/trr.hpp"
#include "app/systems/gro.hpp"
#include "app/version.hpp"

namespace lockstep {
namespace {

bool writesTrajectory(const Job& job) {
    const Intervals& intervals = job.plan.schedule.intervals;
    return intervals.positions > 0 || intervals.velocities > 0 || intervals.forces > 0;
}

void requireWritableOutputs(const Job& job) {
    const OutputOptions& output = job.options.output;
    std::vector<std::filesystem::path> paths{output.log};
    for (const auto& path : {writesTrajectory(job) ? std::optional(output.trajectory) : std::nullopt,
                             output.configuration, output.json, output.trace}) {
        if (path) {
            paths.push_back(*path);
        }
    }
    requireWritable(paths, job.options.input.tpr);
}

std::string finalConfiguration(const Topology& topology, const Snapshot& state) {
    std::vector<Double3> points(state.positions.size());
    std::vector<Double3> velocities(state.positions.size());
    std::ranges::transform(state.positions, points.begin(),
                           [&](Position position) { return state.box.toPoint(position); });
    std::ranges::transform(state.velocities, velocities.begin(), &Float3::as<double>);
    return formatGro(topology, state.box, withWholeMolecules(topology, state.box, std::move(points)),
                     velocities);
}

/// Everything that a run writes, on rank 0.
class Recorder {
public:
    Recorder(const Job& job, const Links& links)
        : job_(job),
          output_(job.options.output),
          links_(links),
          log_(output_.log, output_.backup),
          progress_("", job.plan.schedule, output_) {
        if (writesTrajectory(job)) {
            trajectory_.emplace(output_.trajectory, output_.backup);
        }
        log_.write(fmt::format(
            "Lockstep {}, started {}. These are Lockstep's figures, not GROMACS's.\nCommand line: {}\n\n",
            kVersion, timeOfDay(), job.options.commandLine));
        tell(describeJob(job) + describeLinks(job, links) + describeNotes(job.notes));
        announceReset(job.plan.schedule.firstStep);
    }

    void record(const StepReport& report) {
        const StepWork& work = report.work;
        const double time = job_.input.system.dynamics.timeAt(work.step);
        if (work.logs) {
            log_.write(describeEnergies(*report.energies, time));
        }
        if (trajectory_ && work.writesFrame()) {
            trajectory_->write(encodeTrrFrame(
                *report.snapshot, time, {work.writesPositions, work.writesVelocities, work.writesForces}));
        }
        announceReset(work.step + 1);
        progress_.update(work);
    }

    void finish(const RunResult& result) {
        if (output_.configuration) {
            OutputFile(*output_.configuration, output_.backup)
                .write(finalConfiguration(job_.input.system.topology, result.finalState));
        }
        if (output_.json) {
            OutputFile(*output_.json, output_.backup).write(mdrunJson(job_, links_, result));
        }
        if (output_.trace) {
            OutputFile(*output_.trace, output_.backup).write(formatTrace(job_.plan.ranks, result));
        }
        if (result.drift) {
            log_.write(fmt::format("\n  Conserved energy drift: {:.2e} kJ/mol/ps per atom\n", *result.drift));
        }
        tell(describePhases(job_, result) +
             fmt::format("\nState hash: {}\n", formatHash(result.finalState.hash())));
        const std::string performance = describePerformance(job_, result);
        log_.write(fmt::format("{}Finished mdrun on rank 0 {}\n", performance, timeOfDay()));
        fmt::print(stderr, "{}", performance);
    }

    /// A log that cannot be written must not hide the error itself.
    void recordFailure(const Error& error) noexcept try {
        log_.write(fmt::format("\nThe run failed: {}\n", error.what()));
    } catch (const std::exception&) {
        return;
    }

private:
    /// Writes to the log and, unless quiet, to the screen.
    void tell(const std::string& text) {
        log_.write(text);
        if (!output_.quiet) {
            fmt::print(stderr, "{}", text);
        }
    }

    void announceReset(std::int64_t nextStep) {
        if (nextStep == job_.plan.schedule.resetStep) {
            log_.write(fmt::format("\nstep {}: resetting all time and cycle counters\n", nextStep));
        }
    }

    const Job& job_;
    const OutputOptions& output_;
    const Links& links_;
    OutputFile log_;
    std::optional<OutputFile> trajectory_;
    Progress progress_;
};

}  // namespace

ExitCode runMdrun(const Options& options, const Communicator& world) {
    const Job job = prepareJob(options, world);
    const Links links = chooseLinks(
        job, world, options.transports.empty() ? std::nullopt : std::optional(options.transports.front()));
    std::unique_ptr<Recorder> recorder;
    world.onFirstRank([&] {
        requireWritableOutputs(job);
        recorder = std::make_unique<Recorder>(job, links);
    });
    try {
        const RunResult result = simulate(job.input.system, job.plan, world, links.transports(),
                                          {[&](const StepReport& report) { recorder->record(report); }});
        world.onFirstRank([&] { recorder->finish(result); });
    } catch (const Error& error) {
        if (recorder) {
            recorder->recordFailure(error);
        }
        throw;
    }
    return ExitCode::Success;
}

}  // namespace lockstep
