#include "app/plan/command.hpp"

#include <fmt/format.h>

#include "app/cli/flag_reader.hpp"
#include "app/io/output_file.hpp"
#include "app/plan/predict/predict.hpp"
#include "app/plan/predict/report.hpp"
#include "app/report/json.hpp"
#include "app/report/log_text.hpp"
#include "app/setup/planning.hpp"

namespace lockstep::plan {
namespace {

void printLine(std::string_view label, const std::string& text) {
    fmt::print("{:<14}{}\n", label, text);
}

void printMolecules(const Topology& topology) {
    const std::vector<int> counts = topology.moleculeCounts();
    for (std::size_t type = 0; type < counts.size(); ++type) {
        const MoleculeType& molecule = topology.moleculeTypes[type];
        printLine(type == 0 ? "Molecules" : "",
                  fmt::format("{} x {} ({} atom{})", counts[type], molecule.name, molecule.size(),
                              molecule.size() == 1 ? "" : "s"));
    }
}

template <class Pairs>
void printPairs(std::string_view label, const Pairs& pairs) {
    for (const auto& [name, value] : pairs) {
        printLine(std::exchange(label, ""), fmt::format("{:<16}{}", name, value));
    }
}

void printContents(const Input& input) {
    const System& system = input.system;
    printLine("Input", input.name);
    if (input.isFile()) {
        printLine("Written by", fmt::format("GROMACS {}, tpx version {}, {} precision", input.release,
                                            input.tpxVersion, input.bytesPerReal == 8 ? "double" : "single"));
    }
    printLine("Atoms", fmt::format("{}, charge {:.4f} e, mass {:.3f} u", system.atoms(),
                                   system.topology.totalCharge(), system.topology.totalMass()));
    std::string_view label = "Box (nm)";
    for (const Double3& row : system.box.rows()) {
        printLine(std::exchange(label, ""), fmt::format("{:9.5f} {:9.5f} {:9.5f}", row.x, row.y, row.z));
    }
    printMolecules(system.topology);
    printPairs("Interactions", input.interactionCounts);
    printPairs("Between mols.", input.intermolecularCounts);
    printPairs("Settings", input.settings);
}

void printLayouts(const std::vector<RankLayout>& layouts) {
    constexpr int kMostRanksShown = 16;
    std::string_view label = "Layouts";
    for (const RankLayout& layout : layouts) {
        if (layout.ranks() > kMostRanksShown) {
            printLine("", "and more, which -json lists");
            break;
        }
        printLine(std::exchange(label, ""),
                  fmt::format("-np {:<3}-npme {} -dd {} {} {}", layout.ranks(), layout.pmeRanks,
                              layout.grid.x, layout.grid.y, layout.grid.z));
    }
}

Json planJson(const Input& input, const std::optional<Checkpoint>& resumed,
              const std::vector<RankLayout>& layouts) {
    const System& system = input.system;
    const Topology& topology = system.topology;
    const auto [a, b, c] = system.box.rows();
    Json json = header("plan", input);
    json["total_charge"] = topology.totalCharge();
    json["total_mass"] = topology.totalMass();
    json["box"] = {toJson(a), toJson(b), toJson(c)};
    json["tpx_version"] = input.isFile() ? Json(input.tpxVersion) : Json();
    if (input.isFile()) {
        json["version_string"] = input.release;
        json["bytes_per_real"] = input.bytesPerReal;
        json["interaction_counts"] = input.interactionCounts;
        json["intermolecular_interaction_counts"] = input.intermolecularCounts;
        for (const auto& [name, value] : input.settings) {
            json["settings"][name] = value;
        }
    }
    json["has_velocities"] = input.hasVelocities;
    if (!system.positions.empty()) {
        json["first_position"] = toJson(system.positions.front());
        json["last_position"] = toJson(system.positions.back());
    }
    json["molecules"] = Json::array();
    for (const MoleculeBlock& block : topology.blocks) {
        json["molecules"].push_back(Json::array({topology.moleculeTypes[block.type].name, block.count}));
    }
    json["pme_split"] = splitOf(system.interactions);
    json["checkpoint_step"] = resumed ? Json(resumed->state.reachedStep) : Json();
    json["runnable"] = input.unsupported.empty();
    json["unsupported"] = input.unsupported;
    json["layouts"] = Json::array();
    for (const RankLayout& layout : layouts) {
        json["layouts"].push_back(toJson(layout));
    }
    return json;
}

ExitCode run(const Options& options) {
    requireThreadsToAddUp(options);
    const OutputOptions& output = options.output;
    const std::optional<std::string> page = FlagReader(options.given).text("html");
    std::vector<std::filesystem::path> outputs;
    if (output.json) {
        outputs.push_back(*output.json);
    }
    if (page) {
        outputs.emplace_back(*page);
    }
    requireWritable(outputs, options.input.tpr);
    const std::optional<Forecast> forecast = predictIfAsked(options);
    Input input = loadInput(options.input);
    const std::optional<Checkpoint> resumed =
        options.run.checkpoint ? std::optional(loadCheckpoint(*options.run.checkpoint, input)) : std::nullopt;
    printContents(input);
    if (resumed) {
        const std::int64_t step = resumed->state.reachedStep;
        printLine("Checkpoint", fmt::format("step {}, {:g} ps, from part {}", step,
                                            input.system.dynamics.timeAt(step), resumed->part));
    }

    std::vector<RankLayout> layouts;
    if (input.unsupported.empty()) {
        chooseSplit(input, options.run.numerics.tunesSplit, resumed);
        printLine("Potential", describePotential(input.system.interactions));
        try {
            constexpr int kMostRanksListed = 64;
            const Grouping grouping = groupAtoms(input.system.topology);
            const ListPlan lists =
                resumed && !options.run.numerics.searchInterval
                    ? resumed->state.lists
                    : planLists(input.system, grouping, options.run.numerics.searchInterval);
            printLine("Pair list", describeLists(lists));
            layouts = validLayouts(layoutProblemOf(input.system, grouping, lists), kMostRanksListed);
        } catch (const Error& error) {
            input.unsupported.emplace_back(error.what());
        }
    }
    printLine("Runnable",
              input.unsupported.empty() ? "yes" : "no; it needs what Lockstep does not implement:");
    for (const std::string& feature : input.unsupported) {
        printLine("", feature);
    }
    printLayouts(layouts);
    fmt::print("{}", describeNotes(input.notes));
    Json json = planJson(input, resumed, layouts);
    if (forecast) {
        fmt::print("{}", describeForecast(*forecast));
        json["prediction"] = toJson(*forecast);
        if (page) {
            OutputFile(*page, output.backup).write(forecastPage(*forecast, input.name));
        }
    }
    if (output.json) {
        OutputFile(*output.json, output.backup).write(dump(json));
    }
    return ExitCode::Success;
}

}  // namespace

Command command() {
    return {
        .name = "plan",
        .summary = "describe an input and its valid layouts, or predict its scaling",
        .flags = predictFlags(),
        .commonFlags = {"Input", "npme", "dd", "ntomp", "comm", "nsteps", "Numerics", "General"},
        .examples =
            {
                {"lockstep plan -s topol.tpr", "says whether the input runs, and on which numbers of ranks"},
                {"lockstep plan -s topol.tpr -predict -machine hgx-h100,infiniband -gpus 1,8,32",
                 "estimates the speed on 1, 8 and 32 GPUs"},
            },
        .run = run};
}

}  // namespace lockstep::plan
