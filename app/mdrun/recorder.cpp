#include "app/mdrun/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/io/structure.hpp"
#include "app/mdrun/disk_space.hpp"
#include "app/mdrun/json_report.hpp"
#include "app/mdrun/trace.hpp"
#include "app/report/log_text.hpp"
#include "app/report/table.hpp"
#include "app/systems/whole_molecules.hpp"

namespace lockstep::mdrun {
namespace {

std::string finalConfiguration(const Topology& topology, const Snapshot& state, bool asPdb) {
    std::vector<Double3> points(state.positions.size());
    std::vector<Double3> velocities(state.positions.size());
    std::ranges::transform(state.positions, points.begin(),
                           [&](Position position) { return state.box.toPoint(position); });
    std::ranges::transform(state.velocities, velocities.begin(), &Float3::as<double>);
    points = withWholeMolecules(topology, state.box, std::move(points));
    return asPdb ? formatPdb(topology, state.box, points)
                 : formatGro(topology, state.box, points, velocities);
}

/// Writes a file completely or not at all, since a script would take a partial one for a result.
void writeWhole(const std::filesystem::path& path, bool backup, std::string_view bytes) {
    OutputFile file(path, backup);
    try {
        file.write(bytes);
    } catch (const Error&) {
        if (std::error_code ignored; !isStream(path)) {
            std::filesystem::remove(path, ignored);
        }
        throw;
    }
}

std::string describeSolo(const Job& job, const SoloTimes& times) {
    if (times.msPerStep.empty()) {
        return "";
    }
    Table table{{"Rank", "Role", "ms/step"}};
    for (int rank = 0; rank < std::ssize(times.msPerStep); ++rank) {
        table.push_back({std::to_string(rank), job.plan.ranks.isPmeRank(rank) ? "PME" : "PP",
                         fmt::format("{:.4f}", times.msPerStep[rank])});
    }
    return fmt::format(
        "\nEach rank alone, on the messages that it had received, over {} steps:\n{}"
        "  Every rank ended in the same bits. The slowest took {:.4f} ms a step, with no links and no "
        "waiting.\n",
        times.steps, formatTable(table, "><>", 2), std::ranges::max(times.msPerStep));
}

}  // namespace

Recorder::Recorder(const Job& job, const Links& links)
    : job_(job),
      output_(job.options.output),
      links_(links),
      plan_(withDiskSpaceChecked(job, planOutputs(job))),
      files_(job, plan_),
      progress_("", job.plan.schedule, output_) {
    announceStart();
}

void Recorder::record(const StepReport& report) {
    const StepWork& work = report.work;
    if (report.saved != nullptr) {
        files_.log(fmt::format("\nWriting checkpoint, step {} at {}\n", work.step, timeOfDay()));
        files_.saveCheckpoint(*report.saved);
    }
    if (work.logs) {
        files_.log(describeEnergies(*report.energies, job_.input.system.dynamics.timeAt(work.step)));
    }
    files_.writeFrames(report);

    progress_.update(work);
}

void Recorder::print(const std::string& text) {
    files_.log(text);
    if (!output_.quiet) {
        fmt::print(stderr, "{}", text);
    }
}

void Recorder::finishState(const RunResult& result) {
    files_.finish();
    // As with GROMACS, job scripts take the final configuration to mean that no steps are left.
    if (plan_.configuration && !result.stoppedEarly) {
        writeWhole(*plan_.configuration, output_.backup,
                   finalConfiguration(job_.input.system.topology, result.finalState,
                                      plan_.configuration->extension() == ".pdb"));
    }
}

void Recorder::finish(const RunResult& result, const SoloTimes& solo) {
    if (output_.json) {
        writeWhole(*output_.json, output_.backup, mdrunJson(job_, links_, result, solo));
    }
    if (output_.trace) {
        writeWhole(*output_.trace, output_.backup, formatTrace(job_.plan.ranks, result));
    }
    if (result.missedReset) {
        const char* warning =
            "\nWARNING: the run stopped before its timers were restarted, so the timings include warm-up.\n";
        files_.log(warning);
        fmt::print(stderr, "{}", warning);
    }
    if (result.widenedAt) {
        print(
            fmt::format("\nNOTE: very large forces arose, so from step {} on forces were rounded more "
                        "coarsely, in the end to "
                        "{:.1e} kJ/mol/nm.\n",
                        *result.widenedAt, (1 << result.widening) / job_.plan.forceScale));
    }
    if (result.rewinds > 0) {
        print(
            fmt::format("\nNOTE: an atom outran its rank's part of the mesh {} time(s), so steps were "
                        "repeated with wider "
                        "margins. The result is the same, but the timings cover only the steps since then.\n",
                        result.rewinds));
    }
    if (result.drift) {
        files_.log(fmt::format("\n  Conserved energy drift: {:.2e} kJ/mol/ps per atom\n", *result.drift));
    }
    print(describePhases(job_, result) + describeSolo(job_, solo) +
          fmt::format("\nState hash: {}\n", formatHash(result.finalState.hash())));
    const std::string performance = describePerformance(job_, result);
    files_.log(fmt::format("{}Finished mdrun on rank 0 {}\n", performance, timeOfDay()));
    fmt::print(stderr, "{}", performance);
}

void Recorder::recordFailure(const Error& error) noexcept try {
    files_.log(fmt::format("\nThe run failed: {}\n", error.what()));
} catch (const std::exception&) {
    return;
}

void Recorder::announceStart() {
    if (plan_.growing.at(OutputKind::Log).appendsAt) {
        files_.log(
            fmt::format("\n{:-<59}\nRestarting from checkpoint, appending to previous log file.\n\n", ""));
    }
    files_.log(fmt::format(
        "Lockstep {}, started {}. These are Lockstep's figures, not GROMACS's.\nCommand line: {}\n\n",
        kVersion, timeOfDay(), job_.options.commandLine));
    print(describeJob(job_) + describeLinks(job_, links_) + describeNotes(job_.notes) +
          describeNotes(plan_.notes));
}

void Recorder::announceReset(std::int64_t step) {
    files_.log(fmt::format("\nstep {}: resetting all time and cycle counters\n", step));
}

}  // namespace lockstep::mdrun
