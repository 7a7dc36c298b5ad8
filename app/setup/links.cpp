#include "app/setup/links.hpp"

namespace lockstep {

LinkTransports Links::transports() const {
    const auto specOf = [](const std::optional<TransportChoice>& choice) {
        return choice ? std::optional(choice->spec) : std::nullopt;
    };
    return {specOf(halo), specOf(mesh)};
}

Links chooseLinks(const Job& job, const Communicator& world, const std::optional<std::string>& asked) {
    const RunPlan& plan = job.plan;
    const auto nameFor = [&](const std::optional<std::string>& flag) {
        return flag == "auto" ? std::nullopt : (flag ? flag : asked);
    };
    const auto choose = [&](const std::optional<std::string>& name, Side side) {
        const std::size_t bytes = sizeof(Position) * plan.grouping.slotCount() / plan.ranks.particleRanks();
        return chooseTransport(name, job.environment, [&](const TransportSpec& spec) {
            return probeTransport(spec, world, side, bytes);
        });
    };
    const std::optional<std::string> haloName = nameFor(job.options.haloTransport);
    const std::optional<std::string> meshName = nameFor(job.options.meshTransport);

    Links links;
    if (plan.hasMeshLink()) {
        links.mesh = choose(meshName, plan.linkSide(world.rank()));
    }
    if (plan.hasHalo()) {
        const bool sameQuestion =
            links.mesh && haloName == meshName && plan.placement.mesh == plan.placement.update;
        links.halo = sameQuestion
                         ? links.mesh
                         : choose(haloName, plan.usesGpu(world.rank()) ? plan.placement.update : Side::Host);
    }
    return links;
}

}  // namespace lockstep
