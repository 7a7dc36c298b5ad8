#include "app/cli/flag_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "comm/transport/table.hpp"

namespace lockstep {

const std::vector<FlagGroup>& commonFlags() {
    // clang-format off
    static const std::vector<FlagGroup> kGroups{
        {"Input", {
            {"s", "[FILE]", "GROMACS run input (topol.tpr)"},
            {"system", "NAME", "built-in system: argon, water or polymer"},
            {"atoms", "N", "size of the built-in system, such as 3000, 96k or 1M (24k)"},
            {"seed", "N", "random seed of the built-in system (1)"},
            {"replicate", "X Y Z", "tile the input along its box vectors"},
            {"approximate", "", "run without the features that Lockstep lacks, and name them"},
            {"cpi", "[FILE]", "checkpoint to resume from (state.cpt)"},
        }},
        {"Placement", {
            {"nb", "WHERE", "short-range pair forces: auto, cpu or gpu"},
            {"pme", "WHERE", "long-range electrostatics: auto, cpu or gpu"},
            {"bonded", "WHERE", "bonded forces: auto, cpu or gpu"},
            {"update", "WHERE", "integration and constraints: auto, cpu or gpu"},
            {"gpu_id", "IDS", "GPUs that a node may use: 0123 or 0,1"},
            {"gputasks", "IDS", "the GPU of each rank on a node"},
            {"graphs", "", "launch steps as CUDA graphs where possible (on)"},
            {"process-graphs", "", "also between processes over peer (on)"},
        }},
        {"Ranks", {
            {"npme", "N", "separate PME ranks, or -1 to choose (-1)"},
            {"ntomp", "N", "OpenMP threads for each rank"},
            {"nt", "N", "threads over all ranks"},
            {"ntmpi", "N", "ranks as threads of one process, without a launcher"},
            {"dd", "X [Y Z]", "domain grid of the PP ranks"},
            {"dlb", "[WHEN]", "move domain boundaries to balance the work: auto, yes or no (auto)"},
        }},
        {"Communication", {
            {"comm", "NAME", fmt::format("transport: auto, {}", fmt::join(transportNames(), ", "))},
            {"comm-halo", "NAME", "overrides -comm for the halo, between PP ranks"},
            {"comm-pme", "NAME", "overrides -comm between PP and PME ranks"},
            {"overlap", "", "compute interior forces while the halo is exchanged (on)"},
            {"timeout", "SECONDS", "longest wait for another rank (600)"},
        }},
        {"Length", {
            {"nsteps", "N", "steps; with -cpi, that many more; -1 is unlimited"},
            {"maxh", "HOURS", "stop at a checkpoint after 0.99 of this time"},
            {"resetstep", "N", "restart the timers after N steps"},
            {"resethway", "", "restart the timers after half the steps, or half of -maxh"},
        }},
        {"Numerics", {
            {"nstlist", "N", "steps between pair searches"},
            {"tunepme", "", "use a cheaper PME mesh at the input's accuracy (on)"},
        }},
        {"Output", {
            {"deffnm", "NAME", "the stem of all file names"},
            {"g", "[FILE]", "log (md.log)"},
            {"o", "[FILE]", "trajectory (traj.trr)"},
            {"x", "[FILE]", "compressed trajectory (traj_comp.xtc)"},
            {"e", "[FILE]", "energies (ener.edr)"},
            {"cpo", "[FILE]", "checkpoint (state.cpt)"},
            {"cpt", "MINUTES", "time between checkpoints (15); negative is never"},
            {"append", "", "with -cpi, continue the files instead of numbering new ones (on)"},
            {"c", "[FILE]", "final configuration, as .gro or .pdb (confout.gro)"},
            {"confout", "", "write the final configuration (on)"},
            {"trace", "FILE", "timeline of the first 1,000 timed steps, for Perfetto"},
            {"nstlog", "N", "steps between energies in the log"},
            {"nstxout", "N", "steps between positions in the trajectory"},
            {"nstvout", "N", "steps between velocities in the trajectory"},
            {"nstfout", "N", "steps between forces in the trajectory"},
            {"nstxout-compressed", "N", "steps between frames of the compressed trajectory"},
            {"nstenergy", "N", "steps between frames of the energy file"},
            {"v", "", "show progress more often"},
        }},
        {"Export", {
            {"dir", "FOLDER", "folder for the files of export (.)"},
        }},
        {"General", {
            {"json", "FILE", "results for scripts"},
            {"backup", "", "keep existing files as #name.1# (on)"},
            {"quiet", "", "show only the result"},
            {"version", "", "describe this build"},
            {"h", "", "show this help"},
        }},
    };
    // clang-format on
    return kGroups;
}

Flag transportListFlag() {
    return {"comm", "LIST",
            fmt::format("only these transports, joined by commas: {}", fmt::join(transportNames(), ", "))};
}

const std::vector<IgnoredFlags>& ignoredFlags() {
    static const std::vector<IgnoredFlags> kSets{
        {{"cpnum", "dhdl", "field", "xvg", "tpi", "tpid", "eo", "px", "pf", "ro", "ra", "rs", "rt", "mtx",
          "if", "swap"},
         "this version writes no such file"},
        {{"dds", "ddorder", "ddcheck", "ddbondcomm", "rdd", "rcon", "ddcsx", "ddcsy", "ddcsz"},
         "domains and their halos are sized and ordered by Lockstep"},
        {{"pin", "pinoffset", "pinstride", "nice"}, "threads stay where the launcher puts them"},
        {{"reprod"}, "every run is reproducible"},
        {{"ntomp_pme", "pmefft", "nbfe", "gcom", "stepout", "pforce", "copyright", "hidden", "fpexcept",
          "debug", "reseed", "imdport", "rerunvsite"},
         "Lockstep has no such setting"},
    };
    return kSets;
}

const std::vector<std::string_view>& unimplementedFlags() {
    static const std::vector<std::string_view> kNames{"plumed", "rerun", "multidir", "multi",
                                                      "membed", "mp",    "mn",       "ei",
                                                      "awh",    "table", "tablep",   "tableb"};
    return kNames;
}

const std::vector<std::string_view>& unimplementedSwitches() {
    static const std::vector<std::string_view> kNames{"replex", "nex", "imdwait", "imdterm", "imdpull"};
    return kNames;
}

}  // namespace lockstep
