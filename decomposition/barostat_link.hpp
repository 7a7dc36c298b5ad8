// Lets PME ranks take part in a barostat's step without their hosts. Each sends its virial to one PP rank,
// and gets the new box from it. Both ends are ordered against a stream, and serve from the transport's next
// commit on.
#pragma once

#include <memory>

#include "comm/transport/message_group.hpp"
#include "decomposition/rank_layout.hpp"
#include "kernels/core/geometry.hpp"
#include "kernels/core/sums.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// The end of a PME rank.
class BarostatLink {
public:
    BarostatLink(Transport& transport, const RankLayout& ranks, int ownRank, const Stream& stream);

    void sendSums(const GlobalSums* sums);
    void receiveBox(Geometry* geometry);

private:
    std::unique_ptr<Channel> channel_;
};

/// The ends of a PP rank. Most have one or none.
class BarostatLinks {
public:
    BarostatLinks(Transport& transport, const RankLayout& ranks, int ownRank, const Stream& stream);

    /// Returns where the stream will have the sums of those PME ranks.
    std::span<const GlobalSums> receiveSums();
    void sendBox(const Geometry* geometry);

private:
    std::vector<std::pair<int, std::unique_ptr<Channel>>> channels_;  ///< With their peers.
    Buffer<GlobalSums> received_;
    MessageGroup messages_;
};

/// Moves a PP rank's energies into `total`, and adds those of its PME ranks. One item.
struct TakeBarostatSums {
    GlobalSums* own;
    const GlobalSums* fromPme;
    int pmeRanks;
    GlobalSums* total;

    LOCKSTEP_HD void operator()(int /*item*/) const {
        total->sums = own->sums;
        own->sums = {};
        bool metFault = own->fault.occurred();
        for (const GlobalSums* other = fromPme; other != fromPme + pmeRanks; ++other) {
            other->sums.addTo(total->sums);
            metFault = metFault || other->fault.occurred();
        }
        total->fault.word = metFault ? 1 : 0;  // So that a sum over ranks counts those that met one.
    }
};

}  // namespace lockstep
