// Forces that depend on sums over atoms of any domain, such as a centre of mass.
#pragma once

#include <functional>
#include <span>

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

/// Queues the replacement of each integer by its sum over all domains. The integers are on the side of the
/// stream that measures. Collective.
using SumOverDomains = std::function<void(std::span<std::int64_t>)>;

/// It runs on the side of the update.
class CollectiveForce {
public:
    virtual ~CollectiveForce() = default;

    /// The most integers that it sums over the domains at once.
    [[nodiscard]] virtual int mostSums() const = 0;
    /// After a repartition, finds the home atoms that it acts on. It may wait for `stream`.
    virtual void findWork(const Stream& /*stream*/) {}
    /// Queues the sums, and the energy. It `searches` in the first step after a repartition. Collective.
    virtual void measure(const Stream& stream, const StepContext& context, bool searches,
                         const SumOverDomains& sumOverDomains) = 0;
    /// Queues the addition of the forces to the interior's. Both must be complete for work on `stream`.
    virtual void apply(const Stream& stream, const StepContext& context) const = 0;
};

template <int Count>
std::span<std::int64_t> integersOf(std::span<Sums<Count>> sums) {
    return {reinterpret_cast<std::int64_t*>(sums.data()), sums.size() * Count};
}

/// Where the energy goes that every domain has computed alike: null on all but the first.
inline EnergySums* sumsOfFirstDomain(const AtomView& atoms, const StepContext& context) {
    return atoms.domain.cell == Int3{} ? context.sums() : nullptr;
}

}  // namespace lockstep
