// lockstep compare on one input: which runs are made, and in what order.
#include <fmt/format.h>

#include <chrono>
#include <thread>
#include <utility>

#include "app/compare/command.hpp"
#include "app/compare/faulty_trajectory.hpp"
#include "app/compare/request.hpp"
#include "app/compare/run_report.hpp"
#include "app/compare/trials.hpp"
#include "app/io/output_file.hpp"
#include "app/report/log_text.hpp"
#include "comm/ranks/abort.hpp"

namespace lockstep::compare {
namespace {

/// The name of the transport, or "halo's/PME link's" if the two links have different ones.
std::string labelOf(const Links& links) {
    const std::string halo = links.halo ? nameOf(links.halo->spec) : "";
    const std::string mesh = links.mesh ? nameOf(links.mesh->spec) : "";
    return halo.empty() || mesh.empty() || halo == mesh ? std::max(halo, mesh)
                                                        : fmt::format("{}/{}", halo, mesh);
}

/// Makes all runs of one comparison. Every rank takes the same decisions, but only rank 0 has all results.
class ComparisonRun {
public:
    ComparisonRun(const Job& job, CompareRequest request)
        : job_(job), request_(std::move(request)), runner_(job) {}

    void run() {
        selectTransports();
        if (transports_.empty()) {
            return;
        }
        if (request_.faultyTrajectory) {
            writeFaultyTrajectory(job_, request_, transports_.front());
        }
        runBaseline();
        runRounds(0);
        runRiskyTransports();
        for (const Comparison::Runs& runs : comparison_.runs) {
            if (request_.injection && !runs.difference && !hung_) {
                comparison_.unavailable.push_back(
                    fmt::format("-inject found no forces to corrupt over {}", runs.name));
            }
        }
    }

    ExitCode report() {
        const Communicator& ranks = runner_.controlComm();
        ranks.onRoot([&] {
            fmt::print("{}", describeComparison(job_, request_, comparison_));
            std::fflush(stdout);
            saveJson(comparison_);
        });
        if (hung_) {
            // MPI_Finalize would wait for the pending messages, so rank 0's error aborts all ranks instead.
            std::this_thread::sleep_for(std::chrono::seconds(ranks.rank() == 0 ? 0 : 10));
            throw Error(ExitCode::Fail, "a run hung, so the remaining runs were skipped");
        }
        return exitCodeOf(ranks.broadcast(comparison_.verdict()));
    }

    void printStatus(const std::string& text) const {
        if (job_.world->rank() == 0 && !job_.options.output.quiet) {
            fmt::print(stderr, "{}", text);
        }
    }

private:
    void saveJson(const Comparison& comparison) {
        if (const OutputOptions& output = job_.options.output; output.json) {
            const bool backup = output.backup && !std::exchange(savedJson_, true);
            OutputFile(*output.json, backup).write(comparisonJson(job_, request_, comparison));
        }
    }

    /// Runs the transports from number `first` on. Round 0 checks every message and warms up. The others are
    /// timed, without checksums.
    void runRounds(std::size_t first) {
        for (int round = 0; round <= request_.repeats; ++round) {
            for (std::size_t index = first; index < transports_.size() && !hung_; ++index) {
                runRound(round, transports_[index], comparison_.runs[index]);
            }
        }
    }

    /// Whether the transport waits until the others have their verdict, because it may end the process.
    [[nodiscard]] bool isRisky(const TransportTraits& transport) const {
        return transport.mayEndProcess && job_.options.comm.transports.empty() &&
               !job_.world->ranksAreThreads();
    }

    void runRiskyTransports() {
        const Communicator& ranks = runner_.controlComm();
        for (const TransportTraits& transport : kTransports) {
            if (!isRisky(transport) || hung_ || transports_.empty()) {
                continue;
            }
            Comparison soFar = comparison_;
            soFar.leftOut.push_back(fmt::format("the {} transport ended the process", transport.name));
            std::string text;
            ranks.onRoot([&] {
                text = fmt::format("{}Left out: {}\n", describeComparison(job_, request_, soFar),
                                   soFar.leftOut.back());
                if (const auto& json = job_.options.output.json; json && !isStream(*json)) {
                    saveJson(soFar);
                }
            });
            const std::size_t first = transports_.size();
            keepVerdictDuring(exitCodeOf(ranks.broadcast(soFar.verdict())), ranks.allGatherText(text).front(),
                              [&] { addOrLeaveOut(transport); });
            runRounds(first);
        }
    }

    void selectTransports() {
        if (job_.world->size() == 1) {
            comparison_.unavailable.emplace_back(
                "one rank sends no messages; launch with mpirun -np 2, or give -ntmpi 2");
            return;
        }
        for (const TransportKind kind : job_.options.comm.transports) {
            addTransport(kind, comparison_.unavailable);
        }
        if (!job_.options.comm.transports.empty()) {
            return;
        }
        for (const TransportTraits& transport : kTransports) {
            if (!isRisky(transport)) {
                addOrLeaveOut(transport);
            }
        }
    }

    void addOrLeaveOut(const TransportTraits& transport) {
        const std::size_t reported = comparison_.leftOut.size();
        // A transport that needs peer access may reach only some links. Then test what -comm auto chooses,
        // which combines it with another transport.
        if (!addTransport(transport.kind, comparison_.leftOut) && transport.needsPeerAccess) {
            addTransport(std::nullopt, comparison_.leftOut);
        }
        for (const std::string& reason : std::span(comparison_.leftOut).subspan(reported)) {
            printStatus(fmt::format("Left out: {}\n", reason));
        }
    }

    /// Adds the transport to the comparison if it passes its probe, and returns whether it did. Otherwise the
    /// error goes to `reasons`, or to `failedProbes` if the data were wrong. No `kind` means -comm auto.
    bool addTransport(std::optional<TransportKind> kind, std::vector<std::string>& reasons) {
        try {
            const Links links = chooseLinks(job_, job_.options.comm.linksOver(kind));
            if (std::ranges::count(comparison_.runs, labelOf(links), &Comparison::Runs::name) == 0) {
                printStatus(describeLinks(job_, links));
                transports_.push_back(links.transports());
                comparison_.runs.push_back({labelOf(links)});
            }
            return true;
        } catch (const CollectiveError& error) {
            const bool isWrong = error.cause() == ErrorCause::WrongData;
            (isWrong ? comparison_.failedProbes : reasons).emplace_back(error.what());
            return false;
        }
    }

    /// Makes the run that all others must match, which is the run on one rank.
    void runBaseline() {
        baseline_ = {comparison_.reference.name};
        Outcome alone = runner_.run(baseline_, nullptr);
        record(alone, true, comparison_.reference);
        trace_ = std::move(alone.trace);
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
        Outcome outcome = runner_.run(trial, &trace_);
        record(outcome, round > 0, runs);
        if (round == request_.repeats && outcome.result && job_.world->rank() == 0) {
            printStatus(describePhases(job_, *outcome.result) + "\n");
        }
        if (outcome.difference && !runs.difference) {
            trial.label = runs.name;
            trial.injection = request_.injectsOnce ? std::nullopt : trial.injection;
            runs.difference = runner_.locate(trial, outcome, baseline_, trace_);
        }
        hung_ = outcome.hung;
        checkRewinds(outcome, runs);
    }

    /// A wrong message can throw an atom out of its footprint on the mesh. The run then repeats those steps,
    /// which must not hide the fault.
    void checkRewinds(const Outcome& outcome, Comparison::Runs& runs) {
        if (!outcome.result || runs.difference) {
            return;
        }
        rewinds_ = rewinds_.value_or(outcome.result->rewinds);
        if (outcome.result->rewinds != rewinds_) {
            const Schedule& schedule = job_.plan.schedule;
            runs.difference = {
                .steps = {schedule.firstStep - 1, *schedule.lastStep},
                .failure = fmt::format("an atom left its rank's part of the mesh {} time(s), but "
                                       "{} time(s) in the first run",
                                       outcome.result->rewinds, *rewinds_)};
        }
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
    TrialRunner runner_;
    std::vector<LinkTransports> transports_;  ///< One for each of `comparison_.runs`.
    Trial baseline_;
    HashTrace trace_;  ///< Of the baseline.
    Comparison comparison_;
    std::optional<int> rewinds_;  ///< Of the first run on all ranks.
    bool hung_ = false, savedJson_ = false;
};

}  // namespace

ExitCode compareRuns(const Options& options, const Communicator& launched) {
    Job job = prepareJob(options, requestForComparing(options.run), launched);
    CompareRequest request;
    job.world->collectively([&] { request = readRequest(job); });
    job.world->onRoot([&] {
        std::vector<std::filesystem::path> outputs;
        for (const auto& output : {options.output.json, request.faultyTrajectory}) {
            if (output) {
                outputs.push_back(*output);
            }
        }
        requireWritable(outputs, options.input.tpr);
    });
    ComparisonRun comparison(job, request);
    comparison.printStatus(describeJob(job) + describeNotes(job.notes));
    comparison.run();
    return comparison.report();
}

}  // namespace lockstep::compare
