// What -json writes for mdrun. docs/reference.md lists the keys.
#pragma once

#include <string>
#include <vector>

#include "app/report/json.hpp"
#include "app/setup/links.hpp"
#include "app/setup/solo.hpp"
#include "app/step/simulation.hpp"

namespace lockstep::mdrun {

std::string mdrunJson(const Job& job, const Links& links, const RunResult& result, const SoloTimes& solo);

}  // namespace lockstep::mdrun
