// Splits a command line into its command, flags and operands.
#pragma once

#include <map>
#include <span>

#include "app/cli/command.hpp"

namespace lockstep {

struct GivenFlags {
    /// By name without dashes. A switch is "true" or "false", and several values are joined by spaces.
    std::map<std::string, std::string, std::less<>> values;
    /// Each different value of the command's repeatable flags, in the order given. `values` has the first.
    std::map<std::string, std::vector<std::string>, std::less<>> lists;
    std::vector<std::string> operands;  ///< The words that belong to no flag.
    std::vector<std::string> notes;     ///< On flags that were accepted and change nothing.
};

struct ParsedCommandLine {
    const Command* command = nullptr;
    bool namesCommand = false;  ///< If not, `command` is the first one, by default.
    GivenFlags given;
    std::string text;  ///< For the log.
};

/// `arguments` leave out the program's name, and `help COMMAND` stands for `COMMAND -h`. Throws
/// `ExitCode::BadInput` for a flag that the command lacks, and for one given twice with different values.
ParsedCommandLine parseCommandLine(const std::vector<std::string>& arguments,
                                   std::span<const Command> commands);

}  // namespace lockstep
