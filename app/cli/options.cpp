#include "app/cli/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "app/cli/flag_reader.hpp"

namespace lockstep {
namespace {

constexpr int kMostThreads = 4096;

int parseAtomCount(const std::string& text) {
    const double unit = text.ends_with('k') || text.ends_with('K') ? 1e3 : (text.ends_with('M') ? 1e6 : 1);
    const double atoms =
        parseNumber<double>(text.substr(0, text.size() - (unit > 1 ? 1 : 0))).value_or(0) * unit;
    if (!(atoms >= 1 && atoms <= 1e8)) {
        refuse(fmt::format("-atoms takes a count from 1 to 100M, such as 3000 or 96k, not '{}'", text));
    }
    return static_cast<int>(std::lround(atoms));
}

InputOptions readInput(const FlagReader& flags) {
    InputOptions input{.copies = flags.threeCounts("replicate", "1 1 1"),
                       .approximate = flags.isOn("approximate")};
    if (std::min({input.copies.x, input.copies.y, input.copies.z}) < 1) {
        refuse(fmt::format("-replicate takes three counts from 1 up, not '{}'", *flags.text("replicate")));
    }
    const std::optional<std::string> builtin = flags.text("system");
    if (!builtin) {
        if (flags.text("atoms") || flags.text("seed")) {
            refuse("-atoms and -seed describe a built-in system, so they need -system");
        }
        input.tpr = flags.inputFile("s", "topol", ".tpr");
        return input;
    }
    if (flags.text("s") || builtin->empty()) {
        refuse("give either -s FILE or -system argon, water or polymer");
    }
    input.builtin = *builtin;
    input.atoms = parseAtomCount(flags.text("atoms").value_or(std::to_string(input.atoms)));
    input.seed = flags.number<std::int64_t>("seed", 0).value_or(input.seed);
    return input;
}

OutputOptions readOutput(const FlagReader& flags, const Environment& environment) {
    if (flags.text("deffnm") == "") {
        refuse("-deffnm takes a name, but got an empty one");
    }
    OutputOptions output{.log = flags.file("g", "md", ".log"),
                         .trajectory = flags.file("o", "traj", ".trr"),
                         .compressed = flags.file("x", "traj_comp", ".xtc"),
                         .energies = flags.file("e", "ener", ".edr"),
                         .checkpoint = flags.file("cpo", "state", ".cpt"),
                         .json = flags.text("json"),
                         .trace = flags.text("trace"),
                         .exportFolder = flags.text("dir").value_or("."),
                         .append = flags.isOn("append", true),
                         .backup = flags.isOn("backup", true),
                         .verbose = flags.isOn("v"),
                         .quiet = flags.isOn("quiet") && !flags.isOn("v")};
    if (flags.isOn("confout", true)) {
        output.configuration =
            flags.file("c", "confout", flags.text("c").value_or("").ends_with(".pdb") ? ".pdb" : ".gro");
    }
    if (const auto found = environment.find("GMX_MAXBACKUP"); found != environment.end()) {
        output.mostBackups = parseNumber<int>(found->second);
        if (!output.mostBackups) {
            refuse(fmt::format("GMX_MAXBACKUP takes a whole number, or -1 for no backups, not '{}'",
                               found->second));
        }
        output.backup = output.backup && *output.mostBackups >= 0;
    }
    return output;
}

/// Nothing for auto.
std::vector<TransportKind> readTransports(const FlagReader& flags, const char* flag) {
    const std::string list = flags.text(flag).value_or("auto");
    std::vector<TransportKind> kinds;
    if (list == "auto") {
        return kinds;
    }
    for (const std::string& name : list.empty() ? std::vector{list} : splitAtCommas(list)) {
        const std::optional<TransportKind> kind = transportNamed(name);
        if (!kind) {
            refuse(
                fmt::format("-{} takes auto, {}, not '{}'", flag, fmt::join(transportNames(), ", "), name));
        }
        kinds.push_back(*kind);
    }
    return kinds;
}

CommOptions readCommunication(const FlagReader& flags) {
    CommOptions comm{.transports = readTransports(flags, "comm")};
    for (const auto& [flag, link] : {std::pair{"comm-halo", &comm.halo}, std::pair{"comm-pme", &comm.mesh}}) {
        const std::vector<TransportKind> kinds = readTransports(flags, flag);
        if (kinds.size() > 1) {
            refuse(fmt::format("-{} takes one transport, not a list", flag));
        }
        if (flags.text(flag)) {
            link->emplace(kinds.empty() ? std::nullopt : std::optional(kinds.front()));
        }
    }
    comm.timeoutSeconds = flags.number("timeout", 0.001).value_or(comm.timeoutSeconds);
    return comm;
}

std::optional<Int3> readGrid(const FlagReader& flags) {
    const Int3 grid = flags.threeCounts("dd", "0 0 0");
    if (grid == Int3{}) {
        return std::nullopt;
    }
    if (std::min({grid.x, grid.y, grid.z}) < 1 || std::max({grid.x, grid.y, grid.z}) > 1000) {
        refuse(fmt::format("-dd takes three counts from 1 to 1000, or 0 0 0 to choose, not '{}'",
                           *flags.text("dd")));
    }
    return grid;
}

LayoutRequest readLayout(const FlagReader& flags) {
    const std::string_view balancing =
        flags.text("dlb") == "" ? "yes" : flags.choice("dlb", {"auto", "yes", "no"});
    return {.pmeRanks = flags.number("npme", -1).value_or(-1),
            .grid = readGrid(flags),
            .balances = balancing == "auto" ? std::nullopt : std::optional(balancing != "no")};
}

HardwareRequest readHardware(const FlagReader& flags) {
    HardwareRequest hardware{.threadsPerRank = flags.countOrAuto("ntomp", kMostThreads),
                             .totalThreads = flags.countOrAuto("nt", kMostThreads),
                             .gpuIds = flags.gpus("gpu_id"),
                             .gpuTasks = flags.gpus("gputasks")};
    if (!hardware.gpuIds.empty() && !hardware.gpuTasks.empty()) {
        refuse("give either -gpu_id or -gputasks");
    }
    return hardware;
}

LengthRequest readLength(const FlagReader& flags) {
    // To GROMACS, -nsteps -2 means the input's own number and -resetstep -1 means never.
    const auto numberAbove = [&](const char* flag, std::int64_t unset) {
        const std::optional<std::int64_t> number = flags.number(flag, unset);
        return number == unset ? std::nullopt : number;
    };
    return {numberAbove("nsteps", -2), numberAbove("resetstep", -1), flags.isOn("resethway")};
}

RunRequest readRun(const FlagReader& flags) {
    constexpr int kLongestListLife = 10000;
    return {.placement = {flags.side("nb"), flags.side("pme"), flags.side("bonded"), flags.side("update")},
            .layout = readLayout(flags),
            .hardware = readHardware(flags),
            .length = readLength(flags),
            .numerics = {.searchInterval = flags.countOrAuto("nstlist", kLongestListLife),
                         .tunesSplit = flags.isOn("tunepme", true)},
            .intervals = {.log = flags.number("nstlog", 0),
                          .positions = flags.number("nstxout", 0),
                          .velocities = flags.number("nstvout", 0),
                          .forces = flags.number("nstfout", 0),
                          .compressedPositions = flags.number("nstxout-compressed", 0),
                          .energyFile = flags.number("nstenergy", 0)},
            .checkpoint =
                flags.text("cpi") ? std::optional(flags.inputFile("cpi", "state", ".cpt")) : std::nullopt,
            .overlap = flags.isOn("overlap", true),
            .usesGraphs = flags.isOn("graphs", true),
            .usesProcessGraphs = flags.isOn("process-graphs", true),
            .traces = flags.text("trace").has_value()};
}

}  // namespace

Options readOptions(const ParsedCommandLine& commandLine, const Environment& environment) {
    const FlagReader flags(commandLine.given);
    Options options{.commandLine = commandLine.text,
                    .given = commandLine.given,
                    .input = readInput(flags),
                    .output = readOutput(flags, environment),
                    .run = readRun(flags),
                    .comm = readCommunication(flags),
                    .threadRanks = flags.countOrAuto("ntmpi", kMostThreads).value_or(0),
                    .mostHours = flags.timeOrNever("maxh", -1),
                    .checkpointMinutes = flags.timeOrNever("cpt", 15)};
    if (options.mostHours == 0) {
        options.mostHours.reset();  // As in GROMACS.
    }
    if (LengthRequest& length = options.run.length; length.resetStep && length.resetHalfway) {
        length.resetStep.reset();  // As in GROMACS.
        options.given.notes.emplace_back("-resetstep changes nothing: -resethway is given.");
    }
    if (flags.text("c") && !options.output.configuration) {
        options.given.notes.emplace_back("-c changes nothing: -noconfout is given.");
    }
    return options;
}

void requireThreadsToAddUp(const Options& options) {
    const int ranks = std::max(options.threadRanks, 1);
    const int each = options.run.hardware.threadsPerRank.value_or(1);
    const int total = options.run.hardware.totalThreads.value_or(ranks * each);
    if (options.threadRanks > 0 && options.run.hardware.threadsPerRank && total != ranks * each) {
        refuse(fmt::format("-nt {} contradicts -ntmpi {} with -ntomp {}, which make {} threads", total, ranks,
                           each, ranks * each));
    }
    if (total % each != 0) {
        refuse(fmt::format("-nt {} contradicts -ntomp {}, of which it must be a multiple", total, each));
    }
    if (total < ranks) {
        refuse(fmt::format("-nt {} contradicts -ntmpi {}, as every rank needs a thread", total, ranks));
    }
}

}  // namespace lockstep
