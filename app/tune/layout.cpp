#include "app/tune/layout.hpp"

#include <fmt/format.h>

#include <tuple>

#include "decomposition/rank_layout.hpp"

namespace lockstep::tune {
namespace {

/// Orders transports by what a site must provide for them. Among those that need nothing special, `staged`
/// comes last, after auto.
auto transportPreference(std::optional<TransportKind> transport) {
    const TransportTraits traits = transport ? traitsOf(*transport) : TransportTraits{};
    return std::tuple(traits.needsProcesses, traits.needsGpu, transport == TransportKind::Staged, !transport,
                      transport);
}

}  // namespace

bool isSamePlacement(const Placement& a, const Placement& b) {
    return std::ranges::all_of(kTasks, [&](Task task) { return sideOf(a, task) == sideOf(b, task); });
}

bool Layout::operator==(const Layout& other) const {
    const auto members = [](const Layout& layout) {
        return std::tie(layout.nodes, layout.gpus, layout.cores, layout.ranks, layout.npme, layout.copies,
                        layout.threads, layout.graphs, layout.transport, layout.nstlist,
                        layout.graphsOverRanks);
    };
    return members(*this) == members(other) && isSamePlacement(placement, other.placement);
}

int Layout::tasksOn(Side side) const {
    return static_cast<int>(
        std::ranges::count_if(kTasks, [&](Task task) { return sideOf(placement, task) == side; }));
}

std::string Layout::commName() const {
    return std::string(transport ? nameOf(*transport) : (ranks > 1 ? "auto" : "none"));
}

std::string counted(int count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe(const Layout& layout) {
    return describe(layout, layout.commName());
}

std::string describe(const Layout& layout, std::string_view commLabel) {
    std::string text = layout.nodes > 1 ? counted(layout.nodes, "node") + ", " : "";
    text += (layout.gpus > 0 ? counted(layout.gpus, "GPU") : "CPU") + ", " + counted(layout.cores, "core");
    if (layout.ranks > 1) {
        text += fmt::format(", {} {}", layout.ranks, layout.threads ? "thread ranks" : "processes");
        text += layout.npme > 0 ? fmt::format(" ({} PME)", layout.npme) : "";
        text += commLabel.empty() ? "" : fmt::format(", {}", commLabel);
    }
    if (layout.copies > 1) {
        text += fmt::format(", {} runs at once", layout.copies);
    }
    for (const Task task : kTasks) {
        if (layout.gpus > 0 && sideOf(layout.placement, task) == Side::Host) {
            text += fmt::format(", -{} cpu", flagOf(task));
        }
    }
    text += layout.nstlist > 0 ? fmt::format(", -nstlist {}", layout.nstlist) : "";
    text += layout.graphsOverRanks ? ", graphs" : "";
    return text + (layout.graphs || layout.gpus == 0 ? "" : ", no graphs");
}

bool isSimpler(const Layout& a, const Layout& b) {
    const auto complexity = [](const Layout& layout) {
        return std::tuple(layout.gpus, layout.copies, layout.ranks, !layout.threads,
                          layout.tasksOn(Side::Host), !layout.graphs, layout.graphsOverRanks, layout.nstlist,
                          layout.cores, transportPreference(layout.transport), layout.npme);
    };
    return complexity(a) < complexity(b);
}

std::string whyGromacsCannot(const Layout& layout, const GromacsBuild& build) {
    const bool dividesGpuMesh = layout.npme > 1 && layout.placement.mesh == Side::Device;
    const std::array<std::string, 5> reasons{
        layout.gpus > 0 && build.lacksGpuSupport ? "this GROMACS was built without GPU support" : "",
        whyGromacsCannotStart(build, layout.ranks, layout.threads),
        whyGromacsRefuses(build, layout.placement, layout.ranks, layout.npme),
        dividesGpuMesh && !layout.isDirect() ? "several PME ranks on GPUs need direct communication" : "",
        hasLargePrimeFactor(layout.ranks - layout.npme) ? "the number of PP ranks has a large prime factor"
                                                        : ""};
    const auto* reason = std::ranges::find_if_not(reasons, &std::string::empty);
    return reason == reasons.end() ? "" : *reason;
}

Layout asGromacsRuns(Layout layout) {
    if (layout.ranks > 1 && (layout.transport != TransportKind::Staged || layout.gpus == 0)) {
        layout.transport = TransportKind::Direct;
    }
    return layout;
}

}  // namespace lockstep::tune
