#include "app/plan/predict/json_file.hpp"

#include <fmt/format.h>

#include <set>

#include "app/cli/flag_reader.hpp"
#include "app/io/input_file.hpp"

namespace lockstep::plan {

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
    } catch (const Json::exception& failure) {
        const std::string_view what = failure.what();
        refuse(fmt::format("{}: {}", name, what.substr(what.find("] ") + 2)));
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

}  // namespace lockstep::plan
