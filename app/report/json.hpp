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
Json splitOf(const Interactions& interactions);
const char* nameOf(std::optional<Side> side);

/// The keys that every report begins with. An `Input{}` stands for none.
Json header(const char* command, const Input& input);
/// Those, and the job's layout, placement and numerics.
Json jobHeader(const char* command, const Job& job);

/// Names from an input need not be valid UTF-8.
std::string dump(const Json& json);

}  // namespace lockstep
