#include "app/plan/command.hpp"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "app/cli/flag_reader.hpp"
#include "app/cli/flag_table.hpp"
#include "app/io/output_file.hpp"
#include "app/plan/predict/predict.hpp"
#include "app/plan/predict/report.hpp"
#include "app/report/json.hpp"
#include "app/report/log_text.hpp"
#include "app/report/table.hpp"
#include "app/setup/launch.hpp"
#include "app/setup/planning.hpp"

namespace lockstep::plan {
namespace {

/// Adds the lines of `details` to the two columns of `summary`, with `label` beside the first.
void addSection(Table& summary, std::string label, const Table& details) {
    std::istringstream lines(formatTable(details, "<"));
    for (std::string line; std::getline(lines, line);) {
        summary.push_back({std::exchange(label, ""), line});
    }
}

Table moleculeRows(const Topology& topology) {
    const std::vector<int> counts = topology.moleculeCounts();
    Table rows;
    for (std::size_t type = 0; type < counts.size(); ++type) {
        const MoleculeType& molecule = topology.moleculeTypes[type];
        rows.push_back({fmt::format("{} x {} ({} atom{})", counts[type], molecule.name, molecule.size(),
                                    molecule.size() == 1 ? "" : "s")});
    }
    return rows;
}

template <class Pairs>
Table nameValueRows(const Pairs& pairs) {
    Table rows;
    for (const auto& [name, value] : pairs) {
        rows.push_back({fmt::format("{:<14}", name), fmt::format("{}", value)});
    }
    return rows;
}

Table summarise(const Input& input) {
    const System& system = input.system;
    Table summary;
    summary.push_back(
        {fmt::format("{:<12}", "Input"), input.name});  // The column is equally wide for every input.
    if (input.isFile()) {
        summary.push_back(
            {"Written by", fmt::format("GROMACS {}, tpx version {}, {} precision", input.release,
                                       input.tpxVersion, input.bytesPerReal == 8 ? "double" : "single")});
    }
    summary.push_back({"Atoms", fmt::format("{}, charge {:.4f} e, mass {:.3f} u", system.atoms(),
                                            system.topology.totalCharge(), system.topology.totalMass())});
    Table box;
    for (const Double3& row : system.box.rows()) {
        box.push_back({fmt::format("{:9.5f} {:9.5f} {:9.5f}", row.x, row.y, row.z)});
    }
    addSection(summary, "Box (nm)", box);
    addSection(summary, "Molecules", moleculeRows(system.topology));
    addSection(summary, "Interactions", nameValueRows(input.interactionCounts));
    addSection(summary, "Between mols.", nameValueRows(input.intermolecularCounts));
    addSection(summary, "Settings", nameValueRows(input.settings));
    return summary;
}

void addLayouts(Table& summary, const std::vector<RankLayout>& layouts) {
    constexpr int kMostRanksShown = 16;
    Table rows;
    for (const RankLayout& layout : layouts) {
        if (layout.ranks() <= kMostRanksShown) {
            rows.push_back({fmt::format("-np {:<3}-npme {} -dd {} {} {}", layout.ranks(), layout.pmeRanks,
                                        layout.grid.x, layout.grid.y, layout.grid.z)});
        }
    }
    addSection(summary, "Layouts", rows);
    if (rows.size() < layouts.size()) {
        summary.push_back({"", "and more, which -json lists"});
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

ExitCode describeInput(const Options& options) {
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
    const std::optional<Prediction> prediction = predictIfAsked(options);
    Input input = loadInput(options.input);
    const std::optional<Checkpoint> resumed =
        options.run.checkpoint ? std::optional(loadCheckpoint(*options.run.checkpoint, input)) : std::nullopt;
    Table summary = summarise(input);
    if (resumed) {
        const std::int64_t step = resumed->state.reachedStep;
        summary.push_back({"Checkpoint", fmt::format("step {}, {:g} ps, from part {}", step,
                                                     input.system.dynamics.timeAt(step), resumed->part)});
    }

    std::vector<RankLayout> layouts;
    if (input.unsupported.empty()) {
        chooseSplit(input, options.run.numerics.tunesSplit, resumed);
        summary.push_back({"Potential", describePotential(input.system.interactions)});
        try {
            constexpr int kMostRanksListed = 64;
            const Grouping grouping = groupAtoms(input.system.topology);
            const ListPlan lists = chooseLists(input.system, grouping, options.run.numerics.searchInterval,
                                               resumed ? &resumed->state : nullptr, input.notes);
            summary.push_back({"Pair list", describeLists(lists)});
            layouts = validLayouts(layoutProblemOf(input.system, grouping, lists), kMostRanksListed);
        } catch (const Error& error) {
            input.unsupported.emplace_back(error.what());
        }
    }
    summary.push_back(
        {"Runnable", input.unsupported.empty() ? "yes" : "no; it needs what Lockstep does not implement:"});
    for (const std::string& feature : input.unsupported) {
        summary.push_back({"", feature});
    }
    if (const std::string offer = offerOfApproximation(input); !offer.empty()) {
        input.notes.push_back(offer);
    }
    addLayouts(summary, layouts);
    fmt::print("{}{}", formatTable(summary, "<"), describeNotes(input.notes));
    Json json = planJson(input, resumed, layouts);
    if (prediction) {
        fmt::print("{}", describePrediction(*prediction));
        json["prediction"] = toJson(*prediction);
        if (page) {
            OutputFile(*page, output.backup).write(predictionPage(*prediction, input.name));
        }
    }
    if (output.json) {
        OutputFile(*output.json, output.backup).write(dump(json));
    }
    return ExitCode::Success;
}

}  // namespace

Command command() {
    return {.name = "plan",
            .summary = "describe an input and its valid layouts, or predict its scaling",
            .flags = predictFlags(),
            .commonFlags = {"Input", "gpu_id", "gputasks", "graphs", "npme", "ntomp", "nt", "dd", "comm",
                            "nsteps", "Numerics", "deffnm", "json", "backup", "version", "h"},
            .rewordedFlags = {transportListFlag()},
            .examples =
                {
                    {"lockstep plan -s topol.tpr",
                     "says whether Lockstep can run the input, and on which numbers of ranks"},
                    {"lockstep plan -s topol.tpr -predict -machine hgx-h100,infiniband -gpus 1,8,32",
                     "estimates the speed on 1, 8 and 32 GPUs"},
                },
            .run = [](const Options& options) { return runOnce(options, describeInput); }};
}

}  // namespace lockstep::plan
