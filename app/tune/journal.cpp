#include "app/tune/journal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "app/cli/flag_reader.hpp"
#include "app/host/process_runner.hpp"
#include "app/report/json.hpp"

namespace lockstep {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Series, name, points)
}  // namespace lockstep

namespace lockstep::tune {
namespace {

using nlohmann::json;

std::optional<Side> readSide(const std::string& name) {
    for (const std::optional<Side> side :
         {std::optional(Side::Host), std::optional(Side::Device), std::optional<Side>()}) {
        if (name == lockstep::nameOf(side)) {
            return side;
        }
    }
    throw std::runtime_error(fmt::format("a task runs on '{}', which is neither cpu nor gpu", name));
}

Placement readPlacement(const json& tasks) {
    const auto side = [&](Task task) { return readSide(tasks.at(flagOf(task))); };
    if (!side(Task::Pairs) || !side(Task::Update)) {
        throw std::runtime_error("a layout does not place nb or update");
    }
    return {*side(Task::Pairs), side(Task::Mesh), side(Task::Bonded), *side(Task::Update)};
}

std::optional<TransportKind> readTransport(const std::string& name) {
    const std::optional<TransportKind> transport = transportNamed(name);
    if (!transport && name != "none" && name != "auto") {
        throw std::runtime_error(fmt::format("this build has no transport '{}'", name));
    }
    return transport;
}

std::optional<Verdict> readVerdict(const std::string& name) {
    const std::optional<Verdict> verdict = verdictNamed(name);
    if (!verdict && !name.empty()) {
        throw std::runtime_error(fmt::format("a check has the unknown verdict '{}'", name));
    }
    return verdict;
}

}  // namespace

// The JSON form of a record. Its keys and values are fixed, because scripts and later releases read them.
// The library's macros and function names do not follow the linter's rules.
// NOLINTBEGIN
NLOHMANN_JSON_SERIALIZE_ENUM(Program, {{Program::Lockstep, "lockstep"}, {Program::Gromacs, "gromacs"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Outcome, {{Outcome::Failed, "failed"},
                                       {Outcome::Ran, "ran"},
                                       {Outcome::Unavailable, "unavailable"},
                                       {Outcome::Hung, "hung"},
                                       {Outcome::NoOverlap, "apart"}})
NLOHMANN_JSON_SERIALIZE_ENUM(CheckKind, {{CheckKind::Transports, "transports"},
                                         {CheckKind::Links, "links"},
                                         {CheckKind::Divergence, "divergence"},
                                         {CheckKind::GromacsDivergence, "gromacs_divergence"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputSummary, name, hash, atoms, timestep, tpr, source, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PhaseCost, rank, name, kind, ms)

void to_json(json& out, const Layout& layout) {
    out = {{"nodes", layout.nodes},     {"gpus", layout.gpus},     {"cores", layout.cores},
           {"ranks", layout.ranks},     {"npme", layout.npme},     {"copies", layout.copies},
           {"threads", layout.threads}, {"graphs", layout.graphs}, {"comm", layout.commName()}};
    for (const Task task : kTasks) {
        out["tasks"][flagOf(task)] = lockstep::nameOf(sideOf(layout.placement, task));
    }
}

void from_json(const json& in, Layout& layout) {
    layout = {.nodes = in.at("nodes"),
              .gpus = in.at("gpus"),
              .cores = in.at("cores"),
              .ranks = in.at("ranks"),
              .npme = in.at("npme"),
              .copies = in.at("copies"),
              .threads = in.at("threads"),
              .graphs = in.at("graphs"),
              .placement = readPlacement(in.at("tasks")),
              .transport = readTransport(in.at("comm"))};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SkippedLayout, layout, pruned, reason)

void to_json(json& out, const Allocation& allocation) {
    out = {
        {"host", allocation.host},         {"gpu", allocation.gpu},           {"nodes", allocation.nodes},
        {"gpus", allocation.gpus},         {"cores", allocation.cores},       {"mps", allocation.mps},
        {"launcher", allocation.launcher}, {"lockstep", allocation.lockstep}, {"version", allocation.version},
        {"mpi", allocation.mpi},           {"wrapper", allocation.mpsWrapper}};
}

void from_json(const json& in, Allocation& allocation) {
    in.at("host").get_to(allocation.host);
    in.at("gpu").get_to(allocation.gpu);
    in.at("nodes").get_to(allocation.nodes);
    in.at("gpus").get_to(allocation.gpus);
    in.at("cores").get_to(allocation.cores);
    in.at("mps").get_to(allocation.mps);
    in.at("launcher").get_to(allocation.launcher);
    in.at("lockstep").get_to(allocation.lockstep);
    in.at("version").get_to(allocation.version);
    in.at("mpi").get_to(allocation.mpi);
    allocation.mpsWrapper = in.value("wrapper", Allocation().mpsWrapper);
}

void to_json(json& out, const GromacsSetup& gromacs) {
    out = {{"path", gromacs.path},
           {"version", gromacs.build.version},
           {"mpi", gromacs.build.usesMpi},
           {"decomposes", gromacs.build.decomposesPme},
           {"inherits", gromacs.build.always(&GromacsRelease::hasPinInherit)},
           {"gpu_update", gromacs.input.allowsGpuUpdate},
           {"constraint_chains", gromacs.input.hasConstraintChains},
           {"perturbed", gromacs.input.isPerturbed},
           {"tpr", gromacs.tpr},
           {"nstlist", gromacs.nstlist},
           {"flags", gromacs.flags}};
}

void from_json(const json& in, GromacsSetup& gromacs) {
    in.at("path").get_to(gromacs.path);
    in.at("version").get_to(gromacs.build.version);
    in.at("mpi").get_to(gromacs.build.usesMpi);
    in.at("decomposes").get_to(gromacs.build.decomposesPme);
    gromacs.build.isFromBinary = gromacs.isTimed();
    // Reports of older builds lack these keys.
    gromacs.input = {.allowsGpuUpdate = in.value("gpu_update", false),
                     .hasConstraintChains = in.value("constraint_chains", false),
                     .isPerturbed = in.value("perturbed", false)};
    in.at("tpr").get_to(gromacs.tpr);
    in.at("nstlist").get_to(gromacs.nstlist);
    in.at("flags").get_to(gromacs.flags);
}

void to_json(json& out, const Setup& setup) {
    out = {{"site", setup.allocation},
           {"gromacs", setup.gromacs},
           {"subject", setup.input},
           {"grid", setup.gridFlag},
           {"seconds", setup.seconds}};
}

void from_json(const json& in, Setup& setup) {
    in.at("site").get_to(setup.allocation);
    in.at("gromacs").get_to(setup.gromacs);
    in.at("subject").get_to(setup.input);
    in.at("grid").get_to(setup.gridFlag);
    in.at("seconds").get_to(setup.seconds);
}

void to_json(json& out, const Trial& trial) {
    out = {{"program", trial.program}, {"layout", trial.layout},     {"steps", trial.steps},
           {"pilot", trial.pilot},     {"seconds", trial.seconds},   {"outcome", trial.outcome},
           {"remark", trial.remark},   {"command", trial.command},   {"speed", trial.speed},
           {"hashes", trial.hashes},   {"energies", trial.energies}, {"phases", trial.phases}};
}

void from_json(const json& in, Trial& trial) {
    in.at("program").get_to(trial.program);
    in.at("layout").get_to(trial.layout);
    in.at("steps").get_to(trial.steps);
    in.at("pilot").get_to(trial.pilot);
    in.at("seconds").get_to(trial.seconds);
    in.at("outcome").get_to(trial.outcome);
    in.at("remark").get_to(trial.remark);
    in.at("command").get_to(trial.command);
    in.at("speed").get_to(trial.speed);
    in.at("hashes").get_to(trial.hashes);
    in.at("energies").get_to(trial.energies);
    in.at("phases").get_to(trial.phases);
    trial.fellBackToStaged = trial.remark.ends_with(kFellBackToStagedRemark);
}

void to_json(json& out, const CheckResult& check) {
    out = {{"topic", check.kind},
           {"verdict", check.verdict ? nameOf(*check.verdict) : ""},
           {"remarks", check.remarks},
           {"series", check.series}};
}

void from_json(const json& in, CheckResult& check) {
    in.at("topic").get_to(check.kind);
    check.verdict = readVerdict(in.at("verdict"));
    in.at("remarks").get_to(check.remarks);
    in.at("series").get_to(check.series);
}

void to_json(json& out, const Record& record) {
    out = {{"setup", record.setup},
           {"trials", record.trials},
           {"findings", record.checks},
           {"omitted", record.skipped},
           {"yardsticks", record.referenceLayouts},
           {"notes", record.notes}};
}

void from_json(const json& in, Record& record) {
    in.at("setup").get_to(record.setup);
    in.at("trials").get_to(record.trials);
    in.at("findings").get_to(record.checks);
    in.at("omitted").get_to(record.skipped);
    in.at("yardsticks").get_to(record.referenceLayouts);
    in.at("notes").get_to(record.notes);
}
// NOLINTEND

namespace {

std::string lineOf(const json& entry) {
    return entry.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

/// Throws for a trial from an edited or damaged file that would make the reports divide by zero or read a
/// missing hash.
void requirePlausible(const Trial& trial) {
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

/// What a journal holds, up to its first line that is damaged or cut short.
struct JournalContents {
    std::size_t length = 0;  ///< Of those lines. 0 if they were written under another key.
    double seconds = 0;
    std::string gpu;
    std::optional<Software> software;
    std::vector<Trial> trials;
    std::size_t trialsOfUnknownSoftware = 0;  ///< Those before the line that names the software.
    std::vector<CheckResult> checks;          ///< Only those after that line.
};

JournalContents parseJournal(const std::string& text, const std::string& key) {
    std::istringstream lines(text);
    JournalContents contents;
    try {
        for (std::string line; std::getline(lines, line) && !lines.eof();
             contents.length += line.size() + 1) {
            const json entry = json::parse(line);
            if (contents.length == 0 && entry.at("key") != key) {
                return {};
            }
            if (contents.length == 0) {
                contents.seconds = entry.at("seconds");
            } else if (entry.contains("software")) {
                contents.software = entry["software"].get<Software>();
            } else if (entry.contains("trial")) {
                contents.gpu = entry.at("gpu");
                const auto trial = entry["trial"].get<Trial>();
                requirePlausible(trial);
                contents.trials.push_back(trial);
                contents.trialsOfUnknownSoftware += contents.software ? 0 : 1;
            } else if (contents.software) {
                contents.checks.push_back(entry.at("finding").get<CheckResult>());
            }
        }
    } catch (const std::exception&) {
        return contents;
    }
    return contents;
}

std::vector<std::string> changedParts(const Software& before, const Software& now) {
    std::vector<std::string> names;
    for (const auto& [name, text] : now) {
        // As JSON, because that is how bytes that are not UTF-8 were stored.
        if (!before.contains(name) || lineOf(before.at(name)) != lineOf(text)) {
            names.push_back(name);
        }
    }
    return names;
}

json rankingJson(const Ranking& ranking, bool perGpu) {
    json rows = json::array();
    for (const Entry& entry : ranking) {
        const auto ifRanked = [&](const auto& value) { return entry.isRanked() ? json(value) : json(); };
        rows.push_back({{"place", ifRanked(entry.place)},
                        {"description", describe(entry.layout)},
                        {"layout", entry.layout},
                        {"status", nameOf(entry.status)},
                        {"remark", entry.remark},
                        {"runs", entry.speeds},
                        {"ns_per_day", ifRanked(entry.speed)},
                        {"spread", entry.speeds.size() > 1 ? ifRanked(entry.spread) : json()},
                        {perGpu ? "ns_per_day_per_gpu" : "ns_per_day_per_core",
                         entry.speedPerUnit ? json(*entry.speedPerUnit) : json()},
                        {"efficiency", entry.efficiency ? json(*entry.efficiency) : json()}});
    }
    return rows;
}

}  // namespace

Journal::Journal(const std::filesystem::path& path, const std::string& key, const Software& software,
                 Record& record) {
    if (isBeingWritten(path)) {
        refuse(fmt::format("another tune is writing '{}'; give this one another -deffnm", path.string()));
    }
    const std::string text = readFileOrEmpty(path);
    const JournalContents earlier = parseJournal(text, key);
    const std::vector<std::string> changed = changedParts(earlier.software.value_or(software), software);
    const bool resumes = earlier.length > 0 && changed.empty();
    if (resumes) {
        record.setup.seconds = earlier.seconds;
        record.setup.allocation.gpu = earlier.gpu;
        record.trials = earlier.trials;
        record.checks = earlier.checks;
        if (earlier.trialsOfUnknownSoftware > 0) {
            record.notes.push_back(fmt::format(
                "{} does not say which MPI and driver ran its first {}. Delete it if either has changed.",
                path.string(), counted(static_cast<int>(earlier.trialsOfUnknownSoftware), "trial")));
        }
        file_.emplace(path, FileMark{.size = earlier.length});
    } else {
        if (!text.empty()) {
            record.notes.push_back(fmt::format(
                "{} was written {}, so it was backed up.", path.string(),
                changed.empty() ? "for another input, program, machine or flags"
                                : fmt::format("before a change of {}", fmt::join(changed, " and "))));
        }
        file_.emplace(path, true);
        file_->write(lineOf({{"key", key}, {"seconds", record.setup.seconds}}));
    }
    if (!resumes || !earlier.software) {
        file_->write(lineOf({{"software", software}}));
    }
}

void Journal::add(const Trial& trial, const Allocation& allocation) {
    file_->write(lineOf({{"trial", trial}, {"gpu", allocation.gpu}}));
}

void Journal::add(const CheckResult& check) {
    file_->write(lineOf({{"finding", check}}));
}

std::string reportJson(const Record& record, const Assessment& assessment) {
    const Allocation& allocation = record.setup.allocation;
    const InputSummary& input = record.setup.input;
    const Agreement& agreement = assessment.agreement;
    json advice = json::array();
    for (const Recommendation& one : assessment.advice) {
        advice.push_back({{"goals", one.goalNames()},
                          {"program", one.program},
                          {"timed", one.timed},
                          {"description", describe(one.entry.layout)},
                          {"layout", one.entry.layout},
                          {"ns_per_day", one.entry.speed},
                          {"mdrun", one.lines.mdrun},
                          {"sbatch", one.lines.sbatch},
                          {"warnings", one.warnings}});
    }
    const bool perGpu = usesGpus(record);
    Json report = header("tune", Input{});
    report.update(Json(json{{"version", allocation.version},
                            {"host", allocation.host},
                            {"gpu", allocation.gpu.empty() ? json() : json(allocation.gpu)},
                            {"mpi", allocation.mpi},
                            {"input", input.name},
                            {"input_hash", input.hash},
                            {"atoms", input.atoms},
                            {"verdict", nameOf(assessment.verdict)},
                            {"headline", assessment.headline},
                            {"buffers", perGpu ? "device" : "host"},
                            {"conclusions", assessment.conclusions},
                            {"checks_without_verdict", assessment.checksWithoutVerdict},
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
        auto record = json::parse(readFileOrEmpty(path)).at("record").get<Record>();
        std::ranges::for_each(record.trials, requirePlausible);
        return record;
    } catch (const std::exception& failure) {
        refuse(fmt::format("'{}' is no JSON report of lockstep tune: {}", path.string(), failure.what()));
    }
}

}  // namespace lockstep::tune
