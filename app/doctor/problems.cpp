#include "app/doctor/problems.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "app/doctor/slow_pairs.hpp"
#include "comm/probe/probe.hpp"

namespace lockstep::doctor {
namespace {

bool isRequiredButUnavailable(const PathResult& path) {
    return path.isRequired && !path.reason.empty();
}

void checkPaths(const Measurements& measurements, std::vector<Problem>& problems) {
    for (const PathResult& path : measurements.paths()) {
        if (path.wrongData) {
            problems.push_back(
                {Severity::Error, fmt::format("Over {}, {}", path.name, path.reason),
                 fmt::format("Do not use {} here. Try another MPI or UCX, and check the IOMMU and ACS",
                             path.name)});
        } else if (isRequiredButUnavailable(path)) {
            problems.push_back({Severity::Error,
                                fmt::format("The {} transport is unavailable: {}", path.name, path.reason),
                                fmt::format("Remove that cause, or leave {} out of -comm", path.name)});
        }
    }
    if (!measurements.unfinished.empty()) {
        problems.push_back({measurements.unfinishedIsExtra ? Severity::Warning : Severity::Error,
                            fmt::format("The probe of {} did not end", measurements.unfinished),
                            "Standard error has the diagnosis. Name the other transports with -comm"});
    }
}

/// If `peer` fails between ranks that have peer access, the likely cause is that they cannot share memory.
void checkSharedMemory(const Facts& facts, const Measurements& measurements, std::vector<Problem>& problems) {
    const PathResult* peer = measurements.find(TransportKind::Peer);
    if (peer != nullptr && !peer->available && !peer->wrongData &&
        !inReach(facts, pairsToTime(facts)).empty()) {
        problems.push_back({Severity::Warning,
                            fmt::format("Ranks of a node cannot share memory: {}", peer->reason),
                            "Start them in one container, with room in /dev/shm: --ipc=host for Docker"});
    }
}

std::vector<std::string_view> transportsNeedingCudaAwareMpi() {
    std::vector<std::string_view> names;
    for (const TransportTraits& transport : kTransports) {
        if (transport.needsCudaAwareMpi) {
            names.push_back(transport.name);
        }
    }
    return names;
}

void checkCudaSupport(const Facts& facts, const Measurements& measurements, std::vector<Problem>& problems) {
    const std::optional<bool> measured = measurements.movedDeviceBuffers(facts);
    if (measured == false) {
        problems.push_back({Severity::Warning,
                            fmt::format("{} is not CUDA-aware as measured{}, so {} cannot run", facts.mpi,
                                        facts.claimsCuda == true ? ", although it claims to be" : "",
                                        fmt::join(transportsNeedingCudaAwareMpi(), " and ")),
                            howToMakeCudaAware(facts.mpi)});
        if (facts.environment.contains("GMX_FORCE_GPU_AWARE_MPI")) {
            problems.push_back({Severity::Warning,
                                "GMX_FORCE_GPU_AWARE_MPI vouches for an MPI that failed its probe",
                                "Unset it, or runs will crash"});
        }
    } else if (measured == true && facts.claimsCuda != true) {
        problems.push_back(
            {Severity::Warning,
             fmt::format("{} moves device buffers but does not claim to, so programs that ask it "
                         "will stage their messages",
                         facts.mpi),
             "Set GMX_FORCE_GPU_AWARE_MPI=1 for GROMACS"});
    }
}

/// Warns if `direct` is slow on device buffers. It compares the largest messages, for which a copy through
/// the host shows most.
void checkSpeed(const Facts& facts, const Measurements& measurements, std::vector<Problem>& problems) {
    constexpr double kWithinNoise = 0.9;
    constexpr double kFractionOfLink = 0.25;
    const PathResult* direct = measurements.find(TransportKind::Direct);
    if (!facts.onDevice || direct == nullptr) {
        return;
    }
    for (const LinkTimes& link : direct->links) {
        const auto timeOver = [&](const PathResult* other) -> std::optional<double> {
            if (other == nullptr) {
                return std::nullopt;
            }
            const auto same = std::ranges::find(other->links, link.ranks, &LinkTimes::ranks);
            return same != other->links.end() ? std::optional(same->samples.back().seconds) : std::nullopt;
        };
        const Sample& own = link.samples.back();
        const auto warn = [&](const char* comparison, double seconds) {
            problems.push_back(
                {Severity::Warning,
                 fmt::format("Between ranks {} and {}, direct is {}: {:.0f} against {:.0f} us for {} bytes",
                             link.ranks.first, link.ranks.second, comparison, own.seconds * 1e6,
                             seconds * 1e6, own.bytes),
                 onOneNode(facts, link.ranks) ? "Use -comm peer. MPI may be staging by itself: let UCX_TLS "
                                                "include cuda_ipc, let the ranks see each other's GPU, "
                                                "and run MPS where they share one"
                                              : "Check the prerequisites of GPUDirect RDMA, and that "
                                                "UCX_NET_DEVICES names each GPU's nearest port"});
        };
        const std::optional<double> staged = timeOver(measurements.find(TransportKind::Staged));
        const std::optional<double> raw = timeOver(measurements.peerCopy ? &*measurements.peerCopy : nullptr);
        if (staged && own.seconds > kWithinNoise * *staged) {
            warn("no faster than staged", *staged);
        } else if (raw && *raw < kFractionOfLink * own.seconds && !facts.ranksShareGpu) {
            warn("far slower than a peer copy", *raw);
        }
    }
}

/// Says so if MPI itself takes most of the time of `staged`, because that flatters every speed-up over it.
void checkHostMpi(const Facts& facts, const Measurements& measurements, std::vector<Problem>& problems) {
    constexpr double kMost = 2.0 / 3;
    const PathResult* staged = measurements.find(TransportKind::Staged);
    if (!facts.onDevice || staged == nullptr || !measurements.hostMpi) {
        return;
    }
    for (const LinkTimes& link : measurements.hostMpi->links) {
        const auto whole = std::ranges::find(staged->links, link.ranks, &LinkTimes::ranks);
        const Sample& own = link.samples.back();
        if (onOneNode(facts, link.ranks) && whole != staged->links.end() &&
            own.seconds > kMost * whole->samples.back().seconds) {
            problems.push_back(
                {Severity::Note,
                 fmt::format("Between ranks {} and {}, MPI itself limits staged: {} bytes "
                             "take {:.0f} us between host buffers, and {:.0f} us staged",
                             link.ranks.first, link.ranks.second, own.bytes, own.seconds * 1e6,
                             whole->samples.back().seconds * 1e6),
                 "Quote that time with any speed-up over staged. With -ntmpi, staged needs no MPI"});
        }
    }
}

/// Keeps the first problem with each fix, and adds how many more there are.
std::vector<Problem> mergeByFix(const std::vector<Problem>& problems) {
    std::vector<Problem> kinds;
    for (Problem problem : problems) {
        if (std::ranges::count(kinds, problem.fix, &Problem::fix) == 0) {
            const auto others = std::ranges::count(problems, problem.fix, &Problem::fix) - 1;
            problem.what += others > 0 ? fmt::format(" (and {} more like it)", others) : "";
            kinds.push_back(std::move(problem));
        }
    }
    return kinds;
}

}  // namespace

const char* nameOf(Severity severity) {
    constexpr std::array kNames{"error", "warning", "note"};
    return kNames.at(static_cast<std::size_t>(severity));
}

std::vector<Problem> findProblems(const Facts& facts, const Measurements& measurements) {
    std::vector<Problem> problems;
    checkPaths(measurements, problems);
    checkSharedMemory(facts, measurements, problems);
    checkCudaSupport(facts, measurements, problems);
    checkSpeed(facts, measurements, problems);
    checkHostMpi(facts, measurements, problems);
    std::ranges::copy(findSlowPairs(facts, measurements), std::back_inserter(problems));
    std::ranges::copy(findMachineProblems(facts), std::back_inserter(problems));
    std::ranges::stable_sort(problems, {}, &Problem::severity);
    return mergeByFix(problems);
}

Verdict verdictOf(const Measurements& measurements) {
    const std::vector<PathResult> paths = measurements.paths();
    if (std::ranges::any_of(paths, &PathResult::wrongData)) {
        return Verdict::Fail;
    }
    const bool isComplete = (measurements.unfinished.empty() || measurements.unfinishedIsExtra) &&
                            std::ranges::none_of(paths, isRequiredButUnavailable);
    return isComplete ? Verdict::Pass : Verdict::Unavailable;
}

}  // namespace lockstep::doctor
