// A prediction as text, JSON and HTML. Each form says that it is a prediction.
#pragma once

#include "app/plan/predict/prediction.hpp"
#include "app/report/json.hpp"

namespace lockstep::plan {

std::string describePrediction(const Prediction& prediction);
Json toJson(const Prediction& prediction);
/// One self-contained page.
std::string predictionPage(const Prediction& prediction, const std::string& inputName);

}  // namespace lockstep::plan
