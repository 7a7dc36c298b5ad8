// A built-in system as the text of grompp's input files.
#pragma once

#include <string>

#include "kernels/model/system.hpp"

namespace lockstep::exporter {

std::string formatTopology(const System& system);
std::string formatRunParameters(const System& system);

}  // namespace lockstep::exporter
