#include "app/tune/journal.hpp"

#include <fmt/format.h>

#include <sstream>

#include "app/cli/flag_reader.hpp"
#include "app/report/json.hpp"
#include "app/tune/process_runner.hpp"

namespace lockstep {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Series, name, points)
}  // namespace lockstep

namespace lockstep::tune {

// The library's macros for enumerations do not follow the linter's rules.
// NOLINTBEGIN
NLOHMANN_JSON_SERIALIZE_ENUM(Program, {{Program::Lockstep, "lockstep"}, {Program::Gromacs, "gromacs"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Outcome, {{Outcome::Failed, "failed"},
                                       {Outcome::Ran, "ran"},
                                       {Outcome::Unavailable, "unavailable"},
                                       {Outcome::Hung, "hung"},
                                       {Outcome::Apart, "apart"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Topic, {{Topic::Transports, "transports"},
                                     {Topic::Links, "links"},
                                     {Topic::Divergence, "divergence"},
                                     {Topic::GromacsDivergence, "gromacs_divergence"}})
// NOLINTEND
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tasks, nb, pme, bonded, update)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, nodes, gpus, cores, ranks, npme, copies, threads, graphs, tasks,
                                   comm)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, host, gpu, nodes, gpus, cores, mps, launcher, lockstep, version, mpi,
                                   wrapper)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gromacs, path, version, mpi, decomposes, inherits, tpr, nstlist, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Subject, name, hash, atoms, timestep, tpr, source, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, site, gromacs, subject, grid, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PhaseCost, rank, name, kind, ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, program, layout, steps, pilot, seconds, outcome, remark, command,
                                   speed, hashes, energies, phases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, topic, verdict, remarks, series)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Omission, layout, pruned, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, setup, trials, findings, omitted, yardsticks, notes)

namespace {

using nlohmann::json;

std::string lineOf(const json& entry) {
    return entry.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

/// Refuses what the reports would divide by, or look for in vain, in a file that was edited or damaged.
void requireSound(const Trial& trial) {
    const Layout& layout = trial.layout;
    constexpr int kMost = 1 << 15;
    const auto [least, most] =
        std::minmax({layout.nodes, layout.gpus + 1, layout.cores, layout.ranks, layout.copies});
    if (least < 1 || most > kMost ||
        (trial.outcome == Outcome::Ran &&
         (!(trial.speed > 0) || (trial.program == Program::Lockstep && trial.hashes.empty())))) {
        throw std::runtime_error("a trial has impossible figures");
    }
}

/// Returns how many bytes of `text` are whole entries under `key`.
std::size_t replay(const std::string& text, const std::string& key, Record& record) {
    std::istringstream lines(text);
    std::size_t whole = 0;
    try {
        for (std::string line; std::getline(lines, line) && !lines.eof(); whole += line.size() + 1) {
            const json entry = json::parse(line);
            if (whole == 0 && entry.at("key") != key) {
                return 0;
            }
            if (whole == 0) {
                record.setup.seconds = entry.at("seconds");
            } else if (entry.contains("trial")) {
                record.setup.site.gpu = entry.at("gpu");
                const auto trial = entry["trial"].get<Trial>();
                requireSound(trial);
                record.trials.push_back(trial);
            } else {
                record.findings.push_back(entry.at("finding").get<Finding>());
            }
        }
    } catch (const std::exception&) {
        return whole;
    }
    return whole;
}

json rankingJson(const Ranking& ranking, bool perGpu) {
    json rows = json::array();
    for (const Entry& entry : ranking) {
        const auto ifRanked = [&](const auto& value) { return entry.isRanked() ? json(value) : json(); };
        rows.push_back({{"place", ifRanked(entry.place)},
                        {"description", describe(entry.layout)},
                        {"layout", entry.layout},
                        {"status", entry.status},
                        {"remark", entry.remark},
                        {"runs", entry.speeds},
                        {"ns_per_day", ifRanked(entry.speed)},
                        {"spread", entry.speeds.size() > 1 ? ifRanked(entry.spread) : json()},
                        {perGpu ? "ns_per_day_per_gpu" : "ns_per_day_per_core",
                         entry.yield ? json(*entry.yield) : json()},
                        {"efficiency", entry.efficiency ? json(*entry.efficiency) : json()}});
    }
    return rows;
}

}  // namespace

Journal::Journal(const std::filesystem::path& path, const std::string& key, Record& record) {
    if (isBeingWritten(path)) {
        refuse(fmt::format("another tune is writing '{}'; give this one another -deffnm", path.string()));
    }
    const std::string text = readFile(path);
    const std::size_t whole = replay(text, key, record);
    if (whole > 0) {
        file_.emplace(path, FileMark{.size = whole});
        return;
    }
    if (!text.empty()) {
        record.notes.push_back(fmt::format(
            "{} was of another input, program, machine or flags, and is backed up.", path.string()));
    }
    file_.emplace(path, true);
    file_->write(lineOf({{"key", key}, {"seconds", record.setup.seconds}}));
}

void Journal::add(const Trial& trial, const Site& site) {
    file_->write(lineOf({{"trial", trial}, {"gpu", site.gpu}}));
}

void Journal::add(const Finding& finding) {
    file_->write(lineOf({{"finding", finding}}));
}

std::string reportJson(const Record& record, const Assessment& assessment) {
    const Site& site = record.setup.site;
    const Subject& subject = record.setup.subject;
    const Agreement& agreement = assessment.agreement;
    json advice = json::array();
    for (const Recommendation& one : assessment.advice) {
        advice.push_back({{"goals", one.goals},
                          {"program", one.program},
                          {"timed", one.timed},
                          {"description", describe(one.entry.layout)},
                          {"layout", one.entry.layout},
                          {"ns_per_day", one.entry.speed},
                          {"mdrun", one.lines.mdrun},
                          {"sbatch", one.lines.sbatch}});
    }
    const bool perGpu = usesGpus(record);
    Json report = header("tune", Input{});
    report.update(Json(json{{"version", site.version},
                            {"host", site.host},
                            {"gpu", site.gpu.empty() ? json() : json(site.gpu)},
                            {"mpi", site.mpi},
                            {"input", subject.name},
                            {"input_hash", subject.hash},
                            {"atoms", subject.atoms},
                            {"verdict", assessment.verdict},
                            {"headline", assessment.headline},
                            {"buffers", perGpu ? "device" : "host"},
                            {"conclusions", assessment.conclusions},
                            {"caveats", assessment.caveats},
                            {"recommendations", advice},
                            {"ranking",
                             {{"lockstep", rankingJson(assessment.lockstep, perGpu)},
                              {"gromacs", rankingJson(assessment.gromacs, perGpu)}}},
                            {"agreement",
                             {{"pairs", agreement.pairs},
                              {"agreed", agreement.agreed},
                              {"reversed", agreement.reversed},
                              {"remarks", agreement.remarks}}}}));
    report["record"] = Json(json(record));
    return dump(report);
}

Record readReport(const std::filesystem::path& path) {
    if (!std::filesystem::is_regular_file(path)) {
        refuse(fmt::format("cannot read '{}'", path.string()));
    }
    try {
        json stored = json::parse(readFile(path)).at("record");
        stored.at("setup").at("site").emplace("wrapper", Site().wrapper);  // It may be left out.
        auto record = stored.get<Record>();
        std::ranges::for_each(record.trials, requireSound);
        return record;
    } catch (const std::exception& failure) {
        refuse(fmt::format("'{}' is no JSON report of lockstep tune: {}", path.string(), failure.what()));
    }
}

}  // namespace lockstep::tune
