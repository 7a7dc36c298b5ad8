// A forecast for people and for scripts. Each form says that it is a prediction.
#pragma once

#include "app/plan/predict/forecast.hpp"
#include "app/report/json.hpp"

namespace lockstep::plan {

std::string describeForecast(const Forecast& forecast);
Json toJson(const Forecast& forecast);
/// One self-contained page.
std::string forecastPage(const Forecast& forecast, const std::string& inputName);

}  // namespace lockstep::plan
