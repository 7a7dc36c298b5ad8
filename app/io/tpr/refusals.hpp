// Checks the run parameters for what Lockstep cannot do, and for what it can omit without changing the
// physics.
#pragma once

#include <string>
#include <vector>

#include "app/io/tpr/input_record.hpp"

namespace lockstep::tpr {

/// Names the unsupported features, each followed by the .mdp option that asks for it.
Refusals unsupportedSettings(const InputRecord& record, const Topology& topology);

std::vector<std::string> notesOn(const InputRecord& record);

}  // namespace lockstep::tpr
