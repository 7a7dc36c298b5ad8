#include "app/tune/report_json.hpp"

#include "app/report/json_file.hpp"
#include "app/tune/record_json.hpp"

namespace lockstep::tune {
namespace {

Json rankingJson(const Ranking& ranking, bool perGpu) {
    Json rows = Json::array();
    for (const Entry& entry : ranking) {
        const auto ifRanked = [&](const auto& value) { return entry.isRanked() ? Json(value) : Json(); };
        rows.push_back(
            {{"place", ifRanked(entry.place)},
             {"description", describe(entry.layout)},
             {"layout", entry.layout},
             {"status", nameOf(entry.status)},
             {"remark", entry.remark},
             {"runs", entry.speeds},
             {"ns_per_day", ifRanked(entry.speed)},
             {"spread", entry.speeds.size() > 1 ? ifRanked(entry.spread) : Json()},
             {perGpu ? "ns_per_day_per_gpu" : "ns_per_day_per_core",
              entry.speedPerUnit ? Json(*entry.speedPerUnit) : Json()},
             {"efficiency", entry.efficiency ? Json(*entry.efficiency) : Json()},
             {"gpu_hours_per_ns", entry.gpuHoursPerNs() ? Json(*entry.gpuHoursPerNs()) : Json()},
             {"watt_hours_per_ns", entry.wattHoursPerNs() ? Json(*entry.wattHoursPerNs()) : Json()}});
    }
    return rows;
}

Json adviceJson(const Assessment& assessment) {
    Json advice = Json::array();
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
    return advice;
}

/// The header describes the sweep, which may have run elsewhere and earlier.
Json headerOf(const Allocation& allocation) {
    Json report = header("tune", Input{});
    report.update(Json{{"version", allocation.version},
                       {"host", allocation.host},
                       {"date", textOrNull(allocation.date)},
                       {"gpu", textOrNull(allocation.gpu)},
                       {"driver", textOrNull(allocation.driver)},
                       {"mpi", allocation.mpi}});
    return report;
}

Json sweepJson(const Record& record, const Assessment& assessment) {
    const InputSummary& input = record.setup.input;
    const Agreement& agreement = assessment.agreement;
    const bool perGpu = usesGpus(record);
    Json report = headerOf(record.setup.allocation);
    report.update(Json{{"gromacs_version", textOrNull(record.setup.gromacs.build.version)},
                       {"input", input.name},
                       {"input_hash", input.hash},
                       {"atoms", input.atoms},
                       {"left_out_features", input.leftOutFeatures},
                       {"verdict", nameOf(assessment.verdict)},
                       {"headline", assessment.headline},
                       {"buffers", perGpu ? "device" : "host"},
                       {"conclusions", assessment.conclusions},
                       {"checks_without_verdict", assessment.checksWithoutVerdict},
                       {"caveats", assessment.caveats},
                       {"recommendations", adviceJson(assessment)},
                       {"ranking",
                        {{"lockstep", rankingJson(assessment.lockstep, perGpu)},
                         {"gromacs", rankingJson(assessment.gromacs, perGpu)}}},
                       {"agreement",
                        {{"pairs", agreement.pairs},
                         {"agreed", agreement.agreed},
                         {"reversed", agreement.reversed},
                         {"remarks", agreement.remarks}}},
                       {"record", record}});
    return report;
}

}  // namespace

std::string reportJson(const std::vector<AssessedSweep>& sweeps) {
    if (sweeps.size() == 1) {
        return dump(sweepJson(sweeps.front().record, sweeps.front().assessment));
    }
    Json report = headerOf(sweeps.front().record.setup.allocation);
    report["verdict"] = nameOf(verdictOf(sweeps));
    report["conclusions"] = conclusionsOf(sweeps);
    for (const auto& [record, assessment] : sweeps) {
        if (report["gpu"].is_null()) {
            report["gpu"] = textOrNull(record.setup.allocation.gpu);
        }
        report["sweeps"].push_back(sweepJson(record, assessment));
    }
    return dump(report);
}

std::vector<Record> recordsIn(const Json& report) {
    if (!report.contains("record") && listIn(report, "sweeps").empty()) {
        refuse("it is no JSON report of lockstep tune");
    }
    if (report.contains("record")) {
        return {valueIn<Record>(report, "record")};
    }
    std::vector<Record> records;
    for (const Json& sweep : listIn(report, "sweeps")) {
        records.push_back(valueIn<Record>(sweep, "record"));
    }
    return records;
}

}  // namespace lockstep::tune
