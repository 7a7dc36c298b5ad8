#include "app/doctor/workload.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/flag_reader.hpp"
#include "app/setup/links.hpp"
#include "app/step/simulation.hpp"

namespace lockstep::doctor {
namespace {

/// The messages of all ranks in the first step, without the empty ones, which no transport sends.
std::vector<TraceEvent> messagesOfFirstStep(const Job& job) {
    const RunResult result =
        simulate(job.input.system, job.plan, *job.world,
                 chooseLinks(job, {TransportKind::Staged, TransportKind::Staged}).transports(),
                 {.observe = [](const StepReport&) {}});
    std::vector<TraceEvent> messages;
    for (const std::vector<TraceEvent>& trace : result.traceByRank) {
        std::ranges::copy_if(trace, std::back_inserter(messages),
                             [](const TraceEvent& event) { return event.bytes > 0; });
    }
    return job.world->broadcast(messages);
}

std::vector<PhaseMessages> byPhase(const std::vector<TraceEvent>& messages) {
    std::map<Phase, std::vector<std::size_t>> sizes;
    for (const TraceEvent& message : messages) {
        sizes[message.phase].push_back(message.bytes);
    }
    std::vector<PhaseMessages> phases;
    phases.reserve(sizes.size());
    for (const auto& [phase, bytes] : sizes) {
        phases.push_back({labelOf(phase).name, static_cast<int>(bytes.size()), std::ranges::min(bytes),
                          std::ranges::max(bytes)});
    }
    return phases;
}

Workload trace(const Options& options, const Communicator& world) {
    const RunRequest& asked = options.run;
    const RunRequest firstStep{.placement = asked.placement,
                               .layout = asked.layout,
                               .hardware = asked.hardware,
                               .length = {.steps = 0},
                               .numerics = asked.numerics,
                               .traces = true};
    Job job = prepareJob(options, firstStep, world);
    std::vector<PhaseMessages> messages =
        byPhase(world.size() > 1 ? messagesOfFirstStep(job) : std::vector<TraceEvent>{});
    return {std::move(job.input), std::move(messages)};
}

}  // namespace

Workload traceWorkload(const Options& options, const Communicator& world) {
    const FlagReader flags(options.given);
    const bool isNamed = flags.text("s") || flags.text("system") || flags.text("replicate");
    if (std::error_code ignored;
        !world.onAnyRank(isNamed || std::filesystem::exists(options.input.tpr, ignored))) {
        return {};
    }
    try {
        return trace(options, world);
    } catch (const CollectiveError& error) {
        // Only a bad input that was named is fatal. The measurements will report a transport that fails.
        if (isNamed && error.code() != ExitCode::Unavailable) {
            throw;
        }
        if (world.rank() == 0) {
            fmt::print(stderr, "Note: The input's message sizes are left out: {}\n", error.what());
        }
        return {};
    }
}

}  // namespace lockstep::doctor
