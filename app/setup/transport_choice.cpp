#include "app/setup/transport_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

namespace lockstep {
namespace {

constexpr const char* kDisableDirect = "GMX_DISABLE_DIRECT_GPU_COMM";
constexpr const char* kForceAware = "GMX_FORCE_GPU_AWARE_MPI";
constexpr std::array kEnableDirect{"GMX_ENABLE_DIRECT_GPU_COMM", "GMX_GPU_DD_COMMS", "GMX_GPU_PME_PP_COMMS"};

std::optional<TransportChoice> choiceByVariables(const Environment& environment) {
    if (environment.contains(kDisableDirect)) {
        return TransportChoice{{TransportKind::Staged}, fmt::format("chosen by {}", kDisableDirect)};
    }
    for (const char* variable : kEnableDirect) {
        if (environment.contains(variable)) {
            return TransportChoice{{TransportKind::Direct}, fmt::format("chosen by {}", variable)};
        }
    }
    return std::nullopt;
}

/// Probes transports one by one, and keeps the fastest that passed and the result of each for the log.
class TransportProbes {
public:
    explicit TransportProbes(const Probe& probe) : probe_(probe) {}

    ProbeResult run(const TransportSpec& spec) {
        ProbeResult result = probe_(spec);
        results_.push_back(result.failure.empty()
                               ? fmt::format("{} {:.0f} us", nameOf(spec), result.seconds * 1e6)
                               : fmt::format("{} failed: {}", nameOf(spec), result.failure));
        if (result.failure.empty() && result.seconds < leastSeconds_) {
            fastest_ = spec;
            leastSeconds_ = result.seconds;
        }
        return result;
    }

    [[nodiscard]] const std::optional<TransportSpec>& fastest() const { return fastest_; }
    [[nodiscard]] std::string results() const { return fmt::format("{}", fmt::join(results_, "; ")); }

private:
    const Probe& probe_;
    std::optional<TransportSpec> fastest_;
    double leastSeconds_ = HUGE_VAL;
    std::vector<std::string> results_;
};

/// `rma` and `nvshmem` run only when asked for: the one is `direct` with a handshake and a copy added, the
/// other takes seconds to start, and a library that cannot serve them may end the process.
TransportChoice fastestTransport(const Environment& environment, const Probe& probe) {
    const bool forcedAware = environment.contains(kForceAware);
    TransportProbes probes(probe);
    probes.run({TransportKind::Staged});
    const bool directWorks = !forcedAware && probes.run({TransportKind::Direct}).failure.empty();
    std::optional<TransportSpec> forAnyLink = probes.fastest();
    const ProbeResult peer = probes.run({TransportKind::Peer});
    // Between nodes the network sets the probe's time for both, so noise would decide.
    const bool directBetweenNodes = peer.spansNodes && directWorks;
    if (directBetweenNodes) {
        forAnyLink = {TransportKind::Direct};
    }
    if (peer.reachesSomeLinks && forAnyLink) {
        // The slowest link sets the probe's time, so the mixture is a gain even where it only ties.
        const TransportSpec mixture{TransportKind::Peer, forAnyLink->kind};
        if (probes.run(mixture).failure.empty()) {
            const TransportKind rest = forcedAware ? TransportKind::Direct : forAnyLink->kind;
            return {{TransportKind::Peer, rest},
                    fmt::format("peer for the links that it reaches and {} for the rest ({})", nameOf(rest),
                                probes.results())};
        }
    }
    if (directBetweenNodes) {
        return {*forAnyLink, fmt::format("the choice between nodes ({})", probes.results())};
    }
    if (forcedAware && probes.fastest() != TransportSpec{TransportKind::Peer}) {
        return {{TransportKind::Direct},
                fmt::format("chosen by {}, without a probe ({})", kForceAware, probes.results())};
    }
    if (!probes.fastest()) {
        throw CollectiveError(ExitCode::Unavailable,
                              fmt::format("no transport works here: {}", probes.results()));
    }
    return {*probes.fastest(), fmt::format("the fastest that passed its probe ({})", probes.results())};
}

}  // namespace

void requireWorking(const TransportSpec& spec, const Environment& environment, const Probe& probe) {
    if (spec.kind == TransportKind::Direct && environment.contains(kForceAware)) {
        return;
    }
    if (const ProbeResult result = probe(spec); !result.failure.empty()) {
        throw CollectiveError(
            ExitCode::Unavailable,
            fmt::format("the {} transport is unavailable: {}", nameOf(spec), result.failure),
            result.wrongData ? ErrorCause::WrongData : ErrorCause::Other);
    }
}

TransportChoice chooseTransport(std::optional<TransportKind> asked, const Environment& environment,
                                const Probe& probe) {
    const std::optional<TransportChoice> named =
        asked ? TransportChoice{{*asked}, "chosen by -comm"} : choiceByVariables(environment);
    if (!named) {
        return fastestTransport(environment, probe);
    }
    requireWorking(named->spec, environment, probe);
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
