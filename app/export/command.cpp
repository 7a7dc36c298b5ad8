#include "app/export/command.hpp"

#include <fmt/format.h>

#include "app/export/grompp_files.hpp"
#include "app/io/output_file.hpp"
#include "app/io/structure.hpp"
#include "app/report/json.hpp"
#include "app/setup/launch.hpp"

namespace lockstep::exporter {

namespace {

std::string exportJson(const Input& input, const std::vector<std::filesystem::path>& files) {
    Json json = header("export", input);
    for (const std::filesystem::path& file : files) {
        json["files"].push_back(file.string());
    }
    return dump(json);
}

ExitCode writeFiles(const Options& options) {
    if (options.input.builtin.empty()) {
        throw Error(ExitCode::BadInput,
                    "export writes a built-in system; give -system argon, water or polymer");
    }
    if (options.run.checkpoint) {
        throw Error(ExitCode::BadInput, "export writes a system's initial state, so it takes no -cpi");
    }
    Input input = loadInput(options.input);
    System& system = input.system;
    system.dynamics.steps = options.run.length.steps.value_or(system.dynamics.steps);

    const OutputOptions& output = options.output;
    std::error_code ignored;  // requireWritable reports a folder that could not be made.
    std::filesystem::create_directories(output.exportFolder, ignored);
    std::vector paths{output.exportFolder / "conf.gro", output.exportFolder / "topol.top",
                      output.exportFolder / "grompp.mdp"};
    std::vector texts{formatGro(system.topology, system.box, system.positions, system.velocities),
                      formatTopology(system), formatRunParameters(system)};
    if (output.json) {
        texts.push_back(exportJson(input, paths));
        paths.push_back(*output.json);
    }
    requireWritable(paths, {});
    for (std::size_t file = 0; file < paths.size(); ++file) {
        OutputFile(paths[file], output.backup).write(texts[file]);
    }
    if (!output.quiet) {
        fmt::print("Wrote {} atoms as conf.gro, topol.top and grompp.mdp in {}. Run gmx grompp there.\n",
                   system.atoms(), output.exportFolder.string());
    }
    return ExitCode::Success;
}

}  // namespace

Command command() {
    return {.name = "export",
            .summary = "write a built-in system as conf.gro, topol.top and grompp.mdp",
            .commonFlags = {"system", "atoms", "seed", "replicate", "nsteps", "dir", "General"},
            .examples =
                {
                    {"lockstep export -system water -atoms 96k -dir water",
                     "writes the files from which gmx grompp makes a run input"},
                    {"lockstep export -system polymer -atoms 1M -nsteps 20000",
                     "writes a larger system into this folder, for 20,000 steps"},
                },
            .run = [](const Options& options) { return runOnce(options, writeFiles); }};
}

}  // namespace lockstep::exporter
