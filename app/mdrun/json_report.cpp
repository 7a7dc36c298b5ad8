#include "app/mdrun/json_report.hpp"

#include "app/report/log_text.hpp"

namespace lockstep::mdrun {
namespace {

Json toJson(const Energies& energies) {
    Json terms;
    for (const auto& [name, value] : energies.terms) {
        terms[std::string(name)] = value;
    }
    return terms;
}

Json virialOf(const Energies& energies) {
    const auto [xx, yy, zz, xy, xz, yz] = energies.virial;
    return {xx, xy, xz, xy, yy, yz, xz, yz, zz};
}

Json phasesOf(const RunResult& result) {
    Json phases = Json::array();
    for (int rank = 0; rank < std::ssize(result.phasesByRank); ++rank) {
        for (int phase = 0; phase < kPhases; ++phase) {
            if (const PhaseTime& time = result.phasesByRank[rank][phase];
                time.calls > 0 && static_cast<Phase>(phase) != Phase::DomainForces) {
                const PhaseLabel label = labelOf(static_cast<Phase>(phase));
                phases.push_back(
                    {{"rank", rank},
                     {"name", label.name},
                     {"kind", label.kind},
                     {"on", nameOf(time.side)},
                     {"calls", time.calls},
                     {"ms_per_step", time.seconds * 1e3 / static_cast<double>(result.timedSteps)}});
            }
        }
    }
    return phases;
}

Json overlapOf(const RunPlan& plan, const RunResult& result) {
    const double scale = 1e3 / static_cast<double>(result.timedSteps);
    Json ranks = Json::array();
    for (int rank = 0; plan.hasHalo() && rank < plan.ranks.ppRanks(); ++rank) {
        const Overlap overlap(result.phasesByRank[rank]);
        ranks.push_back({{"rank", rank},
                         {"enabled", plan.overlap},
                         {"interior_ms", overlap.interior * scale},
                         {"communication_ms", overlap.communication * scale},
                         {"boundary_ms", overlap.boundary * scale},
                         {"hidden_share", overlap.hiddenShare()},
                         {"ideal_ms", overlap.ideal() * scale},
                         {"measured_ms", overlap.together * scale}});
    }
    return ranks;
}

Json loadBalanceOf(const RunPlan& plan, const RunResult& result) {
    const LoadHistory& load = result.domains.front().load;
    Json json{{"enabled", load.isBalanced},
              {"pair_work", Json::array()},
              {"imbalance", {{"first", load.first}, {"last", load.last}, {"mean", load.mean()}}}};
    for (const DomainSummary& share : std::span(result.domains).first(plan.ranks.ppRanks())) {
        if (plan.hasHalo()) {
            json["pair_work"].push_back(share.pairWork);
        }
        const Double3 end = share.domain.last.as<double>() + Double3{1, 1, 1};
        json["boundaries"].push_back({{"low", toJson(share.domain.first.as<double>() * (1 / kTicksPerBox))},
                                      {"high", toJson(end * (1 / kTicksPerBox))}});
    }
    return json;
}

}  // namespace

std::string mdrunJson(const Job& job, const Links& links, const RunResult& result, const SoloTimes& solo) {
    Json json = jobHeader("mdrun", job);
    const auto nameOfLink = [](const std::optional<TransportChoice>& link) {
        return link ? nameOf(link->spec) : "none";
    };
    const std::int64_t haloBytes =
        result.bytesPerStep({Phase::HaloPositions, Phase::HaloForces, Phase::HaloConstraints});
    const std::int64_t linkBytes = result.bytesPerStep({Phase::SendPositions, Phase::SendForces});
    const std::int64_t meshBytes = result.bytesPerStep({Phase::MeshHalo, Phase::MeshSolve});
    json["comm"] = {{"halo", nameOfLink(links.halo)},   {"pme", nameOfLink(links.mesh)},
                    {"buffers", job.bufferLabel()},     {"bytes_per_step", haloBytes + linkBytes + meshBytes},
                    {"halo_bytes_per_step", haloBytes}, {"pme_bytes_per_step", linkBytes},
                    {"mesh_bytes_per_step", meshBytes}};
    json["overlap"] = overlapOf(job.plan, result);
    json["load_balance"] = loadBalanceOf(job.plan, result);
    for (const DomainSummary& share : result.domains) {
        json["memory"]["resident_mb"].push_back(static_cast<double>(share.residentBytes) / 1e6);
    }
    json["pair_list"]["entries"] = result.listEntries;
    json["steps"] = result.finalState.step - job.plan.schedule.reportsFrom;
    json["stopped_early"] = result.stoppedEarly;
    json["timed_steps"] = result.timedSteps;
    json["ns_per_day"] = result.nsPerDay();
    json["ms_per_step"] = result.msPerStep();
    json["phases"] = phasesOf(result);
    json["energies"] = {{"first", toJson(result.firstEnergies)}, {"last", toJson(result.lastEnergies)}};
    json["virial"] = {{"first", virialOf(result.firstEnergies)}, {"last", virialOf(result.lastEnergies)}};
    json["energy_drift"] = result.drift ? Json(*result.drift) : Json();
    json["state_hash"] = formatHash(result.finalState.hash());
    for (int rank = 0; rank < std::ssize(solo.msPerStep); ++rank) {
        json["solo"].push_back({{"rank", rank}, {"ms_per_step", solo.msPerStep[rank]}});
    }
    return dump(json);
}

}  // namespace lockstep::mdrun
