#include "app/host/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <iterator>

namespace lockstep {

std::string shellWord(std::string_view word) {
    const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("+,-./:=_").find(letter) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain)) {
        return std::string(word);
    }
    std::string quoted = "'";
    for (const char letter : word) {
        quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return quoted + "'";
}

std::string shellText(const CommandLine& command) {
    std::vector<std::string> parts;
    parts.reserve(command.variables.size() + command.arguments.size());
    for (const auto& [name, value] : command.variables) {
        parts.push_back(name + "=" + shellWord(value));
    }
    std::ranges::transform(command.arguments, std::back_inserter(parts), shellWord);
    return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace lockstep
