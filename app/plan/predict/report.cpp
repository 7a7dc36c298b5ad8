#include "app/plan/predict/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/report/html/charts.hpp"

namespace lockstep::plan {

namespace {

std::string layoutOf(const Estimate& estimate) {
    const RankLayout& ranks = estimate.ranks;
    return fmt::format("{} x {} x {} + {}", ranks.grid.x, ranks.grid.y, ranks.grid.z, ranks.pmeRanks);
}

std::int64_t bytesOf(const Estimate& estimate) {
    return estimate.haloBytes + estimate.linkBytes + estimate.meshBytes;
}

std::string whereItStops(const Forecast& forecast, const Curve& curve) {
    const std::size_t knee = curve.knee();
    const Estimate& point = curve.points[knee];
    const bool goesOn = knee + 1 == curve.points.size();
    const Estimate& beyond = curve.points[goesOn ? knee : knee + 1];
    return fmt::format("{}: {} {} {}, with {:.4g} ns/day. {} most time goes to {}.", curve.name(),
                       goesOn ? "the last count is the best," : "scaling stops at", point.allocated,
                       point.allocated == 1 ? forecast.unit() : forecast.units(), point.nsPerDay,
                       goesOn ? "There," : "Beyond,", beyond.time.limit().explanation);
}

std::vector<std::string> caveatsOf(const Forecast& forecast) {
    std::vector<std::string> caveats{"Domains are taken to be equal, as with -dlb no."};
    if (forecast.machine.hasGpus) {
        caveats.emplace_back(
            "The model has been checked against ranks on CPUs only, never against several GPUs.");
    }
    caveats.insert(caveats.end(), forecast.notes.begin(), forecast.notes.end());
    return caveats;
}

std::string linksOf(const Forecast& forecast) {
    return fmt::format("{}", fmt::join(forecast.machine.names, ", "));
}

Section speedChart(const Forecast& forecast, bool splitsMesh) {
    std::vector<Series> lines;
    for (const Curve& curve : forecast.curves()) {
        if (curve.splitsMesh == splitsMesh) {
            lines.push_back({curve.transport});
            for (const Estimate& point : curve.points) {
                lines.back().points.push_back({static_cast<double>(point.allocated), point.nsPerDay});
            }
        }
    }
    return {splitsMesh ? "Predicted, with several PME ranks" : "Predicted, with at most one PME rank",
            "The best layout for each count.",
            lines.empty() ? "" : lineChart(lines, {forecast.units(), Scale::Doubling}, {"predicted ns/day"}),
            true};
}

Section causeChart(const Curve& curve) {
    Words names(kCauses);
    std::ranges::transform(kCauseLabels, names.begin(), &CauseLabel::name);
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

std::string describeForecast(const Forecast& forecast) {
    std::string text =
        fmt::format("\nPREDICTION, from a model: none of these layouts was run.\n{:<14}{}\n{:<14}{}\n",
                    "Links", linksOf(forecast), "Kernel times", forecast.kernelOrigin);
    std::string summary = "\nPredicted:\n";
    for (const Curve& curve : forecast.curves()) {
        text +=
            fmt::format("\nPredicted for {}\n{:>7}  {:<18}{:>14}{:>10}{:>10}  {}\n", curve.name(),
                        forecast.units(), "PP grid + PME", "Bytes a step", "ms/step", "ns/day", "Most time");
        for (const Estimate& point : curve.points) {
            text += fmt::format("{:7}  {:<18}{:14}{:10.3f}{:10.1f}  {}\n", point.allocated, layoutOf(point),
                                bytesOf(point), point.time.total() * 1e3, point.nsPerDay,
                                point.time.limit().name);
        }
        summary += fmt::format("  {}\n", whereItStops(forecast, curve));
    }
    return fmt::format("{}{}\n{}\n", text, summary, fmt::join(caveatsOf(forecast), "\n"));
}

Json toJson(const Forecast& forecast) {
    Json json{{"measured", false},
              {"machine", forecast.machine.names},
              {"buffers", forecast.machine.hasGpus ? "device" : "host"}};
    json["kernels"]["origin"] = forecast.kernelOrigin;
    for (int kernel = 0; kernel < kKernels; ++kernel) {
        const double work = forecast.work.values[kernel];
        json["kernels"]["ns_per"][std::string(kKernelUnits[kernel])] =
            work > 0 ? 1e9 * forecast.seconds.values[kernel] / work : 0;
    }
    for (const auto& [ranks, slowdown] : forecast.machine.slowdowns) {
        json["crowding"].push_back({{"ranks", ranks}, {"slowdown", slowdown}});
    }
    for (const Estimate& estimate : forecast.estimates) {
        Json parts;
        for (int cause = 0; cause < kCauses; ++cause) {
            parts[kCauseLabels[cause].name] = estimate.time.seconds[cause] * 1e3;
        }
        json["estimates"].push_back({{"count", estimate.allocated},
                                     {"ranks", toJson(estimate.ranks)},
                                     {"comm", estimate.transport},
                                     {"ms_per_step", estimate.time.total() * 1e3},
                                     {"ns_per_day", estimate.nsPerDay},
                                     {"bytes_per_step", bytesOf(estimate)},
                                     {"halo_bytes_per_step", estimate.haloBytes},
                                     {"pme_bytes_per_step", estimate.linkBytes},
                                     {"mesh_bytes_per_step", estimate.meshBytes},
                                     {"limit", estimate.time.limit().name},
                                     {"parts_ms", parts}});
    }
    for (const Curve& curve : forecast.curves()) {
        json["scaling"].push_back({{"comm", curve.transport},
                                   {"several_pme_ranks", curve.splitsMesh},
                                   {"stops_at", curve.points[curve.knee()].allocated},
                                   {"why", whereItStops(forecast, curve)}});
    }
    json["notes"] = caveatsOf(forecast);
    return json;
}

std::string forecastPage(const Forecast& forecast, const std::string& inputName) {
    Page page{.title = "Lockstep prediction: " + inputName,
              .kicker = "Lockstep plan",
              .headline = "How " + inputName + " may scale",
              .verdict = "PREDICTION",
              .facts = {{"Links", linksOf(forecast)},
                        {"Kernel times", forecast.kernelOrigin},
                        {"Measured", "none of these layouts"}},
              .sectionMarkup = {speedChart(forecast, false).html(), speedChart(forecast, true).html()}};
    for (const Curve& curve : forecast.curves()) {
        page.conclusions.push_back(whereItStops(forecast, curve));
        page.sectionMarkup.push_back(causeChart(curve).html());
    }
    page.sectionMarkup.push_back(
        Section{"Limits of this prediction", "", bulletList(caveatsOf(forecast))}.html());
    return page.html();
}

}  // namespace lockstep::plan
