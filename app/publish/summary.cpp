#include "app/publish/summary.hpp"

#include <fmt/format.h>

#include "app/publish/job_script.hpp"
#include "app/publish/wording.hpp"
#include "app/report/table.hpp"
#include "app/tune/advice.hpp"
#include "app/tune/record_json.hpp"

namespace lockstep::publish {
namespace {

std::string adviceText(const Case& one) {
    if (one.options.empty()) {
        return "no advice, because no suitable run succeeded";
    }
    const tune::Entry& entry = one.options[one.advised].entry;
    return fmt::format("use {} ({}){}{}", hardwareOf(entry.layout),
                       one.isTimed() ? threeDigits(entry.speed) + " ns/day" : "GROMACS not timed",
                       one.manyRuns ? "; for many runs, " + hardwareOf(one.manyRuns->entry.layout) : "",
                       one.gain ? "; direct is " + describe(*one.gain) : "");
}

Json optionJson(const Case& one, const Option& option) {
    const tune::Entry& entry = option.entry;
    const auto ifTimed = [&](std::optional<double> figure) {
        return one.isTimed() && figure ? Json(*figure) : Json();
    };
    return {{"description", tune::describe(entry.layout)},
            {"layout", entry.layout},
            {"ns_per_day", ifTimed(entry.speed)},
            {"efficiency", option.efficiency},
            {"gpu_hours_per_ns", ifTimed(entry.gpuHoursPerNs())},
            {"watt_hours_per_ns", ifTimed(entry.wattHoursPerNs())},
            {"script", jobScript(one.setup(), entry.layout)},
            {"warnings", warningsFor(one.setup().gromacs, entry.layout)}};
}

Json caseJson(const Case& one) {
    Json options = Json::array();
    for (const Option& option : one.options) {
        options.push_back(optionJson(one, option));
    }
    const Json advised = options.empty() ? Json() : options[one.advised];
    return {{"atoms", one.setup().input.atoms},
            {"input_hash", one.setup().input.hash},
            {"release", textOrNull(one.sweep->release)},
            {"timed", one.isTimed() ? "gromacs" : "lockstep"},
            {"direct_speed_up", one.gain ? Json(one.gain->factor) : Json()},
            {"one_run", advised},
            {"many_runs", one.manyRuns ? optionJson(one, *one.manyRuns) : advised},
            {"options", options}};
}

Json changesJson(const Changes& changes) {
    Json json{{"verdict", nameOf(changes.verdict())},
              {"compared_checks", changes.comparedChecks},
              {"compared_timings", changes.comparedTimings},
              {"changes", Json::array()}};
    for (const Change& change : changes.changes) {
        json["changes"].push_back(
            {{"kind", nameOf(change.kind)}, {"regression", change.isRegression()}, {"text", change.text}});
    }
    return json;
}

}  // namespace

std::string summaryText(const Results& results, const Guidance& guidance) {
    std::string text = guidance.headline + ".\n";
    for (const Safety& safety : guidance.releases) {
        text += fmt::format("GROMACS {}: {}. {}\n", releaseName(safety.release), nameOf(safety.verdict),
                            safety.reason);
    }
    if (results.comparedGain) {
        text += fmt::format("Direct is {}.\n", describe(*results.comparedGain));
    }
    for (const Case& one : guidance.cases) {
        text += fmt::format("{} atoms, GROMACS {}: {}.\n", withCommas(one.setup().input.atoms),
                            releaseName(one.sweep->release), adviceText(one));
    }
    return text;
}

std::string changesText(const Changes& changes) {
    Table rows;
    for (const Change& change : changes.changes) {
        rows.push_back({nameOf(change.kind), change.text});
    }
    const auto regressions = static_cast<int>(std::ranges::count_if(changes.changes, &Change::isRegression));
    return fmt::format(
        "\nAgainst the baseline\n{}{}: {}, in {} and {} that both have.\n", formatTable(rows, "<", 2),
        nameOf(changes.verdict()), tune::counted(regressions, "regression"),
        tune::counted(changes.comparedChecks, "check"), tune::counted(changes.comparedTimings, "timing"));
}

std::string summaryJson(const Results& results, const Guidance& guidance,
                        const std::optional<Changes>& changes) {
    // The header describes the measurements, which may have been made elsewhere and earlier.
    const auto all = [](const std::set<std::string>& values) {
        return textOrNull(listed({values.begin(), values.end()}));
    };
    Json json = header("report", Input{});
    json.update(Json{{"date", results.dates.empty() ? Json() : Json(*results.dates.begin())},
                     {"gpu", all(results.gpus)},
                     {"driver", all(results.drivers)},
                     {"mpi", all(results.mpis)},
                     {"gromacs_version", all(results.releases)},
                     {"left_out_features", results.leftOutFeatures},
                     {"verdict", nameOf(guidance.verdict)},
                     {"headline", guidance.headline},
                     {"least_efficiency", guidance.leastEfficiency},
                     {"releases", Json::array()},
                     {"advice", Json::array()},
                     {"baseline", changes ? changesJson(*changes) : Json()}});
    for (const Safety& safety : guidance.releases) {
        json["releases"].push_back({{"release", textOrNull(safety.release)},
                                    {"verdict", nameOf(safety.verdict)},
                                    {"reason", safety.reason}});
    }
    for (const Case& one : guidance.cases) {
        json["advice"].push_back(caseJson(one));
    }
    json.update(checksAndTimingsJson(results));
    return dump(json);
}

}  // namespace lockstep::publish
