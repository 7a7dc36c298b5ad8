#include "app/setup/transport_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace lockstep {
namespace {

constexpr const char* kDisableDirect = "GMX_DISABLE_DIRECT_GPU_COMM";
constexpr const char* kForceAware = "GMX_FORCE_GPU_AWARE_MPI";
constexpr std::array kEnableDirect{"GMX_ENABLE_DIRECT_GPU_COMM", "GMX_GPU_DD_COMMS", "GMX_GPU_PME_PP_COMMS"};

std::optional<TransportChoice> choiceByVariables(const Environment& environment) {
    if (environment.contains(kDisableDirect)) {
        return TransportChoice{TransportKind::Staged, fmt::format("chosen by {}", kDisableDirect)};
    }
    for (const char* variable : kEnableDirect) {
        if (environment.contains(variable)) {
            return TransportChoice{TransportKind::Direct, fmt::format("chosen by {}", variable)};
        }
    }
    return std::nullopt;
}

TransportChoice fastestTransport(const Environment& environment, const Probe& probe) {
    std::optional<TransportKind> fastest;
    double leastSeconds = HUGE_VAL;
    std::vector<std::string> findings;
    for (const TransportKind kind : kTransportKinds) {
        const ProbeResult result = probe(kind);
        const bool vouchedFor = kind == TransportKind::Direct && environment.contains(kForceAware);
        if (vouchedFor && !result.failure.empty()) {
            return {kind, fmt::format("chosen by {}, although it failed its probe", kForceAware)};
        }
        findings.push_back(result.failure.empty()
                               ? fmt::format("{} {:.0f} us", nameOf(kind), result.seconds * 1e6)
                               : fmt::format("{} failed: {}", nameOf(kind), result.failure));
        if (result.failure.empty() && result.seconds < leastSeconds) {
            fastest = kind;
            leastSeconds = result.seconds;
        }
    }
    if (!fastest) {
        throw SharedError(ExitCode::Unavailable,
                          fmt::format("no transport works here: {}", fmt::join(findings, "; ")));
    }
    return {*fastest, fmt::format("the fastest that passed its probe ({})", fmt::join(findings, "; "))};
}

}  // namespace

TransportKind transportNamed(const std::string& name) {
    const auto* kind = std::ranges::find(kTransportKinds, name, nameOf);
    if (kind == kTransportKinds.end()) {
        throw SharedError(
            ExitCode::Unavailable,
            fmt::format("the {} transport is unavailable: this version has staged and direct", name));
    }
    return *kind;
}

void requireWorking(TransportKind kind, const Environment& environment, const Probe& probe) {
    if (kind == TransportKind::Direct && environment.contains(kForceAware)) {
        return;
    }
    if (const ProbeResult result = probe(kind); !result.failure.empty()) {
        throw SharedError(ExitCode::Unavailable,
                          fmt::format("the {} transport is unavailable: {}", nameOf(kind), result.failure));
    }
}

TransportChoice chooseTransport(const std::optional<std::string>& asked, const Environment& environment,
                                const Probe& probe) {
    const std::optional<TransportChoice> named =
        asked ? TransportChoice{transportNamed(*asked), "chosen by -comm"} : choiceByVariables(environment);
    if (!named) {
        return fastestTransport(environment, probe);
    }
    requireWorking(named->kind, environment, probe);
    return *named;
}

std::vector<std::string> notesOnTransportVariables(const Environment& environment) {
    std::vector<std::string> notes;
    for (const char* variable : kEnableDirect) {
        if (environment.contains(variable)) {
            notes.push_back(fmt::format(
                "GROMACS 2026 no longer reads {}, because direct communication is its default.", variable));
        }
    }
    if (environment.contains(kForceAware)) {
        notes.push_back(fmt::format("{} overrides detection: MPI is taken to be CUDA-aware.", kForceAware));
    }
    return notes;
}

}  // namespace lockstep
