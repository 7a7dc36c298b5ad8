#include "app/cli/flag_reader.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "kernels/core/error.hpp"

namespace lockstep {

void refuse(const std::string& message) {
    throw Error(ExitCode::BadInput, message);
}

std::vector<std::string> splitAtCommas(const std::string& text) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, ',');) {
        parts.push_back(part);
    }
    return parts;
}

std::optional<std::string> FlagReader::text(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
}

bool FlagReader::isOn(std::string_view name, bool otherwise) const {
    return text(name) ? text(name) == "true" : otherwise;
}

std::optional<int> FlagReader::countOrAuto(std::string_view name, int most) const {
    const std::optional<int> count = number(name, 0, most);
    return count == 0 ? std::nullopt : count;
}

std::string_view FlagReader::choice(std::string_view name,
                                    const std::array<std::string_view, 3>& choices) const {
    const std::string given = text(name).value_or(std::string(choices[0]));
    const auto* chosen =
        std::ranges::find_if(choices, [&](std::string_view choice) { return choice.starts_with(given); });
    if (given.empty() || chosen == choices.end()) {
        refuse(
            fmt::format("-{} takes {}, {} or {}, not '{}'", name, choices[0], choices[1], choices[2], given));
    }
    return *chosen;
}

std::optional<Side> FlagReader::side(std::string_view name) const {
    const std::string_view where = choice(name, {"auto", "cpu", "gpu"});
    return where == "auto" ? std::nullopt : std::optional(where == "gpu" ? Side::Device : Side::Host);
}

std::optional<double> FlagReader::timeOrNever(std::string_view name, double otherwise) const {
    const std::optional<double> time = text(name) ? parseNumber<double>(*text(name)) : otherwise;
    if (!time || !std::isfinite(*time)) {
        refuse(fmt::format("-{} takes a number such as 0.5, not '{}'", name, *text(name)));
    }
    return *time < 0 ? std::nullopt : time;
}

Int3 FlagReader::threeCounts(std::string_view name, const char* otherwise) const {
    std::istringstream words(text(name).value_or(otherwise));
    std::string word;
    const auto next = [&] {
        words >> word;  // At the end, this keeps the last word.
        return parseNumber<int>(word).value_or(-1);
    };
    return {next(), next(), next()};
}

std::vector<int> FlagReader::gpus(std::string_view name) const {
    const std::string list = text(name).value_or("");
    const bool hasCommas = list.find(',') != std::string::npos;
    std::vector<int> ids;
    for (const std::string& part :
         splitAtCommas(hasCommas ? list : fmt::format("{}", fmt::join(list, ",")))) {
        ids.push_back(parseNumber<int>(part).value_or(-1));
        if (ids.back() < 0) {
            refuse(fmt::format("-{} takes GPU numbers such as 0123 or 0,1, not '{}'", name, list));
        }
    }
    return ids;
}

std::filesystem::path FlagReader::file(std::string_view name, const std::string& stem,
                                       const std::string& extension) const {
    const std::string given = text(name).value_or("");
    if (given.empty()) {
        return text("deffnm").value_or(stem) + extension;
    }
    for (const char* other : {".pdb", ".g96", ".tng", ".xtc", ".gro", ".trr", ".edr", ".cpt"}) {
        if (given.ends_with(other) && other != extension) {
            refuse(fmt::format("-{} takes a {} file, not '{}'", name, extension, given));
        }
    }
    const bool isStream = given == "/dev/null" || given == "/dev/stdout" || given == "/dev/stderr";
    return given.ends_with(extension) || isStream ? given : given + extension;
}

std::filesystem::path FlagReader::inputFile(std::string_view name, const std::string& stem,
                                            const std::string& extension) const {
    const std::filesystem::path given = text(name).value_or("");
    const std::filesystem::path completed = file(name, stem, extension);
    std::error_code ignored;
    const bool isMeant =
        given.has_extension() && is_regular_file(given, ignored) && !exists(completed, ignored);
    return isMeant ? given : completed;
}

}  // namespace lockstep
