#include "app/setup/links.hpp"

namespace lockstep {

LinkTransports Links::transports() const {
    const auto specOf = [](const std::optional<TransportChoice>& choice) {
        return choice ? std::optional(choice->spec) : std::nullopt;
    };
    return {specOf(halo), specOf(mesh)};
}

Links chooseLinks(const Job& job, const LinkRequest& request) {
    const Communicator& world = *job.world;
    const RunPlan& plan = job.plan;
    const auto choose = [&](std::optional<TransportKind> asked, Side side) {
        const std::size_t bytes = sizeof(Position) * plan.grouping.slotCount() / plan.ranks.ppRanks();
        return chooseTransport(asked, job.environment, [&](const TransportSpec& spec) {
            return probeTransport(spec, world, side, bytes);
        });
    };

    Links links;
    if (plan.hasMeshLink()) {
        links.mesh = choose(request.mesh, plan.linkSide(world.rank()));
    }
    if (plan.hasHalo()) {
        const bool sameQuestion =
            links.mesh && request.halo == request.mesh && plan.placement.mesh == plan.placement.update;
        links.halo = sameQuestion ? links.mesh
                                  : choose(request.halo,
                                           plan.usesGpu(world.rank()) ? plan.placement.update : Side::Host);
    }
    return links;
}

}  // namespace lockstep
