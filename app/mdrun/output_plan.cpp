#include "app/mdrun/output_plan.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "kernels/core/error.hpp"

namespace lockstep::mdrun {
namespace {

namespace fs = std::filesystem;

/// The file name for a numbered part, such as md.part0002.log.
fs::path nameOfPart(const fs::path& path, int part) {
    if (isStream(path)) {
        return path;
    }
    return path.parent_path() /
           fmt::format("{}.part{:04}{}", path.stem().string(), part, path.extension().string());
}

const MarkedFile* findMarked(const Checkpoint& checkpoint, OutputKind kind) {
    const auto found = std::ranges::find(checkpoint.outputs, kind, &MarkedFile::kind);
    return found == checkpoint.outputs.end() ? nullptr : &*found;
}

/// Whether outputs get part numbers. As in GROMACS, once a simulation has used -noappend, all later parts do.
bool numbersParts(const Job& job) {
    const OutputOptions& output = job.options.output;
    if (!output.append) {
        return job.options.run.checkpoint.has_value();
    }
    const MarkedFile* log = job.resumed ? findMarked(*job.resumed, OutputKind::Log) : nullptr;
    return log != nullptr && log->path.filename() == nameOfPart(output.log, job.resumed->part).filename();
}

OutputPlan nameFiles(const Job& job) {
    const OutputOptions& output = job.options.output;
    const Intervals& intervals = job.plan.schedule.intervals;
    OutputPlan plan{.part = job.resumed ? job.resumed->part + 1 : 1};
    const auto nameOf = [&](const fs::path& path) {
        return numbersParts(job) ? nameOfPart(path, plan.part) : path;
    };
    plan.growing[OutputKind::Log] = {nameOf(output.log)};
    if (intervals.positions > 0 || intervals.velocities > 0 || intervals.forces > 0) {
        plan.growing[OutputKind::Trajectory] = {nameOf(output.trajectory)};
    }
    if (intervals.compressedPositions > 0) {
        plan.growing[OutputKind::Compressed] = {nameOf(output.compressed)};
    }
    if (intervals.energyFile > 0) {
        plan.growing[OutputKind::Energies] = {nameOf(output.energies)};
    }
    if (output.configuration) {
        plan.configuration = nameOf(*output.configuration);
    }
    return plan;
}

void requireWritableOutputs(const Job& job, const OutputPlan& plan) {
    const OutputOptions& output = job.options.output;
    std::vector paths{output.checkpoint};
    for (const auto& [kind, file] : plan.growing) {
        paths.push_back(file.path);
    }
    for (const auto& path : {plan.configuration, output.json, output.trace}) {
        if (path) {
            paths.push_back(*path);
        }
    }
    requireWritable(paths, job.options.input.tpr);
    for (const auto& [kind, file] : plan.growing) {
        if (!isStream(file.path) && isBeingWritten(file.path)) {
            throw Error(
                ExitCode::BadInput,
                fmt::format(
                    "{} is being written by another run; wait for that to end, or give another -deffnm",
                    file.path.string()));
        }
    }
}

/// For a -cpi file that does not exist: throws if an earlier run's outputs do. The checkpoint is then
/// probably misnamed, and starting again would waste a job.
void requireFirstRun(const Options& options, OutputPlan& plan) {
    const fs::path& checkpoint = *options.run.checkpoint;
    if (options.output.append && options.given.values.contains("append")) {
        throw Error(ExitCode::BadInput,
                    fmt::format("cannot resume from {}: it does not exist, but -append asks to continue a "
                                "run; leave out -append to let the run start from the input",
                                checkpoint.string()));
    }
    for (const auto& [kind, file] : plan.growing) {
        if (fs::exists(file.path) && !isStream(file.path)) {
            throw Error(
                ExitCode::BadInput,
                fmt::format("cannot resume from {}: it does not exist, but an earlier run has left {}; "
                            "name that run's checkpoint, or leave out -cpi to start again",
                            checkpoint.string(), file.path.string()));
        }
    }
    plan.notes.push_back(fmt::format("The checkpoint {} does not exist, so the run starts from the input.",
                                     checkpoint.string()));
}

/// Decides which outputs are appended to: those whose name and contents match the checkpoint's record. A file
/// under another name or in another folder may start afresh, and so may all if none of the recorded files
/// exists.
void planAppending(const fs::path& path, const Checkpoint& checkpoint, OutputPlan& plan) {
    const auto refuse = [&](const fs::path& file, const char* problem) {
        throw Error(ExitCode::BadInput,
                    fmt::format("cannot resume from {}: {} {}; -noappend writes new files instead",
                                path.string(), file.string(), problem));
    };
    const bool hasAnyOutput = std::ranges::any_of(checkpoint.outputs, [&](const MarkedFile& marked) {
        return fs::exists(path.parent_path() / marked.path);
    });
    for (auto& [kind, file] : plan.growing) {
        if (isStream(file.path)) {
            continue;
        }
        const MarkedFile* marked = findMarked(checkpoint, kind);
        const bool hasName = marked != nullptr && marked->path.filename() == file.path.filename();
        const bool hasPlace = hasName && isSamePlace(path.parent_path() / marked->path, file.path);
        // An empty start would match any file.
        if (hasName && (hasPlace || marked->mark.size > 0) && marked->mark.matches(file.path)) {
            if (access(file.path.c_str(), W_OK) != 0) {
                refuse(file.path, "cannot be written");
            }
            file.appendsAt = marked->mark;
        } else if (hasPlace && hasAnyOutput) {
            refuse(file.path,
                   fs::exists(file.path) ? "has changed since the checkpoint was written" : "is missing");
        } else {
            plan.notes.push_back(
                fmt::format("{} starts afresh, at the checkpoint's step.", file.path.string()));
        }
    }
}

/// Throws if a file that is to be replaced already has as many backups as GMX_MAXBACKUP allows.
void requireRoomForBackups(const OutputOptions& output, const OutputPlan& plan) {
    const auto require = [&](const fs::path& path) {
        if (output.backup && output.mostBackups && fs::exists(path) && !isStream(path) &&
            backupsOf(path) >= *output.mostBackups) {
            throw Error(ExitCode::BadInput, fmt::format("cannot back up {}: GMX_MAXBACKUP allows {} backups; "
                                                        "remove some, or set it to -1 to overwrite",
                                                        path.string(), *output.mostBackups));
        }
    };
    for (const auto& [kind, file] : plan.growing) {
        if (!file.appendsAt) {
            require(file.path);
        }
    }
    if (plan.configuration) {
        require(*plan.configuration);
    }
}

}  // namespace

OutputPlan planOutputs(const Job& job) {
    OutputPlan plan = nameFiles(job);
    requireWritableOutputs(job, plan);
    if (job.resumed) {
        planAppending(*job.options.run.checkpoint, *job.resumed, plan);
    } else if (job.options.run.checkpoint) {
        requireFirstRun(job.options, plan);
    }
    requireRoomForBackups(job.options.output, plan);
    return plan;
}

}  // namespace lockstep::mdrun
