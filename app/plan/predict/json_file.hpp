// Reads JSON files that users give, with messages that name the file and the mistake.
#pragma once

#include <filesystem>

#include "app/report/json.hpp"

namespace lockstep::plan {

// All of these throw `ExitCode::BadInput`.

std::string readSmallFile(const std::filesystem::path& path);

/// Parses `text` and calls `read` with the object. An error from either gets `name` in front of its message.
void readJson(std::string_view text, const std::string& name, const std::function<void(const Json&)>& read);

double numberIn(const Json& object, std::string_view key, double least, double most);
/// The list under `key`, or an empty list if there is no such key.
const Json& listIn(const Json& object, const char* key);

}  // namespace lockstep::plan
