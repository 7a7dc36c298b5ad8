#include "app/cli/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cxxopts.hpp>

#include "app/cli/flag_reader.hpp"
#include "app/cli/flag_table.hpp"
#include "app/cli/gromacs_spelling.hpp"
#include "app/cli/suggestion.hpp"

namespace lockstep {
namespace {

std::vector<Flag> acceptedFlags(const Command& command) {
    std::vector<Flag> flags = command.flags;
    for (const FlagGroup& group : commonFlags()) {
        flags.insert(flags.end(), group.flags.begin(), group.flags.end());
    }
    for (const IgnoredFlags& set : ignoredFlags()) {
        for (const std::string_view name : set.names) {
            if (findFlag(command.flags, name) == nullptr) {
                flags.push_back({name, kChoiceOrSwitch});
            }
        }
    }
    for (const std::string_view name : unimplementedSwitches()) {
        flags.push_back({name, kChoiceOrSwitch});
    }
    return flags;
}

/// Everything that a mistyped word may have been meant as.
std::vector<std::string> spellingsOf(std::span<const Flag> flags) {
    std::vector<std::string> spellings{"-help"};
    for (const Flag& flag : flags) {
        spellings.push_back(fmt::format("-{}", flag.name));
        if (flag.value.empty() && flag.name.size() > 1) {
            spellings.push_back(fmt::format("-no{}", flag.name));
        }
    }
    for (const std::string_view name : unimplementedFlags()) {
        spellings.push_back(fmt::format("-{}", name));
    }
    return spellings;
}

[[noreturn]] void refuseWord(const std::string& word, std::span<const Flag> flags,
                             std::span<const Command> commands) {
    std::vector<std::string> spellings = spellingsOf(flags);
    for (const Command& command : commands) {
        spellings.emplace(spellings.begin(), command.name);
    }
    refuse(fmt::format("'{}' is neither a command nor a flag; {}see lockstep -h", word,
                       suggestNearest(word, spellings)));
}

[[noreturn]] void refuseFlag(const std::string& name, std::span<const Flag> flags, std::string_view command,
                             std::span<const Command> commands) {
    for (const Command& other : commands) {
        if (findFlag(other.flags, name) != nullptr) {
            refuse(fmt::format("-{} is a flag of lockstep {}", name, other.name));
        }
    }
    refuse(fmt::format("unknown flag -{}; {}lockstep {}-h lists the flags", name,
                       suggestNearest("-" + name, spellingsOf(flags)),
                       command == commands.front().name ? "" : fmt::format("{} ", command)));
}

cxxopts::ParseResult parse(const std::vector<std::string>& arguments, std::span<const Flag> flags) {
    cxxopts::Options parser("lockstep");
    parser.allow_unrecognised_options();
    for (const Flag& flag : flags) {
        parser.add_options()(std::string(flag.name), flag.help, cxxopts::value<std::string>());
    }
    std::vector<const char*> pointers{"lockstep"};
    std::ranges::transform(arguments, std::back_inserter(pointers), &std::string::c_str);
    return parser.parse(static_cast<int>(pointers.size()), pointers.data());
}

GivenFlags readFlags(std::span<const std::string> arguments, const Command& command,
                     std::span<const Command> commands) {
    const std::vector<Flag> flags = acceptedFlags(command);
    const bool takesOperands = !command.operands.empty();
    const cxxopts::ParseResult parsed = parse(toUsualSpelling(arguments, flags, takesOperands), flags);

    GivenFlags given;
    std::vector<std::string> unimplemented;
    for (const std::string& word : parsed.unmatched()) {
        if (!looksLikeFlag(word)) {
            takesOperands ? given.operands.push_back(word) : refuseWord(word, flags, commands);
        } else if (std::ranges::count(unimplementedFlags(), flagNameIn(word)) > 0) {
            unimplemented.push_back("-" + flagNameIn(word));
        } else {
            refuseFlag(flagNameIn(word), flags, command.name, commands);
        }
    }
    for (const cxxopts::KeyValue& entry : parsed.arguments()) {
        if (std::ranges::count(unimplementedSwitches(), entry.key()) > 0 && !meansNo(entry.value())) {
            unimplemented.push_back("-" + entry.key());
        }
    }
    if (!unimplemented.empty()) {
        refuse(fmt::format("not implemented: {}", fmt::join(unimplemented, ", ")));
    }
    for (const cxxopts::KeyValue& entry : parsed.arguments()) {
        // Saying the same twice is harmless, and happens where a script adds its flags to a user's.
        const std::string& first = given.values.try_emplace(entry.key(), entry.value()).first->second;
        if (std::ranges::count(command.repeatableFlags, entry.key()) > 0) {
            std::vector<std::string>& list = given.lists[entry.key()];
            if (std::ranges::count(list, entry.value()) == 0) {
                list.push_back(entry.value());
            }
        } else if (const Flag& flag = *findFlag(flags, entry.key()); first != entry.value()) {
            refuse(fmt::format("-{} is given twice: '{}' contradicts '{}'", flag.name,
                               inGromacsSpelling(flag, entry.value()), inGromacsSpelling(flag, first)));
        }
        for (const IgnoredFlags& set : ignoredFlags()) {
            if (std::ranges::count(set.names, entry.key()) > 0 &&
                findFlag(command.flags, entry.key()) == nullptr) {
                given.notes.push_back(fmt::format("-{} changes nothing: {}.", entry.key(), set.reason));
            }
        }
    }
    return given;
}

}  // namespace

ParsedCommandLine parseCommandLine(const std::vector<std::string>& arguments,
                                   std::span<const Command> commands) {
    // Switches may stand before the command, as in "gmx -quiet mdrun".
    const std::vector<Flag> common = acceptedFlags({});
    const auto isSwitch = [&](const std::string& word) {
        const Flag* flag = looksLikeFlag(word) ? findFlag(common, flagNameIn(word)) : nullptr;
        return flag != nullptr && (flag->value.empty() || flag->name != flagNameIn(word));
    };
    std::vector<std::string> rest = arguments;
    const auto take = [&](std::string_view name) {
        const auto word = std::ranges::find_if_not(rest, isSwitch);
        const bool isNext = word != rest.end() && *word == name;
        rest.erase(word, word + (isNext ? 1 : 0));
        return isNext;
    };
    const bool asksForHelp = take("help");
    const auto named = std::ranges::find_if(commands, take, &Command::name);
    const Command& command = named == commands.end() ? commands.front() : *named;
    GivenFlags given = readFlags(rest, command, commands);
    if (asksForHelp) {
        given.values["h"] = "true";
    }
    return {&command, named != commands.end(), given, fmt::format("lockstep {}", fmt::join(arguments, " "))};
}

}  // namespace lockstep
