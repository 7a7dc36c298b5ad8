#include "app/report/json.hpp"

#include <fmt/chrono.h>

#include "app/host/nvml.hpp"
#include "app/report/log_text.hpp"

namespace lockstep {

Json toJson(const RankLayout& ranks) {
    return {{"pp", ranks.ppRanks()}, {"pme", ranks.pmeRanks}, {"grid", toJson(ranks.grid)}};
}

Json splitOf(const Interactions& interactions) {
    if (!interactions.usesMesh) {
        return nullptr;
    }
    const std::optional<CompactScreening> screening = interactions.compactScreening;
    return {{"tuned", screening.has_value()},
            {"cutoff", interactions.coulombEnd()},
            {"mesh", toJson(interactions.meshSize)},
            {"order", interactions.splineOrder},
            {"broad_share", screening ? Json(screening->broadShare) : Json()}};
}

const char* nameOf(std::optional<Side> side) {
    return !side ? "none" : (side == Side::Device ? "gpu" : "cpu");
}

Json textOrNull(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

std::string dateAndTime() {
    return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
}

Json header(const char* command, const Input& input) {
    return {{"schema", 1},
            {"version", kVersion},
            {"command", command},
            {"host", hostName()},
            {"date", dateAndTime()},
            {"gpu", nullptr},
            {"driver", textOrNull(driverVersion())},
            {"mpi", Communicator::library()},
            {"gromacs_version", nullptr},
            {"input", input.name},
            {"input_hash", formatHash(input.hash)},
            {"atoms", input.system.atoms()},
            {"left_out_features", input.leftOut}};
}

Json jobHeader(const char* command, const Job& job) {
    const Placement& placement = job.plan.placement;
    const Schedule& schedule = job.plan.schedule;
    Json json = header(command, job.input);
    for (const RankHardware& rank : job.machine.ranks) {
        if (json["gpu"].is_null() && !rank.gpuName.empty()) {
            json["gpu"] = rank.gpuName;
        }
    }
    json["shared_gpu"] = job.machine.ranksShareGpu();
    json["shared_gpu_without_mps"] = job.machine.processesShareGpuWithoutMps();
    json["first_step"] = schedule.reportsFrom;
    json["steps"] = schedule.lastStep.value_or(schedule.reportsFrom) - schedule.reportsFrom;
    json["ranks"] = toJson(job.plan.ranks);
    json["ranks_are_threads"] = job.machine.ranksAreThreads;
    json["placement"] = {{"nb", nameOf(placement.pairs)},
                         {"pme", nameOf(placement.mesh)},
                         {"bonded", nameOf(placement.bonded)},
                         {"update", nameOf(placement.update)}};
    json["pme_split"] = splitOf(job.input.system.interactions);
    json["pair_list"] = {
        {"nstlist", schedule.lists.searchInterval},
        {"rlist", schedule.lists.outerRadius},
        {"nstprune", schedule.lists.pruneInterval},
        {"rlist_inner", schedule.lists.innerRadius},
        {"rlist_near", schedule.lists.nearRadius > 0 ? Json(schedule.lists.nearRadius) : Json()}};
    return json;
}

std::string dump(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace lockstep
