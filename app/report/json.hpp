// The part of -json that all commands share.
#pragma once

#include <nlohmann/json.hpp>

#include "app/setup/job.hpp"

namespace lockstep {

constexpr const char* kVersion = LOCKSTEP_VERSION;

using Json = nlohmann::ordered_json;

template <class T>
Json toJson(Vec3<T> vector) {
    return {vector.x, vector.y, vector.z};
}

Json toJson(const RankLayout& ranks);
/// How the Coulomb sum is split between pairs and the PME mesh. Null without PME.
Json splitOf(const Interactions& interactions);
/// "gpu", "cpu", or "none" for a task that the input lacks.
const char* nameOf(std::optional<Side> side);

Json textOrNull(const std::string& text);
/// Now, in UTC, such as "2026-12-25T10:18:55Z".
std::string dateAndTime();

/// The keys that every report begins with. A command without an input passes `Input{}`.
Json header(const char* command, const Input& input);
/// The keys of `header`, followed by the job's layout, placement and numerics.
Json jobHeader(const char* command, const Job& job);

/// The JSON as indented text. Bytes that are not valid UTF-8, as in a name from an input, are replaced.
std::string dump(const Json& json);

}  // namespace lockstep
