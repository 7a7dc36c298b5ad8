#include "app/cli/gromacs_spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "app/cli/flag_reader.hpp"

namespace lockstep {
namespace {

bool isYesOrNo(const std::string& word) {
    return word.empty() || word == "yes" || word == "true" || word == "1" || meansNo(word);
}

/// How many of the `words` after `flag` are its values.
std::size_t valueCount(const Flag& flag, const std::vector<std::string>& words) {
    if (flag.value.empty()) {
        return !words.empty() && isYesOrNo(words.front()) ? 1 : 0;
    }
    // The values in brackets may be left out together.
    const auto required =
        static_cast<std::size_t>(std::ranges::count(flag.value.substr(0, flag.value.find('[')), ' '));
    return flag.value.ends_with(']') && words.size() == required ? required
                                                                 : 1 + std::ranges::count(flag.value, ' ');
}

std::string joinValues(const Flag& flag, bool negated, std::span<const std::string> values) {
    const std::string joined = fmt::format("{}", fmt::join(values, " "));
    if (joined.find_first_of("\n\r") != std::string::npos) {
        refuse(fmt::format("the value of -{} holds a line break", flag.name));
    }
    if (flag.value.empty()) {
        return negated == meansNo(joined) ? "true" : "false";
    }
    if (negated && !values.empty()) {
        refuse(fmt::format("-no{} takes no value, but got '{}'", flag.name, joined));
    }
    return negated ? "no" : joined;
}

}  // namespace

bool meansNo(std::string_view value) {
    return value == "no" || value == "false" || value == "0";
}

bool looksLikeFlag(std::string_view argument) {
    return argument.size() > 1 && argument[0] == '-' &&
           std::isdigit(static_cast<unsigned char>(argument[1])) == 0;
}

std::string flagNameIn(std::string_view argument) {
    argument.remove_prefix(argument.starts_with("--") ? 2 : 1);
    argument = argument.substr(0, argument.find('='));
    return std::string(argument == "help" ? "h" : argument);
}

const Flag* findFlag(std::span<const Flag> flags, std::string_view name) {
    const auto found = std::ranges::find_if(flags, [&](const Flag& flag) {
        const bool isSwitch = flag.value.empty() || flag.value == kChoiceOrSwitch;
        return name == flag.name || (isSwitch && name.starts_with("no") && name.substr(2) == flag.name);
    });
    return found == flags.end() ? nullptr : &*found;
}

std::vector<std::string> toUsualSpelling(std::span<const std::string> arguments, std::span<const Flag> flags,
                                         bool takesOperands) {
    auto argument = std::ranges::find_if(arguments, looksLikeFlag);
    std::vector<std::string> usual(arguments.begin(), argument);
    while (argument != arguments.end()) {
        const auto nextFlag = std::find_if(argument + 1, arguments.end(), looksLikeFlag);
        std::vector<std::string> words(argument + 1, nextFlag);
        if (const std::size_t equals = argument->find('='); equals != std::string::npos) {
            words.insert(words.begin(), argument->substr(equals + 1));
        }
        const std::string name = flagNameIn(*argument);
        argument = nextFlag;
        const Flag* flag = findFlag(flags, name);
        if (flag == nullptr) {
            usual.push_back("--" + (name.empty() ? "-" : name));  // Two dashes alone would end the flags.
            continue;
        }
        const std::size_t count = valueCount(*flag, words);
        if (words.size() < count || (words.size() > count && !takesOperands)) {
            refuse(fmt::format("-{} takes {}, but got {}", flag->name,
                               flag->value.empty()              ? "no value"
                               : flag->value == kChoiceOrSwitch ? "one value at most"
                                                                : flag->value,
                               words.empty() ? "nothing" : fmt::format("'{}'", fmt::join(words, " "))));
        }
        usual.push_back(fmt::format("{}{}", flag->name.size() == 1 ? "-" : "--", flag->name));
        usual.push_back(joinValues(*flag, name != flag->name, std::span(words).first(count)));
        usual.insert(usual.end(), words.begin() + static_cast<std::ptrdiff_t>(count), words.end());
    }
    return usual;
}

std::string inGromacsSpelling(const Flag& flag, const std::string& value) {
    if (flag.value.empty()) {
        return fmt::format("-{}{}", value == "true" ? "" : "no", flag.name);
    }
    return fmt::format("-{}{}{}", flag.name, value.empty() ? "" : " ", value);
}

}  // namespace lockstep
