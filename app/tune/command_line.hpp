// The commands that run a layout: in a trial, and in a user's job. Pure functions.
#pragma once

#include "app/host/command_line.hpp"
#include "app/tune/record.hpp"

namespace lockstep::tune {

/// The processors of one node that a layout is confined to.
std::vector<int> coresOf(const Allocation& allocation, const Layout& layout);

/// The beginning of a command that starts `program` on the layout's ranks and confines it to the layout's
/// cores. If tune starts MPS, it does so here, for layouts whose processes share a GPU.
CommandLine launchCommand(const Allocation& allocation, const Layout& layout,
                          const std::vector<std::string>& program);

/// The flags that define the input. Its path is absolute, because every run has a folder of its own.
std::vector<std::string> inputFlags(const InputSummary& input);
/// -gpu_id with the layout's GPUs, or nothing on the CPU.
std::vector<std::string> gpuFlags(const Allocation& allocation, const Layout& layout);

/// The command for one of the trial's runs, which writes run.* in its folder. `subcommand` is for Lockstep.
CommandLine trialCommand(const Setup& setup, const Trial& trial, const char* subcommand = "mdrun");

/// The command that a user types inside an allocation of the layout's size. For independent runs it is that
/// of one, without -s.
CommandLine userCommand(const Setup& setup, Program program, const Layout& layout);

/// The options of sbatch that request such an allocation.
std::vector<std::string> slurmRequest(const Layout& layout);

/// The lines that a user pastes to run a layout.
struct JobLines {
    std::string mdrun;   ///< For a shell inside an allocation of the layout's size.
    std::string sbatch;  ///< Requests such an allocation, and runs `mdrun` in it.
};

JobLines jobLines(const Setup& setup, Program program, const Layout& layout);

}  // namespace lockstep::tune
