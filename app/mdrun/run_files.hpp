#pragma once

#include <map>

#include "app/mdrun/background_writer.hpp"
#include "app/mdrun/output_plan.hpp"
#include "app/step/simulation.hpp"

namespace lockstep::mdrun {

/// The files that grow during a run, and the checkpoints that record how far. All but the log are encoded and
/// written in the background, so a failure may show only at a later call.
class RunFiles {
public:
    RunFiles(const Job& job, const OutputPlan& plan);

    void log(std::string_view text) { files_.at(OutputKind::Log).write(text); }
    /// Queues a checkpoint. It records the files as they are after all writes queued before it.
    void saveCheckpoint(const SavedState& state);
    /// Writes the step's frames of positions and energies, if it has any.
    void writeFrames(const StepReport& report);
    /// Waits until everything is written.
    void finish() { writer_.finish(); }

private:
    void writeAtoms(const StepWork& work, const Snapshot& snapshot);
    void writeEnergies(const Energies& energies);
    void commit(Checkpoint& checkpoint, const FileMark& logMark);

    const System& system_;
    const OutputOptions& options_;
    std::uint64_t inputIdentity_;
    std::optional<TunedSplit> tunedSplit_;
    int part_;
    bool ownsCheckpoints_;  ///< Whether those at -cpo are of this simulation, so that it may replace them.
    std::map<OutputKind, OutputFile> files_;
    BackgroundWriter writer_;  ///< Last, so that it is done before the files close.
};

}  // namespace lockstep::mdrun
