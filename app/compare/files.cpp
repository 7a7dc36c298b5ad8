// lockstep compare A B: two trajectory files.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <fstream>

#include "app/cli/flag_reader.hpp"
#include "app/compare/command.hpp"
#include "app/compare/deviation.hpp"
#include "app/io/output_file.hpp"
#include "app/report/json.hpp"
#include "app/report/table.hpp"

namespace lockstep::compare {
namespace {

struct OpenTrajectory {
    std::ifstream stream;
    TrajectoryReader reader;

    explicit OpenTrajectory(const std::string& path) : stream(path, std::ios::binary), reader(stream, path) {}
};

/// The paths of A, B and, if given, the control. Throws `ExitCode::BadInput` unless all are files.
std::vector<std::string> pathsFrom(const Options& options) {
    std::vector<std::string> paths = options.given.operands;
    const FlagReader flags(options.given);
    if (paths.size() != 2 || flags.text("s") || flags.text("system")) {
        refuse(fmt::format("compare takes either two trajectories or an input after -s, but got '{}'",
                           fmt::join(paths, " ")));
    }
    if (flags.text("control")) {
        paths.push_back(*flags.text("control"));
    }
    for (const std::string& path : paths) {
        if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
            refuse(fmt::format("cannot read {}: {}", path,
                               error ? error.message() : "it is not a regular file"));
        }
        if (options.output.json) {
            requireWritable({*options.output.json}, path);
        }
    }
    return paths;
}

std::optional<double> controlRms(const Deviation& at) {
    return at.control && at.control->hasPositions ? std::optional(at.control->rms) : std::nullopt;
}

/// The table of deviations from the first difference on. They grow exponentially, so later rows skip frames.
std::string describeGrowth(const std::vector<Deviation>& deviations, const Deviation& firstDifference) {
    Table rows{{"Step", "Time (ps)", "RMS (nm)", "Largest (nm)", "Control RMS (nm)"}};
    const std::size_t first = &firstDifference - deviations.data();
    for (std::size_t index = first, next = first; index < deviations.size(); ++index) {
        const Deviation& at = deviations[index];
        if (at.gap.hasPositions && (index >= next || index + 1 == deviations.size())) {
            rows.push_back({std::to_string(at.step), fmt::format("{:.4g}", at.time),
                            fmt::format("{:.2e}", at.gap.rms), fmt::format("{:.2e}", at.gap.largest),
                            controlRms(at) ? fmt::format("{:.2e}", *controlRms(at)) : "-"});
            next = index + 1 + (index - first) / 4;
        }
    }
    return "\n" + formatTable(rows, ">", 2);
}

std::string filesJson(const std::deque<OpenTrajectory>& files, const std::vector<Deviation>& deviations,
                      const TrajectoryVerdict& result) {
    const auto orNull = [](const auto& value) { return value ? Json(*value) : Json(); };
    Json json = header("compare", Input{});
    json["verdict"] = nameOf(result.verdict);
    json["reason"] = result.reason;
    json["identical"] = result.firstDifference == nullptr;
    for (const OpenTrajectory& file : files) {
        json["files"].push_back({{"path", file.reader.name()}, {"frames", file.reader.framesRead()}});
    }
    json["frames_compared"] = deviations.size();
    json["first_difference"] = nullptr;
    if (const Deviation* first = result.firstDifference) {
        json["first_difference"] = {{"step", first->step},
                                    {"atom", orNull(first->gap.atom)},
                                    {"rank", nullptr},
                                    {"quantity", first->gap.differsIn}};
    }
    json["deviation"] = Json::array();
    for (const Deviation& at : deviations) {
        if (at.gap.hasPositions) {
            json["deviation"].push_back({{"step", at.step},
                                         {"time_ps", at.time},
                                         {"rms_nm", at.gap.rms},
                                         {"max_nm", at.gap.largest},
                                         {"control_rms_nm", orNull(controlRms(at))}});
        }
    }
    return dump(json);
}

}  // namespace

ExitCode compareFiles(const Options& options) {
    std::deque<OpenTrajectory> files;
    for (const std::string& path : pathsFrom(options)) {
        files.emplace_back(path);
    }
    const std::vector<Deviation> deviations =
        measureDeviations(files[0].reader, files[1].reader, files.size() > 2 ? &files[2].reader : nullptr);
    TrajectoryVerdict result = judge(deviations);
    if (result.verdict == Verdict::Pass && deviations.back().step == 0 &&
        std::max(files[0].reader.framesRead(), files[1].reader.framesRead()) > 1) {
        result.verdict = Verdict::Unavailable;
        result.reason =
            "the files have only step 0 in common, which says nothing of the runs; did one end early?";
    }
    if (!options.output.quiet) {
        for (const OpenTrajectory& file : files) {
            fmt::print("{}: {} frame(s)\n", file.reader.name(), file.reader.framesRead());
        }
        fmt::print("Compared: {} frame(s), from step {} to {}\n", deviations.size(), deviations.front().step,
                   deviations.back().step);
        if (result.firstDifference != nullptr) {
            fmt::print("{}", describeGrowth(deviations, *result.firstDifference));
        }
    }
    fmt::print("\n{}: {}.\n", nameOf(result.verdict), result.reason);
    if (options.output.json) {
        OutputFile(*options.output.json, options.output.backup).write(filesJson(files, deviations, result));
    }
    return exitCodeOf(result.verdict);
}

}  // namespace lockstep::compare
