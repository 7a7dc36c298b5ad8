#pragma once

#include <filesystem>

#include "app/report/json.hpp"

namespace lockstep::plan {

// All of these throw `ExitCode::BadInput`.

std::string readSmallFile(const std::filesystem::path& path);

/// Hands the object in `text` to `read`, and puts `name` in front of any complaint of either.
void readJson(std::string_view text, const std::string& name, const std::function<void(const Json&)>& read);

double numberIn(const Json& object, std::string_view key, double least, double most);
/// An empty one if there is no such key.
const Json& listIn(const Json& object, const char* key);

}  // namespace lockstep::plan
