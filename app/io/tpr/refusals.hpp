// Judges the run parameters: what Lockstep cannot do, and what it leaves out without changing the physics.
#pragma once

#include <string>
#include <vector>

#include "app/io/tpr/input_record.hpp"

namespace lockstep::tpr {

/// Each name is followed by the .mdp option that asks for the feature.
std::vector<std::string> unsupportedSettings(const InputRecord& record, bool hasCharges);

std::vector<std::string> notesOn(const InputRecord& record);

}  // namespace lockstep::tpr
