// What a command tells the parser and the help about itself.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/error.hpp"

namespace lockstep {

struct Options;

struct Flag {
    std::string_view name;
    std::string_view
        value;         ///< One word for each value, or empty for a switch. In brackets, it may be left out.
    std::string help;  ///< Ends with the default, in parentheses.
};

struct Example {
    std::string_view commandLine, purpose;
};

struct Command {
    std::string_view name, summary;
    std::string_view operands;  ///< As in the usage line. Empty if it takes none.
    std::vector<Flag> flags;    ///< Its own.
    /// Every command accepts all common flags, so that one set can be given to each. Its help lists those
    /// that it heeds, which this names singly or by their heading.
    std::vector<std::string_view> commonFlags;
    std::vector<Flag> rewordedFlags;  ///< For its help: common flags that mean something else to it.
    std::vector<std::string_view> repeatableFlags;  ///< Those that it takes several times.
    std::vector<Example> examples;
    ExitCode (*run)(const Options& options) = nullptr;
};

}  // namespace lockstep
