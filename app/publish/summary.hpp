// The reports for the engineer: a few lines for the terminal, and JSON for scripts.
#pragma once

#include "app/publish/baseline.hpp"
#include "app/publish/guidance.hpp"

namespace lockstep::publish {

/// The verdicts, the speed-up and the advice.
std::string summaryText(const Results& results, const Guidance& guidance);
std::string changesText(const Changes& changes);

std::string summaryJson(const Results& results, const Guidance& guidance,
                        const std::optional<Changes>& changes);

}  // namespace lockstep::publish
