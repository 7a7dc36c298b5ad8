#pragma once

#include <optional>

#include "app/step/peers.hpp"
#include "app/step/run_plan.hpp"
#include "decomposition/barostat_link.hpp"
#include "decomposition/domain_sums.hpp"

namespace lockstep {

/// A PP rank's part in the sums over ranks that the thermostat, the barostat and centre-of-mass removal need.
/// With `Peers::sumsOnStreams` they are messages like the halo's, and no GPU waits for a host.
class CouplingSums {
public:
    /// `stream` is the update's. Does not communicate.
    CouplingSums(const System& system, const RunPlan& plan, const Peers& peers, const Stream& stream);

    /// To be called once the transports are committed. Until then, sums go through the hosts.
    void useChannels() { hasChannels_ = true; }

    /// Replaces each integer by its sum over the PP ranks, in the order of the stream. Collective over those.
    void add(std::span<std::int64_t> sums);

    // The rest needs `Peers::sumsOnStreams`.

    /// Queues the sum over all ranks of what kernels have reported in `own`, and clears its energies.
    void addForBarostat(GlobalSums* own);
    /// That sum. Of a fault it tells only that there was one.
    [[nodiscard]] GlobalSums* forBarostat() const { return total_.data(); }
    /// Queues the message that gives the PME ranks the box.
    void shareBox(const Geometry* geometry);

private:
    const Communicator& ranks_;
    const Stream& stream_;
    bool hasChannels_ = false;
    std::optional<DomainSums> domains_;
    std::optional<BarostatLinks> pmeRanks_;
    Buffer<GlobalSums> total_;
};

}  // namespace lockstep
