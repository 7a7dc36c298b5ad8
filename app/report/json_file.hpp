// Reads JSON files that users give, with messages that name the file and the mistake.
#pragma once

#include <filesystem>

#include "app/cli/flag_reader.hpp"
#include "app/report/json.hpp"

namespace lockstep {

// All of these throw `ExitCode::BadInput`.

std::string readSmallFile(const std::filesystem::path& path);

/// Parses `text` and calls `read` with the object. An error from either gets `name` in front of its message.
void readJson(std::string_view text, const std::string& name, const std::function<void(const Json&)>& read);

double numberIn(const Json& object, std::string_view key, double least, double most);
/// The list under `key`, or an empty list if there is no such key.
const Json& listIn(const Json& object, const char* key);

/// The value under `key`.
template <class T>
T valueIn(const Json& object, const char* key) {
    if (!object.is_object() || !object.contains(key)) {
        refuse(fmt::format("\"{}\" is missing", key));
    }
    try {
        return object[key].get<T>();
    } catch (const Json::type_error&) {
        refuse(fmt::format("\"{}\" holds the wrong kind of value", key));
    }
}

/// The same, but `otherwise` if the key is missing or null.
template <class T>
T valueOr(const Json& object, const char* key, const T& otherwise) {
    return object.contains(key) && !object[key].is_null() ? valueIn<T>(object, key) : otherwise;
}

/// Equality in which the order of an object's keys does not count.
bool isSameJson(const Json& a, const Json& b);

}  // namespace lockstep
