// A command to run or to print, and its spelling for a shell.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

struct CommandLine {
    std::map<std::string, std::string> variables;  ///< Set in the command's environment.
    std::vector<std::string> arguments;            ///< The first is the program.

    CommandLine& add(const std::vector<std::string>& more) {
        arguments.insert(arguments.end(), more.begin(), more.end());
        return *this;
    }
};

/// `word` as one argument of a POSIX shell, in quotes if it needs them.
std::string shellWord(std::string_view word);

/// The command as one line for a POSIX shell, with its variables in front.
std::string shellText(const CommandLine& command);

}  // namespace lockstep
