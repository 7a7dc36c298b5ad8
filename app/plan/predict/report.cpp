#include "app/plan/predict/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/report/html/charts.hpp"
#include "app/report/table.hpp"

namespace lockstep::plan {

namespace {

std::string layoutOf(const Estimate& estimate) {
    const RankLayout& ranks = estimate.ranks;
    return fmt::format("{} x {} x {} + {}", ranks.grid.x, ranks.grid.y, ranks.grid.z, ranks.pmeRanks);
}

std::int64_t bytesOf(const Estimate& estimate) {
    return estimate.haloBytes + estimate.linkBytes + estimate.meshBytes;
}

std::string describeScalingLimit(const Prediction& prediction, const Curve& curve) {
    const std::size_t limit = curve.scalingLimit();
    const Estimate& point = curve.points[limit];
    const bool goesOn = limit + 1 == curve.points.size();
    const Estimate& beyond = curve.points[goesOn ? limit : limit + 1];
    return fmt::format("{}: {} {} {}, with {:.4g} ns/day. {} most time goes to {}.", curve.name(),
                       goesOn ? "the last count is the best," : "scaling stops at", point.allocated,
                       point.allocated == 1 ? prediction.unit() : prediction.units(), point.nsPerDay,
                       goesOn ? "There," : "Beyond,", beyond.time.limit().explanation);
}

std::vector<std::string> caveatsOf(const Prediction& prediction) {
    std::vector<std::string> caveats{"Domains are taken to be equal, as with -dlb no."};
    if (prediction.machine.hasGpus) {
        caveats.emplace_back(
            "The model has been checked against ranks on CPUs only, never against several GPUs.");
    }
    caveats.insert(caveats.end(), prediction.notes.begin(), prediction.notes.end());
    return caveats;
}

std::string linksOf(const Prediction& prediction) {
    return fmt::format("{}", fmt::join(prediction.machine.names, ", "));
}

Section speedChart(const Prediction& prediction, bool splitsMesh) {
    std::vector<Series> lines;
    for (const Curve& curve : prediction.curves()) {
        if (curve.splitsMesh == splitsMesh) {
            lines.push_back({std::string(nameOf(curve.transport))});
            for (const Estimate& point : curve.points) {
                lines.back().points.push_back({static_cast<double>(point.allocated), point.nsPerDay});
            }
        }
    }
    return {
        splitsMesh ? "Predicted, with several PME ranks" : "Predicted, with at most one PME rank",
        "The best layout for each count.",
        lines.empty() ? "" : lineChart(lines, {prediction.units(), Scale::Doubling}, {"predicted ns/day"}),
        true};
}

Section stepPartChart(const Curve& curve) {
    Words names(kStepParts);
    std::ranges::transform(kStepPartLabels, names.begin(), &StepPartLabel::name);
    std::vector<BarRow> rows;
    for (const Estimate& point : curve.points) {
        rows.push_back({fmt::format("{}: {}", point.allocated, layoutOf(point)),
                        {},
                        {fmt::format("{:.3f} ms", point.time.total() * 1e3)}});
        for (const double seconds : point.time.seconds) {
            rows.back().values.push_back(seconds * 1e3);
        }
    }
    return {"Predicted step for " + curve.name(),
            "The longest chain of work, for each count and its PP grid + PME ranks.",
            stackChart(names, rows, "predicted ms a step")};
}

}  // namespace

std::string describePrediction(const Prediction& prediction) {
    Table sources;
    sources.push_back({"Links", linksOf(prediction)});
    sources.push_back({"Kernel times", prediction.kernelOrigin});
    std::string text =
        "\nPREDICTION, from a model: none of these layouts was run.\n" + formatTable(sources, "<");
    std::string summary = "\nPredicted:\n";
    for (const Curve& curve : prediction.curves()) {
        Table rows{{prediction.units(), "PP grid + PME", "Bytes a step", "ms/step", "ns/day", "Most time"}};
        for (const Estimate& point : curve.points) {
            rows.push_back({std::to_string(point.allocated), layoutOf(point), std::to_string(bytesOf(point)),
                            fmt::format("{:.3f}", point.time.total() * 1e3),
                            fmt::format("{:.1f}", point.nsPerDay), point.time.limit().name});
        }
        text += fmt::format("\nPredicted for {}\n{}", curve.name(), formatTable(rows, "><>>><", 2));
        summary += fmt::format("  {}\n", describeScalingLimit(prediction, curve));
    }
    return fmt::format("{}{}\n{}\n", text, summary, fmt::join(caveatsOf(prediction), "\n"));
}

Json toJson(const Prediction& prediction) {
    Json json{{"measured", false},
              {"machine", prediction.machine.names},
              {"buffers", prediction.machine.hasGpus ? "device" : "host"}};
    json["kernels"]["origin"] = prediction.kernelOrigin;
    for (int kernel = 0; kernel < kKernels; ++kernel) {
        const double work = prediction.work.values[kernel];
        json["kernels"]["ns_per"][std::string(kKernelUnits[kernel])] =
            work > 0 ? 1e9 * prediction.seconds.values[kernel] / work : 0;
    }
    for (const auto& [ranks, slowdown] : prediction.machine.slowdowns) {
        json["crowding"].push_back({{"ranks", ranks}, {"slowdown", slowdown}});
    }
    for (const Estimate& estimate : prediction.estimates) {
        Json parts;
        for (int part = 0; part < kStepParts; ++part) {
            parts[kStepPartLabels[part].name] = estimate.time.seconds[part] * 1e3;
        }
        json["estimates"].push_back({{"count", estimate.allocated},
                                     {"ranks", toJson(estimate.ranks)},
                                     {"comm", nameOf(estimate.transport)},
                                     {"ms_per_step", estimate.time.total() * 1e3},
                                     {"ns_per_day", estimate.nsPerDay},
                                     {"bytes_per_step", bytesOf(estimate)},
                                     {"halo_bytes_per_step", estimate.haloBytes},
                                     {"pme_bytes_per_step", estimate.linkBytes},
                                     {"mesh_bytes_per_step", estimate.meshBytes},
                                     {"limit", estimate.time.limit().name},
                                     {"parts_ms", parts}});
        if (estimate.measured) {
            json["estimates"].back()["alone_ms"] = {{"pp", estimate.measured->pp * 1e3},
                                                    {"pme", estimate.measured->pme * 1e3}};
        }
    }
    for (const Curve& curve : prediction.curves()) {
        json["scaling"].push_back({{"comm", nameOf(curve.transport)},
                                   {"several_pme_ranks", curve.splitsMesh},
                                   {"stops_at", curve.points[curve.scalingLimit()].allocated},
                                   {"why", describeScalingLimit(prediction, curve)}});
    }
    json["notes"] = caveatsOf(prediction);
    return json;
}

std::string predictionPage(const Prediction& prediction, const std::string& inputName) {
    Page page{.title = "Lockstep prediction: " + inputName,
              .kicker = "Lockstep plan",
              .headline = "How " + inputName + " may scale",
              .tag = "PREDICTION",
              .facts = {{"Links", linksOf(prediction)},
                        {"Kernel times", prediction.kernelOrigin},
                        {"Measured", "none of these layouts"}},
              .sectionMarkup = {speedChart(prediction, false).html(), speedChart(prediction, true).html()}};
    for (const Curve& curve : prediction.curves()) {
        page.conclusions.push_back(describeScalingLimit(prediction, curve));
        page.sectionMarkup.push_back(stepPartChart(curve).html());
    }
    page.sectionMarkup.push_back(
        Section{"Limits of this prediction", "", bulletList(caveatsOf(prediction))}.html());
    return page.html();
}

}  // namespace lockstep::plan
