#include "app/systems/export.hpp"

#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "app/io/json_report.hpp"
#include "app/io/output_file.hpp"
#include "app/systems/gro.hpp"

namespace lockstep {

ExitCode runExport(const Options& options) {
    if (options.input.builtin.empty()) {
        throw Error(ExitCode::BadInput,
                    "export writes a built-in system; give -system argon, water or polymer");
    }
    if (options.input.checkpoint) {
        throw Error(ExitCode::BadInput, "export writes a system as it starts, so it takes no -cpi");
    }
    Input input = loadInput(options.input);
    System& system = input.system;
    system.dynamics.steps = options.steps.value_or(system.dynamics.steps);

    const OutputOptions& output = options.output;
    std::error_code leftToTheCheck;
    std::filesystem::create_directories(output.exportFolder, leftToTheCheck);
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

}  // namespace lockstep
