#include "app/publish/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/report/json_file.hpp"
#include "app/tune/report_json.hpp"

namespace lockstep::publish {
namespace {

namespace fs = std::filesystem;

std::string textIn(const Json& object, const char* key) {
    return valueOr<std::string>(object, key, "");
}

void insertUnlessEmpty(std::set<std::string>& values, const std::string& value) {
    if (!value.empty()) {
        values.insert(value);
    }
}

Verdict verdictIn(const Json& object) {
    const auto name = valueIn<std::string>(object, "verdict");
    if (!verdictNamed(name)) {
        refuse(fmt::format("its verdict '{}' is not PASS, FAIL or UNAVAILABLE", name));
    }
    return *verdictNamed(name);
}

Subject subjectIn(const Json& object, std::string name, std::string release = "") {
    return {std::move(name), std::move(release), valueIn<std::string>(object, "input_hash"),
            valueIn<int>(object, "atoms")};
}

Json subjectJson(const Subject& subject) {
    return {{"name", subject.name},
            {"release", textOrNull(subject.release)},
            {"input_hash", subject.inputHash},
            {"atoms", subject.atoms}};
}

/// The layout of a run of mdrun or compare, in words.
std::string layoutIn(const Json& report) {
    const auto ranks = valueIn<Json>(report, "ranks");
    const auto placement = valueIn<Json>(report, "placement");
    return fmt::format("{} PP and {} PME {}, -nb {} -pme {} -bonded {} -update {}", valueIn<int>(ranks, "pp"),
                       valueIn<int>(ranks, "pme"),
                       valueOr(report, "ranks_are_threads", false) ? "thread ranks" : "processes",
                       textIn(placement, "nb"), textIn(placement, "pme"), textIn(placement, "bonded"),
                       textIn(placement, "update"));
}

/// Whether the entry is the one to choose among those with as many GPUs and runs, and as direct a path.
bool isLeading(const tune::Ranking& ranking, const tune::Entry& entry) {
    const auto kindOf = [](const tune::Layout& layout) {
        return std::tuple(layout.gpus, layout.copies, layout.isDirect());
    };
    return &entry == tune::choose(ranking, [&](const tune::Entry& other) {
        return other.isRanked() && kindOf(other.layout) == kindOf(entry.layout) ? other.speed : 0;
    });
}

class ResultsReader {
public:
    /// Returns why the report holds nothing to take, or else an empty text.
    std::string read(const Json& report, bool readsReports) {
        const std::string command =
            report.contains("command") && report["command"].is_string() ? textIn(report, "command") : "";
        if (command.empty() || !report.contains("schema")) {
            return "it is no report of Lockstep";
        }
        if (report["schema"] != 1) {
            refuse("its \"schema\" must be the number 1; a higher one is from a newer Lockstep");
        }
        if (!valueOr(report, "injected", Json()).is_null()) {
            return "its fault was injected, so it says nothing about the machine";
        }
        if (command == "tune") {
            for (tune::Record& record : tune::recordsIn(report)) {
                addSweep(std::move(record));
            }
            return "";
        }
        if (command == "doctor") {
            add(checkIn(report, "doctor"));
        } else if (command == "compare" && !report.contains("runs")) {
            return "it is about a trajectory, not about the machine";
        } else if (command == "compare" && report.contains("frame_interval")) {
            readGromacsCheck(report);
        } else if (command == "compare") {
            readComparison(report);
        } else if (command == "mdrun") {
            readRun(report);
        } else if (command == "report" && readsReports) {
            readEarlierReport(report);
        } else {
            return fmt::format("it is from lockstep {}", command);
        }
        noteFacts(report);
        return "";
    }

    Results results;

private:
    static Check checkIn(const Json& report, const char* name, const std::string& release = "") {
        const bool onGpus = textIn(report, "buffers") == "device";
        return {subjectIn(report, name, release), verdictIn(report), onGpus,
                onGpus && valueOr(report, "shared_gpu", false)};
    }

    void noteFacts(const Json& report) {
        insertUnlessEmpty(results.dates, textIn(report, "date"));
        insertUnlessEmpty(results.gpus, textIn(report, "gpu"));
        insertUnlessEmpty(results.drivers, textIn(report, "driver"));
        insertUnlessEmpty(results.mpis, textIn(report, "mpi"));
        for (const std::string& feature :
             valueOr<std::vector<std::string>>(report, "left_out_features", {})) {
            results.leftOutFeatures.insert(feature);
        }
    }

    void add(const Check& check) {
        insertUnlessEmpty(results.releases, check.subject.release);
        const auto same = std::ranges::find(results.checks, check.subject, &Check::subject);
        if (same == results.checks.end()) {
            results.checks.push_back(check);
        } else if (check.verdict == Verdict::Fail || same->verdict == Verdict::Pass) {
            *same = check;
        }
    }

    void add(const Timing& timing) {
        if (!std::ranges::all_of(timing.speeds, [](double speed) { return speed > 0; })) {
            refuse("it holds a speed that is not positive");
        }
        // Sweeps of one input share Lockstep's first trials, and each may add repeats.
        const auto same = std::ranges::find(results.timings, timing.subject, &Timing::subject);
        if (same == results.timings.end()) {
            results.timings.push_back(timing);
        } else if (timing.speeds.empty() ||
                   (!same->speeds.empty() && timing.speeds.size() > same->speeds.size())) {
            *same = timing;
        }
    }

    void readRun(const Json& report) {
        const auto comm = valueIn<Json>(report, "comm");
        const std::string name = fmt::format("mdrun: {}, halo {}, PME link {}", layoutIn(report),
                                             textIn(comm, "halo"), textIn(comm, "pme"));
        if (const double speed = valueOr(report, "ns_per_day", 0.0); speed > 0) {
            add(Timing{subjectIn(report, name), {speed}});
        }
    }

    void readGromacsCheck(const Json& report) {
        tune::GromacsSetup gromacs{.build = {.version = valueIn<std::string>(report, "gromacs_version")}};
        int gpus = 0;
        for (const Json& run : listIn(report, "runs")) {
            const std::string command = textIn(run, "command");
            gromacs.build.usesMpi |= !command.empty() && command.find(" -ntmpi ") == std::string::npos;
            gpus = valueOr(valueOr(run, "log", Json()), "gpus", 0);
        }
        Check check = checkIn(report, kGromacsCheck, gromacs.release());
        check.onOneGpu = gpus == 1;
        add(check);
    }

    void readComparison(const Json& report) {
        const Check check = checkIn(report, "compare");
        add(check);
        for (const Json& run : listIn(report, "runs")) {
            const std::string comm = textIn(run, "comm");
            add(Timing{subjectIn(report, fmt::format("compare: {}, {}", layoutIn(report), comm)),
                       valueOr<std::vector<double>>(run, "repeats", {})});
            if (const Json gain = valueOr(run, "speed_up", Json()); comm == "direct" && !gain.is_null()) {
                const bool isNoise = valueIn<double>(gain, "min") <= 1 && valueIn<double>(gain, "max") >= 1;
                results.comparedGain = {
                    isNoise ? 1 : valueIn<double>(gain, "median"),
                    valueIn<int>(report["ranks"], "pp") + valueIn<int>(report["ranks"], "pme"), check.onGpus,
                    check.onOneGpu};
            }
        }
    }

    void readEarlierReport(const Json& report) {
        const auto subjectOf = [](const Json& entry) {
            return subjectIn(entry, textIn(entry, "name"), textIn(entry, "release"));
        };
        for (const Json& check : listIn(report, "checks")) {
            add(Check{subjectOf(check), verdictIn(check), textIn(check, "buffers") == "device",
                      valueIn<bool>(check, "shared_gpu")});
        }
        for (const Json& timing : listIn(report, "timings")) {
            add(Timing{subjectOf(timing), valueIn<std::vector<double>>(timing, "runs"),
                       valueIn<bool>(timing, "leading")});
        }
    }

    /// Builds of one release are numbered in the order in which they appear.
    std::string releaseOf(const tune::GromacsSetup& gromacs) {
        if (!gromacs.isTimed()) {
            return gromacs.release();
        }
        std::vector<std::vector<std::string>>& programs = programsByRelease_[gromacs.release()];
        const auto index = std::ranges::find(programs, gromacs.program()) - programs.begin();
        if (index == std::ssize(programs)) {
            programs.push_back(gromacs.program());
        }
        return gromacs.release() + (index > 0 ? fmt::format(", build {}", index + 1) : "");
    }

    void addRanking(const tune::Record& record, tune::Program program, const std::string& release) {
        const tune::InputSummary& input = record.setup.input;
        const tune::Ranking ranking = tune::rank(record, program);
        for (const tune::Entry& entry : ranking) {
            if (entry.status != tune::Status::NoOverlap && entry.status != tune::Status::Unverified) {
                add(Timing{{fmt::format("{}: {}", nameOf(program), describe(entry.layout)), release,
                            input.hash, input.atoms},
                           entry.isRanked() ? entry.speeds : std::vector<double>{},
                           isLeading(ranking, entry)});
            }
        }
        const bool isWrong = std::ranges::count(ranking, tune::Status::Wrong, &tune::Entry::status) > 0;
        const bool wasVerified = std::ranges::count_if(ranking, &tune::Entry::isRanked) > 1;
        if (isWrong || wasVerified) {
            add(Check{{fmt::format("{}'s layouts agree", nameOf(program)), release, input.hash, input.atoms},
                      isWrong ? Verdict::Fail : Verdict::Pass,
                      usesGpus(record)});
        }
    }

    void addSweep(tune::Record record) {
        const tune::Setup& setup = record.setup;
        const std::string release = releaseOf(setup.gromacs);
        insertUnlessEmpty(results.dates, setup.allocation.date);
        insertUnlessEmpty(results.gpus, setup.allocation.gpu);
        insertUnlessEmpty(results.drivers, setup.allocation.driver);
        insertUnlessEmpty(results.mpis, setup.allocation.mpi);
        insertUnlessEmpty(results.releases, release);
        results.leftOutFeatures.insert(setup.input.leftOutFeatures.begin(),
                                       setup.input.leftOutFeatures.end());
        for (const tune::CheckResult& check : record.checks) {
            if (check.kind == tune::CheckKind::GromacsDivergence) {
                continue;
            }
            const bool isOfGromacs = check.kind == tune::CheckKind::GromacsPaths;
            const int gpus = check.layout ? check.layout->gpus : usesGpus(record);
            add(Check{{isOfGromacs ? kGromacsCheck : fmt::format("{} in tune", nameOf(check.kind)),
                       isOfGromacs ? release : "", setup.input.hash, setup.input.atoms},
                      check.verdict.value_or(Verdict::Unavailable),
                      gpus > 0,
                      gpus == 1});
        }
        addRanking(record, tune::Program::Lockstep, "");
        addRanking(record, tune::Program::Gromacs, release);
        results.sweeps.push_back({std::move(record), release});
    }

    std::map<std::string, std::vector<std::vector<std::string>>> programsByRelease_;
};

std::set<fs::path> jsonFilesIn(const fs::path& folder) {
    std::set<fs::path> files;
    std::error_code failure;
    for (const fs::path& file : fs::directory_iterator(folder, failure)) {
        if (file.extension() == ".json") {
            files.insert(file);
        }
    }
    if (failure) {
        refuse(fmt::format("cannot read {}: {}", folder.string(), failure.message()));
    }
    return files;
}

}  // namespace

Results readResults(const std::vector<std::string>& paths, bool readsReports) {
    ResultsReader reader;
    Results& results = reader.results;
    for (const std::string& path : paths) {
        std::error_code unreadable;
        const bool isFolder = fs::is_directory(path, unreadable);
        for (const fs::path& file : isFolder ? jsonFilesIn(path) : std::set<fs::path>{path}) {
            readJson(readSmallFile(file), file.string(), [&](const Json& report) {
                if (const std::string why = reader.read(report, readsReports && !isFolder); why.empty()) {
                    results.files.push_back(file);
                } else if (!isFolder || report.value("command", Json()) != "report") {
                    results.notes.push_back(fmt::format("{} is left out: {}.", file.string(), why));
                }
            });
        }
    }
    if (results.files.empty()) {
        refuse(fmt::format("there is no result of doctor, compare, tune or mdrun in {}{}{}",
                           fmt::join(paths, ", "), results.notes.empty() ? "" : "\n  ",
                           fmt::join(results.notes, "\n  ")));
    }
    for (const auto& [what, values] :
         {std::pair{"GPU models", results.gpus}, std::pair{"drivers", results.drivers}}) {
        if (values.size() > 1) {
            refuse(fmt::format(
                "the files are from different {} ({}); make a page of each, or give the older to -baseline",
                what, fmt::join(values, ", ")));
        }
    }
    return std::move(results);
}

Json checksAndTimingsJson(const Results& results) {
    Json json{{"checks", Json::array()}, {"timings", Json::array()}};
    for (const Check& check : results.checks) {
        json["checks"]
            .emplace_back(subjectJson(check.subject))
            .update(Json{{"verdict", nameOf(check.verdict)},
                         {"buffers", check.onGpus ? "device" : "host"},
                         {"shared_gpu", check.onOneGpu}});
    }
    for (const Timing& timing : results.timings) {
        json["timings"]
            .emplace_back(subjectJson(timing.subject))
            .update(Json{{"runs", timing.speeds}, {"leading", timing.isLeading}});
    }
    return json;
}

}  // namespace lockstep::publish
