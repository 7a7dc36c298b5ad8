#include "app/step/domain_summary.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

namespace lockstep {
namespace {

/// 0 where the system does not say.
std::int64_t readResidentBytes() {
    std::int64_t mappedPages = 0;
    std::int64_t residentPages = 0;
    std::ifstream("/proc/self/statm") >> mappedPages >> residentPages;
    return residentPages * sysconf(_SC_PAGESIZE);
}

/// At most 20 ms old: asking takes as long as a small system's step, and the GPU is idle meanwhile.
std::int64_t residentBytes() {
    thread_local std::chrono::steady_clock::time_point expiry;
    thread_local std::int64_t bytes = 0;
    if (const auto now = std::chrono::steady_clock::now(); now >= expiry) {
        bytes = readResidentBytes();
        expiry = now + std::chrono::milliseconds(20);
    }
    return bytes;
}

}  // namespace

std::vector<DomainSummary> divideCompletely(const Communicator& world, std::int64_t bondedTerms,
                                            const std::function<DomainSummary(bool widen)>& divide) {
    // By then a halo has long covered any box, and only a fault in the program or a transport can lose a
    // term.
    constexpr int kMostAttempts = 40;
    std::int64_t found = 0;
    for (int attempt = 0; attempt < kMostAttempts && found <= bondedTerms; ++attempt) {
        DomainSummary own = divide(attempt > 0 && found < bondedTerms);
        own.residentBytes = residentBytes();
        std::vector<DomainSummary> summaries = world.allGather(own);
        found = 0;
        for (const DomainSummary& summary : summaries) {
            found += summary.bondedTerms;
        }
        if (found == bondedTerms && std::ranges::none_of(summaries, &DomainSummary::mustRedivide)) {
            return summaries;
        }
    }
    throw CollectiveError(
        ExitCode::RunFailed,
        fmt::format("the ranks hold {} bonded terms, but the topology has {}", found, bondedTerms));
}

int ownerOf(const std::vector<DomainSummary>& summaries, Position point) {
    const auto holds = [point](const DomainSummary& summary) { return summary.domain.contains(point); };
    return static_cast<int>(std::ranges::find_if(summaries, holds) - summaries.begin());
}

}  // namespace lockstep
