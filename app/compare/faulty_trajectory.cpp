#include "app/compare/faulty_trajectory.hpp"

#include "app/io/output_file.hpp"
#include "app/io/trr.hpp"
#include "app/step/simulation.hpp"

namespace lockstep::compare {

void writeFaultyTrajectory(const Job& job, const CompareRequest& request, LinkTransports links) {
    const System& system = job.input.system;
    RunPlan plan = job.plan;
    plan.schedule.intervals.positions = plan.schedule.intervals.velocities = request.frameInterval;
    std::optional<OutputFile> file;
    job.world->onRoot([&] { file.emplace(*request.faultyTrajectory, job.options.output.backup); });
    const auto write = [&](const StepReport& report) {
        if (report.work.writesFrame()) {
            file->write(encodeTrrFrame(*report.snapshot, system.dynamics.timeAt(report.work.step),
                                       system.lambdasAt(report.work.step)[Lambda::Remainder],
                                       {.positions = true, .velocities = true}));
        }
    };
    Injector injector(*request.injection, *job.world);
    links.hooks.push_back(&injector);
    simulate(system, plan, *job.world, links, {.observe = write, .resumeFrom = job.resumedState()});
}

}  // namespace lockstep::compare
