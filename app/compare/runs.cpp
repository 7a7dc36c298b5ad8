#include "app/compare/runs.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "app/compare/request.hpp"
#include "app/compare/run_report.hpp"
#include "app/compare/trials.hpp"
#include "app/io/output_file.hpp"
#include "app/report/log_text.hpp"
#include "kernels/model/force_scale.hpp"

namespace lockstep::compare {
namespace {

/// One name, or that of the halo's transport and the PME link's if they differ.
std::string labelOf(const Links& links) {
    const std::string halo = links.halo ? nameOf(links.halo->spec) : "";
    const std::string mesh = links.mesh ? nameOf(links.mesh->spec) : "";
    return halo.empty() || mesh.empty() || halo == mesh ? std::max(halo, mesh)
                                                        : fmt::format("{}/{}", halo, mesh);
}

/// The order of the runs. Every rank takes the same decisions, and rank 0 has all the findings.
class ComparisonRun {
public:
    ComparisonRun(const Job& job, const CompareRequest& request)
        : job_(job), request_(request), trials_(job) {}

    void run() {
        enterTransports();
        if (entrants_.empty()) {
            return;
        }
        runBaseline();
        // Round 0 checks every message and warms up. The others are timed, with nothing on the channels.
        for (int round = 0; round <= request_.repeats; ++round) {
            for (std::size_t index = 0; index < entrants_.size() && !hung_; ++index) {
                runRound(round, entrants_[index], comparison_.runs[index]);
            }
        }
        for (const Comparison::Runs& runs : comparison_.runs) {
            if (request_.injection && !runs.difference && !hung_) {
                comparison_.obstacles.push_back(
                    fmt::format("-inject found no forces to corrupt over {}", runs.name));
            }
        }
    }

    ExitCode report() const {
        const OutputOptions& output = job_.options.output;
        const Communicator& ranks = trials_.lifeline();
        ranks.onRoot([&] {
            fmt::print("{}", describeComparison(job_, comparison_));
            std::fflush(stdout);
            if (output.json) {
                OutputFile(*output.json, output.backup).write(comparisonJson(job_, comparison_));
            }
        });
        if (hung_) {
            // An orderly exit would wait for the open messages. Rank 0's error ends all ranks instead.
            std::this_thread::sleep_for(std::chrono::seconds(ranks.rank() == 0 ? 0 : 10));
            throw Error(ExitCode::Fail, "a run hung, so the rest were not made");
        }
        return exitCodeOf(ranks.broadcast(comparison_.verdict()));
    }

    void tell(const std::string& text) const {
        if (job_.world->rank() == 0 && !job_.options.output.quiet) {
            fmt::print(stderr, "{}", text);
        }
    }

private:
    void enterTransports() {
        if (job_.world->size() == 1) {
            comparison_.obstacles.emplace_back(
                "one rank sends no messages; launch with mpirun -np 2, or give -ntmpi 2");
            return;
        }
        for (const TransportKind kind : job_.options.comm.transports) {
            enter(kind, comparison_.obstacles);
        }
        if (!job_.options.comm.transports.empty()) {
            return;
        }
        for (const TransportTraits& transport : kTransports) {
            // Where peer reaches only some links, users get it mixed with another, by auto.
            if (!enter(transport.kind, comparison_.leftOut) && transport.needsPeerAccess) {
                enter(std::nullopt, comparison_.leftOut);
            }
        }
        for (const std::string& reason : comparison_.leftOut) {
            tell(fmt::format("Left out: {}\n", reason));
        }
    }

    /// Returns whether the transport works, and else adds the reason to `excuses`.
    bool enter(std::optional<TransportKind> kind, std::vector<std::string>& excuses) {
        try {
            const Links links = chooseLinks(job_, job_.options.comm.linksOver(kind));
            if (std::ranges::count(comparison_.runs, labelOf(links), &Comparison::Runs::name) == 0) {
                tell(describeLinks(job_, links));
                entrants_.push_back(links.transports());
                comparison_.runs.push_back({labelOf(links)});
            }
            return true;
        } catch (const CollectiveError& error) {
            const bool isWrong = error.cause() == ErrorCause::WrongData;
            (isWrong ? comparison_.failedProbes : excuses).emplace_back(error.what());
            return false;
        }
    }

    /// Runs are held against one rank. If they split the mesh, they are held against the first transport, and
    /// the first step of that against one rank.
    void runBaseline() {
        baseline_ = {comparison_.reference.name};
        Outcome alone = trials_.run(baseline_, nullptr);
        record(alone, true, comparison_.reference);
        trace_ = std::move(alone.trace);
        if (job_.plan.ranks.pmeRanks <= 1) {
            return;
        }
        Comparison::Runs& first = comparison_.runs.front();
        baseline_ = {first.name + ", baseline", entrants_.front(), true};
        Outcome split = trials_.run(baseline_, nullptr);
        first.difference = split.difference;
        hung_ = split.hung;
        if (split.trace.state()) {
            const RoundingCheck& check =
                comparison_.rounding.emplace(trace_, split.trace, 1 / chooseForceScale(job_.input.system));
            if (!check.passes() && !first.difference) {
                const std::int64_t step = job_.plan.schedule.firstStep;
                first.difference = {.bracket = {step - 1, step}, .term = check.term};
                if (check.forceError > check.forceTolerance) {
                    first.difference->atoms = check.worst;
                    first.difference->rank = split.rankHolding(check.worst.position);
                }
            }
        }
        trace_ = std::move(split.trace);
        if (trials_.lifeline().onAnyRank(first.difference.has_value())) {
            entrants_.clear();  // There is nothing sound to hold them against.
        }
    }

    void runRound(int round, const LinkTransports& transports, Comparison::Runs& runs) {
        if (runs.difference && !runs.difference->failure.empty()) {
            return;
        }
        const bool injects = !request_.injectsOnce || round == request_.repeats;
        Trial trial{round == 0 ? runs.name + ", checking messages"
                               : fmt::format("{}, repeat {} of {}", runs.name, round, request_.repeats),
                    transports, round == 0, request_.jitterMicroseconds,
                    injects ? request_.injection : std::nullopt};
        Outcome outcome = trials_.run(trial, &trace_);
        record(outcome, round > 0, runs);
        if (round == request_.repeats && outcome.result && job_.world->rank() == 0) {
            tell(describePhases(job_, *outcome.result) + "\n");
        }
        if (outcome.difference && !runs.difference) {
            trial.label = runs.name;
            trial.injection = request_.injectsOnce ? std::nullopt : trial.injection;
            runs.difference = trials_.locate(trial, outcome, baseline_, trace_);
        }
        hung_ = outcome.hung;
    }

    static void record(const Outcome& outcome, bool isTimed, Comparison::Runs& runs) {
        if (!outcome.paths.empty()) {
            runs.paths = outcome.paths;
        }
        if (outcome.result && !runs.difference) {
            runs.hash = outcome.result->finalState.hash();
        }
        if (outcome.result && isTimed) {
            runs.nsPerDay.push_back(outcome.result->nsPerDay());
        }
    }

    const Job& job_;
    CompareRequest request_;
    Trials trials_;
    std::vector<LinkTransports> entrants_;  ///< Those of the comparison's runs.
    Trial baseline_;
    HashTrace trace_;  ///< Of the baseline.
    Comparison comparison_;
    bool hung_ = false;
};

}  // namespace

ExitCode compareRuns(const Options& options, const Communicator& launched) {
    Job job = prepareJob(options, timedRun(options.run), launched);
    CompareRequest request;
    job.world->collectively([&] { request = readRequest(job); });
    job.world->onRoot([&] {
        if (options.output.json) {
            requireWritable({*options.output.json}, options.input.tpr);
        }
    });
    ComparisonRun contest(job, request);
    contest.tell(describeJob(job) + describeNotes(job.notes));
    contest.run();
    return contest.report();
}

}  // namespace lockstep::compare
