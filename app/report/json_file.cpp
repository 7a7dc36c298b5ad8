#include "app/report/json_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/io/input_file.hpp"

namespace lockstep {

namespace {

/// A parser callback that refuses deep nesting and duplicate keys, both of which the parser would accept.
struct ParseGuard {
    std::vector<std::set<std::string>> keysByDepth;

    bool operator()(int depth, Json::parse_event_t event, const Json& parsed) {
        constexpr int kDeepest = 32;
        if (depth > kDeepest) {
            refuse(fmt::format("it is nested more than {} deep", kDeepest));
        }
        if (event == Json::parse_event_t::object_start) {
            keysByDepth.emplace_back();
        } else if (event == Json::parse_event_t::object_end) {
            keysByDepth.pop_back();
        } else if (event == Json::parse_event_t::key &&
                   !keysByDepth.back().insert(parsed.get<std::string>()).second) {
            refuse(fmt::format("it has the key {} twice in one object", parsed.dump()));
        }
        return true;
    }
};

/// `position` counts the bytes of `text` from 1.
std::string describeSyntaxError(std::string_view text, std::size_t position) {
    if (position > text.size()) {
        return "it ends in the middle of its JSON, so it may have been cut short";
    }
    const std::string_view before = text.substr(0, position - 1);
    return fmt::format("it is not valid JSON at line {}, column {}", 1 + std::ranges::count(before, '\n'),
                       before.size() - before.rfind('\n'));
}

/// The library tells its errors apart by number, and gives the details only in its message.
std::string describeJsonError(const Json::exception& failure) {
    constexpr int kMissingKey = 403, kNumberOverflow = 406;
    const std::string_view what = failure.what();
    if (failure.id == kMissingKey) {
        const std::size_t start = what.find('\'') + 1;
        return fmt::format("\"{}\" is missing", what.substr(start, what.rfind('\'') - start));
    }
    if (failure.id == kNumberOverflow) {
        return "it holds a number that is too large";
    }
    return "it holds the wrong kind of value, such as text in the place of a number or a list";
}

}  // namespace

std::string readSmallFile(const std::filesystem::path& path) {
    constexpr std::int64_t kMostBytes = 64'000'000;
    try {
        InputFile file(path);
        if (file.size() > kMostBytes) {
            refuse("it is over 64 MB");
        }
        return file.whole();
    } catch (const Error& error) {
        refuse(fmt::format("cannot read {}: {}", path.string(), error.what()));
    }
}

void readJson(std::string_view text, const std::string& name, const std::function<void(const Json&)>& read) {
    try {
        if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
            refuse("it is in UTF-16; save it as UTF-8");
        }
        // The parser would take a zero byte for the end.
        if (text.empty() || text.find('\0') != std::string_view::npos) {
            refuse(describeWrongFile(text, "JSON"));
        }
        const Json json = Json::parse(text, ParseGuard{});
        if (!json.is_object()) {
            refuse("it does not hold a JSON object");
        }
        read(json);
    } catch (const Json::parse_error& failure) {
        refuse(fmt::format("{}: {}", name, describeSyntaxError(text, failure.byte)));
    } catch (const Json::exception& failure) {
        refuse(fmt::format("{}: {}", name, describeJsonError(failure)));
    } catch (const Error& error) {
        refuse(fmt::format("{}: {}", name, error.what()));
    }
}

double numberIn(const Json& object, std::string_view key, double least, double most) {
    const auto found = object.find(std::string(key));
    if (found == object.end() || !found->is_number() || !(*found >= least && *found <= most)) {
        refuse(fmt::format("\"{}\" must be a number from {:g} to {:g}", key, least, most));
    }
    return found->get<double>();
}

const Json& listIn(const Json& object, const char* key) {
    static const Json kEmpty = Json::array();
    const auto found = object.find(key);
    if (found != object.end() && !found->is_array()) {
        refuse(fmt::format("\"{}\" must be a list", key));
    }
    return found == object.end() ? kEmpty : *found;
}

bool isSameJson(const Json& a, const Json& b) {
    if (a.is_array() && b.is_array()) {
        return std::ranges::equal(a.get_ref<const Json::array_t&>(), b.get_ref<const Json::array_t&>(),
                                  isSameJson);
    }
    if (!a.is_object() || !b.is_object()) {
        return a == b;
    }
    const auto isInB = [&](const auto& entry) {
        return b.contains(entry.first) && isSameJson(entry.second, b[entry.first]);
    };
    return a.size() == b.size() && std::ranges::all_of(a.get_ref<const Json::object_t&>(), isInB);
}

}  // namespace lockstep
