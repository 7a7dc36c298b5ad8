#include "decomposition/domain_sums.hpp"

#include "kernels/device/launch.hpp"

namespace lockstep {

DomainSums::DomainSums(const Communicator& ranks, Transport& transport, Exchange::Tag tag,
                       const Stream& stream, int mostSums)
    : ranks_(ranks.size()),
      stream_(stream),
      exchange_(transport, tag, ranks.rank(), 1, stream),
      received_(stream, static_cast<std::size_t>(ranks_) * mostSums) {
    exchange_.reserve(routesFor(mostSums), sizeof(std::int64_t));
}

Routes DomainSums::routesFor(int count) const {
    Routes routes;
    for (int rank = 0; rank < ranks_; ++rank) {
        routes.legs.push_back({rank, {0, count}, {rank * count, count}});
    }
    return routes;
}

void DomainSums::add(std::span<std::int64_t> sums) {
    const auto count = static_cast<int>(sums.size());
    exchange_.start(routesFor(count), sums.data(), received_.data());
    exchange_.finish();
    launch(stream_, count, AddRanksSums{received_.data(), ranks_, count, sums.data()});
}

}  // namespace lockstep
