#include "app/report/log_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <map>

namespace lockstep {
namespace {

const char* plural(int count) {
    return count == 1 ? "" : "s";
}

const char* processorName(Side side) {
    return side == Side::Device ? "GPU" : "CPU";
}

const char* roleOf(const RankLayout& ranks, int rank) {
    return ranks.isPmeRank(rank) ? "PME" : "PP";
}

std::string describeMachine(const Machine& machine, const RankLayout& ranks) {
    std::string text = fmt::format(
        "Running on {} node{} with total {} cores, {} processing units, {} compatible GPU{}\n", machine.nodes,
        plural(machine.nodes), machine.cores, machine.processingUnits, machine.gpus, plural(machine.gpus));
    for (int rank = 0; rank < ranks.ranks(); ++rank) {
        const RankHardware& hardware = machine.ranks[rank];
        text += fmt::format("  Rank {} ({}) on {}: {} thread{}, {}\n", rank, roleOf(ranks, rank),
                            hardware.host, hardware.threads, plural(hardware.threads),
                            hardware.gpuName.empty() ? "no GPU" : hardware.gpuName + ", " + hardware.gpuUuid);
    }
    return text + fmt::format("Domain decomposition grid {} x {} x {}, separate PME ranks {}\n", ranks.grid.x,
                              ranks.grid.y, ranks.grid.z, ranks.pmeRanks);
}

std::string describePlacement(const Placement& placement) {
    std::string text = fmt::format("pairs on the {}", processorName(placement.pairs));
    if (placement.mesh) {
        text += fmt::format(", PME on the {}", processorName(*placement.mesh));
    }
    if (placement.bonded) {
        text += fmt::format(", bonded terms on the {}", processorName(*placement.bonded));
    }
    return text + fmt::format(", update on the {}", processorName(placement.update));
}

std::string describeTraffic(const RunResult& result) {
    const std::int64_t meshBytes = result.bytesPerStep({Phase::MeshHalo, Phase::MeshSolve});
    return fmt::format(
        "\n  Bytes a step: {} for the halo, {} for the PME link{}\n",
        result.bytesPerStep({Phase::HaloPositions, Phase::HaloForces, Phase::HaloConstraints}),
        result.bytesPerStep({Phase::SendPositions, Phase::SendForces}),
        meshBytes > 0 ? fmt::format(", {} among the ranks that share the mesh", meshBytes) : "");
}

std::string describeLoad(const RunPlan& plan, const RunResult& result) {
    if (!plan.hasHalo()) {
        return "";
    }
    const LoadHistory& load = result.domains.front().load;
    const char* whyStill =
        plan.balances == false ? "stayed, as -dlb no asks" : "stayed, as the work was even enough";
    return fmt::format(
        "\nDynamic load balancing report:\n Domain boundaries {}.\n Average load imbalance: {:.1f}%.\n"
        " The busiest PP rank had {:.1f}% more pair work than the mean at the first search, with equal "
        "domains,\n"
        " and {:.1f}% more at the last.\n",
        load.isBalanced ? "followed the pair work" : whyStill, 100 * load.mean(), 100 * load.first,
        100 * load.last);
}

std::string describeOverlap(const RunPlan& plan, const RunResult& result) {
    if (!plan.hasHalo()) {
        return "";
    }
    std::string text = fmt::format(
        "\nThe halo, in us a step, with overlap {}. Ideal is max(interior, communication) + boundary.\n\n  "
        "{:<6}{:>10}{:>15}{:>10}{:>8}{:>10}{:>10}{:>12}\n",
        plan.overlap ? "on" : "off", "Rank", "Interior", "Communication", "Boundary", "Hidden", "Ideal",
        "Measured", "Whole step");
    const double scale = 1e6 / static_cast<double>(result.timedSteps);
    for (int rank = 0; rank < plan.ranks.ppRanks(); ++rank) {
        const Overlap overlap(result.phasesByRank[rank]);
        text += fmt::format("  {:<6}{:10.1f}{:15.1f}{:10.1f}{:7.0f}%{:10.1f}{:10.1f}{:12.1f}\n", rank,
                            overlap.interior * scale, overlap.communication * scale, overlap.boundary * scale,
                            100 * overlap.hiddenShare(), overlap.ideal() * scale, overlap.together * scale,
                            result.wallSeconds * scale);
    }
    return text;
}

}  // namespace

std::string describeJob(const Job& job) {
    const System& system = job.input.system;
    const Schedule& schedule = job.plan.schedule;
    std::string text = describeMachine(job.machine, job.plan.ranks);
    text += fmt::format(
        "Input:      {}, {} atoms, {} steps of {:g} fs\n", job.input.name, system.atoms(),
        schedule.lastStep ? std::to_string(*schedule.lastStep - schedule.reportsFrom) : "unlimited",
        system.dynamics.timeStep * 1e3);
    if (job.resumed) {
        text += fmt::format("Reading checkpoint file {}, continuing from step {}, {:g} ps\n",
                            job.options.run.checkpoint->string(), schedule.reportsFrom,
                            system.dynamics.timeAt(schedule.reportsFrom));
    }
    return text + fmt::format("Potential:  {}\nPair list:  {}\nPlacement:  {}\nMPI:        {}\n",
                              describePotential(system.interactions), describeLists(schedule.lists),
                              describePlacement(job.plan.placement), Communicator::library());
}

std::string describePotential(const Interactions& interactions) {
    std::string text = fmt::format("cut-off {:g} nm", interactions.cutoff);
    if (interactions.usesMesh) {
        const Int3 size = interactions.meshSize;
        const std::optional<CompactScreening> screening = interactions.compactScreening;
        text += fmt::format(
            ", mesh {} x {} x {} of order {}, {}", size.x, size.y, size.z, interactions.splineOrder,
            screening ? fmt::format("tuned: compact screening with broad share {:.4f}", screening->broadShare)
                      : "as in the input");
        if (interactions.coulombCutoff) {
            text += fmt::format(", Coulomb cut-off {:g} nm", *interactions.coulombCutoff);
        }
    }
    return text;
}

std::string describeLinks(const Job& job, const Links& links) {
    const auto describe = [](const std::optional<TransportChoice>& link, std::string_view buffers) {
        return link ? fmt::format("{} on {} buffers; {}", nameOf(link->spec), buffers, link->reason) : "none";
    };
    return fmt::format("Halo:       {}\nPME link:   {}\n",
                       describe(links.halo, job.plan.placement.update == Side::Device ? "device" : "host"),
                       describe(links.mesh, job.bufferLabel()));
}

std::string describeNotes(const std::vector<std::string>& notes) {
    std::string text;
    for (const std::string& note : notes) {
        text += fmt::format("Note: {}\n", note);
    }
    return text;
}

std::string describeLists(const ListPlan& lists) {
    std::string text = fmt::format("searched every {} step{} to {:.3f} nm", lists.searchInterval,
                                   plural(lists.searchInterval), lists.outerRadius);
    if (lists.prunes()) {
        text += fmt::format(", pruned every {} to {:.3f} nm", lists.pruneInterval, lists.innerRadius);
    }
    if (lists.nearRadius > 0) {
        text += fmt::format(", near shell to {:.3f} nm", lists.nearRadius);
    }
    return text;
}

std::string describeEnergies(const Energies& energies, double time) {
    constexpr std::size_t kColumns = 5;
    std::string text = fmt::format("\n{:>15}{:>15}\n{:15}{:15.5f}\n\n   Energies (kJ/mol)\n", "Step", "Time",
                                   energies.step, time);
    NamedValues terms = energies.terms;
    if (energies.constraintError) {
        terms.emplace_back("Constr. rmsd", *energies.constraintError);
    }
    for (std::size_t first = 0; first < terms.size(); first += kColumns) {
        std::string names;
        std::string values;
        for (const auto& [name, value] :
             std::span(terms).subspan(first, std::min(kColumns, terms.size() - first))) {
            names += fmt::format("{:>15}", name);
            values += fmt::format("{:15.5e}", value);
        }
        text += fmt::format("{}\n{}\n", names, values);
    }
    return text;
}

std::string describePhases(const Job& job, const RunResult& result) {
    const double stepMicroseconds = result.msPerStep() * 1e3;
    std::string text = fmt::format(
        "\nWhere the time went, over {} steps of {:.1f} us. Phases in different GPU streams overlap.\n",
        result.timedSteps, stepMicroseconds);
    for (int rank = 0; rank < std::ssize(result.phasesByRank); ++rank) {
        text += fmt::format("\n  {:<24}{:<10}{:<5}{:>9}{:>12}{:>12}{:>11}\n",
                            fmt::format("Rank {} ({})", rank, roleOf(job.plan.ranks, rank)), "Kind", "On",
                            "Calls", "us a call", "us a step", "% of step");
        std::map<std::string_view, double> byKind{{"compute", 0}, {"transfer", 0}, {"waiting", 0}};
        for (int phase = 0; phase < kPhases; ++phase) {
            const PhaseTime& time = result.phasesByRank[rank][phase];
            if (time.calls > 0 && byKind.contains(labelOf(static_cast<Phase>(phase)).kind)) {
                const PhaseLabel label = labelOf(static_cast<Phase>(phase));
                const double perStep = time.seconds * 1e6 / static_cast<double>(result.timedSteps);
                byKind[label.kind] += perStep;
                text += fmt::format("  {:<24}{:<10}{:<5}{:9}{:12.1f}{:12.1f}{:11.1f}\n", label.name,
                                    label.kind, processorName(time.side), time.calls,
                                    time.seconds * 1e6 / static_cast<double>(time.calls), perStep,
                                    100 * perStep / stepMicroseconds);
            }
        }
        for (const auto& [kind, perStep] : byKind) {
            text += fmt::format("  {:<24}{:<36}{:12.1f}{:11.1f}\n", "Sum", kind, perStep,
                                100 * perStep / stepMicroseconds);
        }
    }
    return job.plan.ranks.ranks() > 1 ? text + describeTraffic(result) + describeOverlap(job.plan, result) +
                                            describeLoad(job.plan, result)
                                      : text;
}

std::string describePerformance(const Job& job, const RunResult& result) {
    int threads = 0;
    for (const RankHardware& rank : job.machine.ranks) {
        threads += rank.threads;
    }
    return fmt::format(
        "\n               Core t (s)   Wall t (s)        (%)\n"
        "       Time: {:12.3f} {:12.3f} {:10.1f}\n"
        "                 (ns/day)    (hour/ns)\n"
        "Performance: {:12.3f} {:12.3f}\n",
        result.wallSeconds * threads, result.wallSeconds, 100.0 * threads, result.nsPerDay(),
        24 / result.nsPerDay());
}

std::string formatHash(std::uint64_t hash) {
    return fmt::format("{:016x}", hash);
}

std::string timeOfDay() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 64> text{};
    std::strftime(text.data(), text.size(), "%a %b %e %H:%M:%S %Y", localtime_r(&now, &local));
    return text.data();
}

}  // namespace lockstep
