#pragma once

#include <filesystem>
#include <string>

namespace lockstep {

/// The path of a run input that scripts/make-fixtures wrote.
inline std::filesystem::path fixture(const std::string& name) {
    return std::filesystem::path(LOCKSTEP_INPUTS) / (name + ".tpr");
}

}  // namespace lockstep
