#include "app/mdrun/run_files.hpp"

#include "app/io/edr.hpp"
#include "app/io/trr.hpp"
#include "app/io/xtc.hpp"

namespace lockstep::mdrun {
namespace {

namespace fs = std::filesystem;

std::size_t bytesIn(const Snapshot& snapshot) {
    return snapshot.positions.size() * (sizeof(Position) + 2 * sizeof(Float3));
}

}  // namespace

RunFiles::RunFiles(const Job& job, const OutputPlan& plan)
    : system_(job.input.system),
      options_(job.options.output),
      inputIdentity_(job.input.identity),
      tunedSplit_(job.input.tunedSplit),
      part_(plan.part),
      ownsCheckpoints_(job.resumed && isSamePlace(*job.options.run.checkpoint, options_.checkpoint)) {
    for (const auto& [kind, file] : plan.growing) {
        files_.emplace(kind, file.appendsAt ? OutputFile(file.path, *file.appendsAt)
                                            : OutputFile(file.path, options_.backup));
    }
}

void RunFiles::saveCheckpoint(const SavedState& state) {
    writer_.submit(bytesIn(state.atoms),
                   [this, checkpoint = Checkpoint{inputIdentity_, part_, state, tunedSplit_},
                    logMark = files_.at(OutputKind::Log).mark()]() mutable { commit(checkpoint, logMark); });
}

void RunFiles::writeFrames(const StepReport& report) {
    writer_.throwIfFailed();
    const StepWork& work = report.work;
    if (work.writesPositions || work.writesVelocities || work.writesForces || work.writesCompressed) {
        writer_.submit(bytesIn(*report.snapshot),
                       [this, work, snapshot = *report.snapshot] { writeAtoms(work, snapshot); });
    }
    if (work.writesEnergies) {
        writer_.submit(sizeof(Energies), [this, energies = *report.energies] { writeEnergies(energies); });
    }
}

void RunFiles::writeAtoms(const StepWork& work, const Snapshot& snapshot) {
    const double time = system_.dynamics.timeAt(work.step);
    if (work.writesPositions || work.writesVelocities || work.writesForces) {
        const double lambda = system_.lambdasAt(work.step)[Lambda::Remainder];
        files_.at(OutputKind::Trajectory)
            .write(encodeTrrFrame(snapshot, time, lambda,
                                  {work.writesPositions, work.writesVelocities, work.writesForces}));
    }
    if (work.writesCompressed) {
        files_.at(OutputKind::Compressed)
            .write(encodeXtcFrame(snapshot, time, system_.dynamics.compressedPrecision,
                                  system_.topology.compressedGroups));
    }
}

void RunFiles::writeEnergies(const Energies& energies) {
    OutputFile& file = files_.at(OutputKind::Energies);
    file.write((file.isEmpty() ? encodeEdrHeader(energies) : "") +
               encodeEdrFrame(energies, system_.dynamics));
}

/// Syncs the outputs and then writes the checkpoint, so that it never records more than is on disk. `logMark`
/// is where the log ended when the checkpoint was taken; it has grown since.
void RunFiles::commit(Checkpoint& checkpoint, const FileMark& logMark) {
    const fs::path& path = options_.checkpoint;
    const fs::path folder = fs::absolute(path).parent_path();
    for (const auto& [kind, file] : files_) {
        if (!isStream(file.path())) {
            file.sync();
            const fs::path place = fs::proximate(fs::absolute(file.path()).parent_path(), folder);
            checkpoint.outputs.push_back({kind, (place / file.path().filename()).lexically_normal(),
                                          kind == OutputKind::Log ? logMark : file.mark()});
        }
    }
    if (!std::exchange(ownsCheckpoints_, true) && options_.backup) {
        backUp(previousOf(path));
        backUp(path);
    }
    writeCheckpoint(path, checkpoint);
}

}  // namespace lockstep::mdrun
