#include "comm/transport/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "comm/transport/hybrid.hpp"

namespace lockstep {

const TransportTraits& traitsOf(TransportKind kind) {
    return kTransports.at(std::ranges::find(kTransports, kind, &TransportTraits::kind) - kTransports.begin());
}

std::string_view nameOf(TransportKind kind) {
    return traitsOf(kind).name;
}

std::optional<TransportKind> transportNamed(std::string_view name) {
    const auto* found = std::ranges::find(kTransports, name, &TransportTraits::name);
    return found == kTransports.end() ? std::nullopt : std::optional(found->kind);
}

std::vector<std::string_view> transportNames() {
    std::vector<std::string_view> names(kTransports.size());
    std::ranges::transform(kTransports, names.begin(), &TransportTraits::name);
    return names;
}

std::string nameOf(const TransportSpec& spec) {
    return spec.fallback ? fmt::format("{}+{}", nameOf(spec.kind), nameOf(*spec.fallback))
                         : std::string(nameOf(spec.kind));
}

std::unique_ptr<Transport> makeTransport(const TransportSpec& spec, const Communicator& world) {
    const TransportTraits& traits = traitsOf(spec.kind);
    if (traits.needsProcesses && world.ranksAreThreads()) {
        throw CollectiveError(ExitCode::Unavailable,
                              "it needs ranks that are processes; start them with mpirun instead of -ntmpi");
    }
    std::unique_ptr<Transport> transport = traits.make(world);
    if (!traits.needsPeerAccess) {
        return transport;
    }
    return makeHybridTransport(world, std::move(transport),
                               spec.fallback ? makeTransport({*spec.fallback}, world) : nullptr);
}

}  // namespace lockstep
