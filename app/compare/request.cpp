#include "app/compare/request.hpp"

#include <algorithm>

#include "app/cli/flag_reader.hpp"

namespace lockstep::compare {
namespace {

/// Shortens a long run unless -nsteps is given. The input's length is not known before the job is planned.
void limitLength(Job& job) {
    constexpr std::int64_t kMostSteps = 10'000;
    Schedule& schedule = job.plan.schedule;
    const std::int64_t steps = std::max(kMostSteps, 2 * job.options.run.length.resetStep.value_or(0));
    if (job.options.run.length.steps || *schedule.lastStep - schedule.reportsFrom <= steps) {
        return;
    }
    job.notes.push_back(fmt::format("Each run takes {} of the input's {} steps; -nsteps sets another length.",
                                    steps, *schedule.lastStep - schedule.reportsFrom));
    schedule.lastStep = schedule.reportsFrom + steps;
    schedule.resetStep = schedule.reportsFrom + job.options.run.length.resetStep.value_or(steps / 2);
}

Injection readInjection(const FlagReader& flags, const RunPlan& plan) {
    const std::string name = *flags.text("inject");
    const auto* kind = std::ranges::find(Injection::kNames, name);
    if (kind == Injection::kNames.end()) {
        refuse(fmt::format("-inject takes stale, flip, drop or hang, not '{}'", name));
    }
    const std::string link = flags.text("inject-link").value_or(plan.hasHalo() ? "halo" : "pme");
    if (link != "halo" && link != "pme") {
        refuse(fmt::format("-inject-link takes halo or pme, not '{}'", link));
    }
    if (flags.text("inject-link") && !(link == "halo" ? plan.hasHalo() : plan.hasMeshLink())) {
        refuse(fmt::format("-inject-link {}: this layout has no such link", link));
    }
    const std::int64_t first = plan.schedule.reportsFrom;
    const std::int64_t last = *plan.schedule.lastStep;
    if (last == first) {
        refuse("-inject needs a run of at least one step");
    }
    const ChannelInfo::Link toMesh =
        plan.ranks.pmeRanks > 0 ? ChannelInfo::Link::Pme : ChannelInfo::Link::Mesh;
    return {static_cast<Injection::Kind>(kind - Injection::kNames.begin()),
            flags.number("inject-step", first + 1, last).value_or((first + last + 1) / 2),
            link == "halo" ? ChannelInfo::Link::Halo : toMesh};
}

}  // namespace

RunRequest requestForComparing(RunRequest request) {
    request.length.resetHalfway = true;
    IntervalRequest& intervals = request.intervals;
    intervals.positions = intervals.velocities = intervals.forces = intervals.compressedPositions = 0;
    request.traces = false;
    return request;
}

int frameIntervalOf(const Options& options, const Dynamics& dynamics) {
    if (options.run.intervals.positions == 0) {
        refuse("-nstxout 0 writes no frames, and the check needs them");
    }
    // Each step with a coupling adds to the time that the check takes.
    constexpr int kMostCouplings = 5;
    int interval = 20;
    for (const int coupling : {dynamics.intervals.thermostat, dynamics.intervals.barostat}) {
        interval =
            coupling > 0 && coupling < interval ? std::min(interval, kMostCouplings * coupling) : interval;
    }
    return options.run.intervals.positions.value_or(interval);
}

CompareRequest readRequest(Job& job) {
    constexpr int kMostRepeats = 10'000;
    constexpr double kUsualJitter = 500;
    limitLength(job);
    const FlagReader flags(job.options.given);
    if (flags.text("control")) {
        refuse("-control goes with two trajectories: lockstep compare A.trr B.trr -control C.trr");
    }
    if (flags.text("keep")) {
        refuse("-keep needs -gmx");
    }
    CompareRequest request{.injectsOnce = flags.isOn("inject-once"),
                           .gromacs = readGromacsVersionFlag(job.options.given)};
    request.repeats = flags.number("repeats", 1, kMostRepeats).value_or(request.repeats);
    if (flags.text("jitter")) {
        request.jitterMicroseconds =
            flags.text("jitter") == "" ? kUsualJitter : flags.number("jitter", 1.0, 1e6);
        job.notes.emplace_back("-jitter delays the ranks, so the timings do not measure the transports.");
    }
    if (flags.text("inject")) {
        request.injection = readInjection(flags, job.plan);
        job.notes.push_back(
            fmt::format("-inject {} corrupts one message at step {}, so the verdict should be FAIL.",
                        *flags.text("inject"), request.injection->step));
    } else if (flags.text("inject-step") || flags.text("inject-link") || request.injectsOnce) {
        refuse("-inject-step, -inject-link and -inject-once need -inject");
    }
    if (flags.text("inject-trr")) {
        if (!request.injection || request.injection->kind == Injection::Kind::Hang) {
            refuse("-inject-trr needs -inject stale, flip or drop");
        }
        request.faultyTrajectory = *flags.text("inject-trr");
        request.frameInterval = frameIntervalOf(job.options, job.input.system.dynamics);
    }
    return request;
}

}  // namespace lockstep::compare
