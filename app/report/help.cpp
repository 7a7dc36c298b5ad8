#include "app/report/help.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/flag_table.hpp"
#include "app/report/table.hpp"

namespace lockstep {
namespace {

std::string section(std::string_view heading, const std::vector<Flag>& flags) {
    Table rows;
    for (const Flag& flag : flags) {
        rows.push_back({fmt::format("{:<24}", fmt::format("-{} {}", flag.name, flag.value)), flag.help});
    }
    return flags.empty() ? "" : fmt::format("\n{} options:\n{}", heading, formatTable(rows, "<", 2));
}

}  // namespace

std::string overview(std::span<const Command> commands) {
    Table rows;
    for (const Command& command : commands) {
        rows.push_back({std::string(command.name), std::string(command.summary)});
    }
    return fmt::format(
        "Lockstep runs and times GPU-resident molecular dynamics, with the same bits over every "
        "transport.\n\n"
        "Usage: lockstep [COMMAND] [FLAGS]\n\n{}\n"
        "Each has its own help, such as lockstep help tune. The default is {}.\n\n",
        formatTable(rows, "<", 2), commands.front().name);
}

std::string helpOf(const Command& command) {
    std::string text =
        fmt::format("lockstep {}: {}\n\nUsage: lockstep {} {}{}[FLAGS]\n\nExamples:\n", command.name,
                    command.summary, command.name, command.operands, command.operands.empty() ? "" : " ");
    for (const Example& example : command.examples) {
        text += fmt::format("  {}\n      {}\n", example.commandLine, example.purpose);
    }
    text += section(command.name, command.flags);
    const auto heeds = [&](std::string_view name) {
        return std::ranges::count(command.commonFlags, name) > 0;
    };
    for (FlagGroup group : commonFlags()) {
        std::erase_if(group.flags,
                      [&](const Flag& flag) { return !heeds(group.heading) && !heeds(flag.name); });
        for (const Flag& reworded : command.rewordedFlags) {
            std::ranges::replace(group.flags, reworded.name, reworded, &Flag::name);
        }
        text += section(group.heading, group.flags);
    }
    return text + "\nDefaults are in parentheses. A switch is turned off with -noNAME.\n";
}

}  // namespace lockstep
