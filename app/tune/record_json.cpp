#include "app/tune/record_json.hpp"

#include "app/report/json_file.hpp"

// The library's macros and function names do not follow the linter's rules.
// NOLINTBEGIN
namespace lockstep {

void to_json(Json& out, const Point& point) {
    out = {{"x", point.x}, {"y", point.y}};
}

void from_json(const Json& in, Point& point) {
    point.x = valueIn<double>(in, "x");
    point.y = valueIn<double>(in, "y");
}

void to_json(Json& out, const Series& series) {
    out = {{"name", series.name}, {"points", series.points}};
}

void from_json(const Json& in, Series& series) {
    series.name = valueIn<std::string>(in, "name");
    series.points = valueIn<std::vector<Point>>(in, "points");
}

}  // namespace lockstep

namespace lockstep::tune {
namespace {

template <class T>
void take(const Json& in, const char* key, T& member) {
    member = valueIn<T>(in, key);
}

/// For a key that reports of older builds lack.
template <class T>
void takeIfThere(const Json& in, const char* key, T& member) {
    member = valueOr(in, key, member);
}

/// Refuses a trial from an edited or damaged file that would make the reports divide by zero or read a
/// missing hash.
void requirePlausible(const Trial& trial) {
    const Layout& layout = trial.layout;
    constexpr int kMost = 1 << 15;
    const auto [least, most] = std::minmax(
        {layout.nodes, layout.gpus + 1, layout.cores, layout.ranks, layout.npme + 1, layout.copies});
    if (least < 1 || most > kMost || !(trial.watts.value_or(1) > 0) ||
        (trial.outcome == Outcome::Ran &&
         (!(trial.speed > 0) || (trial.program == Program::Lockstep && trial.hashes.empty())))) {
        refuse("a trial has impossible figures");
    }
}

std::optional<Side> readSide(const std::string& name) {
    for (const std::optional<Side> side :
         {std::optional(Side::Host), std::optional(Side::Device), std::optional<Side>()}) {
        if (name == lockstep::nameOf(side)) {
            return side;
        }
    }
    refuse(fmt::format("a task runs on '{}', which is neither cpu nor gpu", name));
}

Placement readPlacement(const Json& tasks) {
    const auto side = [&](Task task) { return readSide(valueIn<std::string>(tasks, flagOf(task))); };
    if (!side(Task::Pairs) || !side(Task::Update)) {
        refuse("a layout does not place nb or update");
    }
    return {*side(Task::Pairs), side(Task::Mesh), side(Task::Bonded), *side(Task::Update)};
}

std::optional<TransportKind> readTransport(const std::string& name) {
    const std::optional<TransportKind> transport = transportNamed(name);
    if (!transport && name != "none" && name != "auto") {
        refuse(fmt::format("this build has no transport '{}'", name));
    }
    return transport;
}

std::optional<Verdict> readVerdict(const std::string& name) {
    const std::optional<Verdict> verdict = verdictNamed(name);
    if (!verdict && !name.empty()) {
        refuse(fmt::format("a check has the unknown verdict '{}'", name));
    }
    return verdict;
}

}  // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(Outcome, {{Outcome::Failed, "failed"},
                                       {Outcome::Ran, "ran"},
                                       {Outcome::Unavailable, "unavailable"},
                                       {Outcome::Hung, "hung"},
                                       {Outcome::NoOverlap, "apart"}})
NLOHMANN_JSON_SERIALIZE_ENUM(CheckKind, {{CheckKind::Transports, "transports"},
                                         {CheckKind::Links, "links"},
                                         {CheckKind::Divergence, "divergence"},
                                         {CheckKind::GromacsPaths, "gromacs_paths"},
                                         {CheckKind::GromacsDivergence, "gromacs_divergence"}})

void to_json(Json& out, const InputSummary& input) {
    out = {{"name", input.name},
           {"hash", input.hash},
           {"atoms", input.atoms},
           {"timestep", input.timestep},
           {"tpr", input.tpr},
           {"source", input.source},
           {"flags", input.flags},
           {"unsupported", input.unsupported},
           {"left_out_features", input.leftOutFeatures}};
}

void from_json(const Json& in, InputSummary& input) {
    take(in, "name", input.name);
    take(in, "hash", input.hash);
    take(in, "atoms", input.atoms);
    take(in, "timestep", input.timestep);
    take(in, "tpr", input.tpr);
    take(in, "source", input.source);
    take(in, "flags", input.flags);
    takeIfThere(in, "unsupported", input.unsupported);
    takeIfThere(in, "left_out_features", input.leftOutFeatures);
}

void to_json(Json& out, const PhaseCost& phase) {
    out = {{"rank", phase.rank}, {"name", phase.name}, {"kind", phase.kind}, {"ms", phase.ms}};
}

void from_json(const Json& in, PhaseCost& phase) {
    take(in, "rank", phase.rank);
    take(in, "name", phase.name);
    take(in, "kind", phase.kind);
    take(in, "ms", phase.ms);
}

void to_json(Json& out, const Layout& layout) {
    out = {{"nodes", layout.nodes},
           {"gpus", layout.gpus},
           {"cores", layout.cores},
           {"ranks", layout.ranks},
           {"npme", layout.npme},
           {"copies", layout.copies},
           {"threads", layout.threads},
           {"graphs", layout.graphs},
           {"comm", layout.commName()},
           {"nstlist", layout.nstlist},
           {"graphs_over_ranks", layout.graphsOverRanks}};
    for (const Task task : kTasks) {
        out["tasks"][flagOf(task)] = lockstep::nameOf(sideOf(layout.placement, task));
    }
}

void from_json(const Json& in, Layout& layout) {
    take(in, "nodes", layout.nodes);
    take(in, "gpus", layout.gpus);
    take(in, "cores", layout.cores);
    take(in, "ranks", layout.ranks);
    take(in, "npme", layout.npme);
    take(in, "copies", layout.copies);
    take(in, "threads", layout.threads);
    take(in, "graphs", layout.graphs);
    layout.placement = readPlacement(valueIn<Json>(in, "tasks"));
    layout.transport = readTransport(valueIn<std::string>(in, "comm"));
    takeIfThere(in, "nstlist", layout.nstlist);
    takeIfThere(in, "graphs_over_ranks", layout.graphsOverRanks);
}

void to_json(Json& out, const SkippedLayout& skipped) {
    out = {{"layout", skipped.layout}, {"pruned", skipped.pruned}, {"reason", skipped.reason}};
}

void from_json(const Json& in, SkippedLayout& skipped) {
    take(in, "layout", skipped.layout);
    take(in, "pruned", skipped.pruned);
    take(in, "reason", skipped.reason);
}

void to_json(Json& out, const Allocation& allocation) {
    out = {{"host", allocation.host},          {"gpu", allocation.gpu},
           {"nodes", allocation.nodes},        {"gpus", allocation.gpus},
           {"cores", allocation.cores},        {"mps", allocation.mps},
           {"launcher", allocation.launcher},  {"lockstep", allocation.lockstep},
           {"version", allocation.version},    {"mpi", allocation.mpi},
           {"wrapper", allocation.mpsWrapper}, {"date", allocation.date},
           {"driver", allocation.driver}};
}

void from_json(const Json& in, Allocation& allocation) {
    take(in, "host", allocation.host);
    take(in, "gpu", allocation.gpu);
    take(in, "nodes", allocation.nodes);
    take(in, "gpus", allocation.gpus);
    take(in, "cores", allocation.cores);
    take(in, "mps", allocation.mps);
    take(in, "launcher", allocation.launcher);
    take(in, "lockstep", allocation.lockstep);
    take(in, "version", allocation.version);
    take(in, "mpi", allocation.mpi);
    takeIfThere(in, "wrapper", allocation.mpsWrapper);
    takeIfThere(in, "date", allocation.date);
    takeIfThere(in, "driver", allocation.driver);
}

void to_json(Json& out, const GromacsSetup& gromacs) {
    out = {{"path", gromacs.path},
           {"arguments", gromacs.arguments},
           {"lacks_gpu_support", gromacs.build.lacksGpuSupport},
           {"version", gromacs.build.version},
           {"mpi", gromacs.build.usesMpi},
           {"decomposes", gromacs.build.decomposesPme},
           {"inherits", gromacs.build.always(&GromacsRelease::hasPinInherit)},
           {"gpu_update", gromacs.input.allowsGpuUpdate},
           {"gpu_pme", gromacs.input.allowsGpuPme},
           {"constraint_chains", gromacs.input.hasConstraintChains},
           {"perturbed", gromacs.input.isPerturbed},
           {"tpr", gromacs.tpr},
           {"nstlist", gromacs.nstlist},
           {"flags", gromacs.flags}};
}

void from_json(const Json& in, GromacsSetup& gromacs) {
    take(in, "path", gromacs.path);
    take(in, "version", gromacs.build.version);
    take(in, "mpi", gromacs.build.usesMpi);
    take(in, "decomposes", gromacs.build.decomposesPme);
    gromacs.build.isFromBinary = gromacs.isTimed();
    takeIfThere(in, "arguments", gromacs.arguments);
    takeIfThere(in, "lacks_gpu_support", gromacs.build.lacksGpuSupport);
    takeIfThere(in, "gpu_update", gromacs.input.allowsGpuUpdate);
    takeIfThere(in, "gpu_pme", gromacs.input.allowsGpuPme);
    takeIfThere(in, "constraint_chains", gromacs.input.hasConstraintChains);
    takeIfThere(in, "perturbed", gromacs.input.isPerturbed);
    take(in, "tpr", gromacs.tpr);
    take(in, "nstlist", gromacs.nstlist);
    take(in, "flags", gromacs.flags);
}

void to_json(Json& out, const Setup& setup) {
    out = {{"site", setup.allocation},
           {"gromacs", setup.gromacs},
           {"subject", setup.input},
           {"grid", setup.gridFlag},
           {"seconds", setup.seconds}};
}

void from_json(const Json& in, Setup& setup) {
    take(in, "site", setup.allocation);
    take(in, "gromacs", setup.gromacs);
    take(in, "subject", setup.input);
    take(in, "grid", setup.gridFlag);
    take(in, "seconds", setup.seconds);
}

void to_json(Json& out, const Trial& trial) {
    out = {{"program", trial.program},
           {"layout", trial.layout},
           {"steps", trial.steps},
           {"pilot", trial.pilot},
           {"seconds", trial.seconds},
           {"outcome", trial.outcome},
           {"remark", trial.remark},
           {"command", trial.command},
           {"speed", trial.speed},
           {"hashes", trial.hashes},
           {"energies", trial.energies},
           {"phases", trial.phases},
           {"watts", trial.watts ? Json(*trial.watts) : Json()}};
}

void from_json(const Json& in, Trial& trial) {
    take(in, "program", trial.program);
    take(in, "layout", trial.layout);
    take(in, "steps", trial.steps);
    take(in, "pilot", trial.pilot);
    take(in, "seconds", trial.seconds);
    take(in, "outcome", trial.outcome);
    take(in, "remark", trial.remark);
    take(in, "command", trial.command);
    take(in, "speed", trial.speed);
    take(in, "hashes", trial.hashes);
    take(in, "energies", trial.energies);
    take(in, "phases", trial.phases);
    if (!in.value("watts", Json()).is_null()) {
        trial.watts = valueIn<double>(in, "watts");
    }
    trial.fellBackToStaged = trial.remark.ends_with(kFellBackToStagedRemark);
    requirePlausible(trial);
}

void to_json(Json& out, const CheckResult& check) {
    out = {{"topic", check.kind},
           {"verdict", check.verdict ? nameOf(*check.verdict) : ""},
           {"remarks", check.remarks},
           {"series", check.series},
           {"layout", check.layout ? Json(*check.layout) : Json()}};
}

void from_json(const Json& in, CheckResult& check) {
    take(in, "topic", check.kind);
    check.verdict = readVerdict(valueIn<std::string>(in, "verdict"));
    take(in, "remarks", check.remarks);
    take(in, "series", check.series);
    if (!in.value("layout", Json()).is_null()) {
        check.layout = valueIn<Layout>(in, "layout");
    }
}

void to_json(Json& out, const Record& record) {
    out = {{"setup", record.setup},
           {"trials", record.trials},
           {"findings", record.checks},
           {"omitted", record.skipped},
           {"yardsticks", record.referenceLayouts},
           {"notes", record.notes}};
}

void from_json(const Json& in, Record& record) {
    take(in, "setup", record.setup);
    take(in, "trials", record.trials);
    take(in, "findings", record.checks);
    take(in, "omitted", record.skipped);
    take(in, "yardsticks", record.referenceLayouts);
    take(in, "notes", record.notes);
}

}  // namespace lockstep::tune
// NOLINTEND
