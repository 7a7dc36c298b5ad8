#include "app/doctor/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/cli/flag_reader.hpp"
#include "app/cli/flag_table.hpp"
#include "app/doctor/benchmark.hpp"
#include "app/doctor/pair_link.hpp"
#include "app/doctor/report.hpp"
#include "app/doctor/survey.hpp"
#include "app/doctor/workload.hpp"
#include "app/io/output_file.hpp"
#include "app/setup/launch.hpp"
#include "comm/ranks/abort.hpp"

namespace lockstep::doctor {
namespace {

struct Settings {
    std::set<std::size_t> sizes;
    std::optional<RankPair> pair;
    std::filesystem::path root;
};

/// The distinct numbers of a list. Empty if one of them is not from `least` to `most`.
std::set<std::size_t> numbersIn(const std::string& list, std::size_t least, std::size_t most) {
    std::set<std::size_t> numbers;
    for (const std::string& word : splitAtCommas(list)) {
        const std::optional<std::size_t> number = parseNumber<std::size_t>(word);
        if (!number || *number < least || *number > most) {
            return {};
        }
        numbers.insert(*number);
    }
    return numbers;
}

Settings readSettings(const FlagReader& flags, int ranks) {
    constexpr std::size_t kMostBytes = std::size_t{1} << 28U;
    Settings settings{.root = flags.text("sysroot").value_or("/")};
    if (!std::filesystem::is_directory(settings.root)) {
        refuse(fmt::format("-sysroot takes a folder, not '{}'", settings.root.string()));
    }
    if (const std::optional<std::string> list = flags.text("sizes")) {
        settings.sizes = numbersIn(*list, 1, kMostBytes);
        if (settings.sizes.size() < 2) {
            refuse(fmt::format("-sizes takes two or more byte counts from 1 to {}, not '{}'", kMostBytes,
                               *list));
        }
    }
    if (const std::optional<std::string> list = flags.text("pair")) {
        const std::set<std::size_t> two = numbersIn(*list, 0, ranks - 1);
        if (two.size() != 2) {
            refuse(fmt::format("-pair takes two of the {} rank(s), counted from 0, not '{}'", ranks, *list));
        }
        settings.pair = {static_cast<int>(*two.begin()), static_cast<int>(*two.rbegin())};
    }
    return settings;
}

std::vector<std::size_t> sizesToTime(std::set<std::size_t> sizes, const Workload& workload, Side side) {
    if (sizes.empty()) {
        // A link between GPUs needs long messages to show its bandwidth.
        const std::size_t largest = std::size_t{side == Side::Device ? 16U : 1U} << 20U;
        for (std::size_t bytes = 64; bytes <= largest; bytes *= 4) {
            sizes.insert(bytes);
        }
    }
    for (const PhaseMessages& phase : workload.messages) {
        sizes.insert({phase.smallest, phase.largest});
    }
    return {sizes.begin(), sizes.end()};
}

/// Measures the transports that were `asked` for, or all, and those that may end the process last. It marks
/// each path as unfinished in `measurements`, and then hands its probe to `runProbe`.
void measureAll(const LinkBenchmark& benchmark, const std::vector<TransportKind>& asked,
                Measurements& measurements,
                const std::function<void(const std::function<void()>&)>& runProbe) {
    const auto measureTransports = [&](bool mayEndProcess) {
        for (const TransportTraits& transport : kTransports) {
            const TransportKind kind = transport.kind;
            const bool askedFor = std::ranges::count(asked, kind) > 0;
            if (transport.mayEndProcess != mayEndProcess || (!askedFor && !asked.empty())) {
                continue;
            }
            measurements.unfinished = nameOf(kind);
            measurements.unfinishedIsExtra = mayEndProcess && !askedFor;
            PathResult result;
            runProbe([&] { result = benchmark.measure(kind); });
            result.isRequired = askedFor || (kind == TransportKind::Staged && benchmark.world.size() > 1);
            measurements.transports.push_back(std::move(result));
            std::ranges::sort(measurements.transports, {},
                              [](const PathResult& path) { return transportNamed(path.name); });
        }
    };
    measureTransports(false);
    const PathResult* staged = measurements.find(TransportKind::Staged);
    if (staged != nullptr && staged->available && !benchmark.world.ranksAreThreads()) {
        measurements.unfinished = kHostMpi;
        runProbe([&] { measurements.hostMpi = benchmark.measureHostMpi(); });
    }
    // With -comm staged alone, skip the peer copy: the user may be avoiding peer access that hangs.
    if (asked.empty() || std::ranges::count(asked, TransportKind::Staged) < std::ssize(asked)) {
        measurements.unfinished = kPeerCopy;
        runProbe([&] { measurements.peerCopy = benchmark.measurePeerCopy(); });
    }
    measureTransports(true);
    measurements.unfinished.clear();
}

ExitCode examine(const Options& options, const Communicator& world) {
    const OutputOptions& output = options.output;
    Settings settings;
    world.collectively([&] {
        settings = readSettings(FlagReader(options.given), world.size());
        if (output.json && world.rank() == 0) {
            requireWritable({*output.json}, options.input.tpr);
        }
    });
    const Workload workload = traceWorkload(options, world);
    const Facts facts = surveyMachine(world, options, settings.root);
    Measurements measurements{.messages = workload.messages};

    // A probe may end the process, so the results so far are saved before each.
    bool backup = output.backup;
    const auto save = [&] {
        world.onRoot([&] {
            std::fflush(stdout);
            if (output.json && (measurements.unfinished.empty() || !isStream(*output.json))) {
                OutputFile(*output.json, std::exchange(backup, false))
                    .write(doctorJson(workload.input, facts, measurements));
            }
        });
    };
    world.onRoot([&] { fmt::print("{}", output.quiet ? "" : describeMachine(facts)); });
    const LinkBenchmark benchmark{world, facts,
                                  settings.pair ? std::vector{*settings.pair} : pairsToTime(facts),
                                  sizesToTime(settings.sizes, workload, facts.side()), !settings.pair};
    const auto report = [&] {
        return (output.quiet ? "" : describeMeasurements(facts, measurements)) +
               describeVerdict(facts, measurements);
    };
    measureAll(benchmark, options.comm.transports, measurements, [&](const std::function<void()>& probe) {
        save();
        if (measurements.unfinishedIsExtra && !world.ranksAreThreads()) {
            keepVerdictDuring(exitCodeOf(verdictOf(measurements)), report(), probe);
        } else {
            probe();
        }
    });
    world.onRoot([&] { fmt::print("{}", report()); });
    save();
    return exitCodeOf(verdictOf(measurements));
}

ExitCode run(const Options& options) {
    return runOnRanks(options, examine);
}

}  // namespace

Command command() {
    return {
        .name = "doctor",
        .summary = "check the launch and measure every transport",
        .flags =
            {
                {"sizes", "BYTES", "sizes to time besides the input's, such as 64,4096 (powers of 4)"},
                {"pair", "A,B", "the two ranks to time (one pair within a node and one across nodes)"},
                {"sysroot", "FOLDER", "the folder that holds sys and proc (/)"},
            },
        .commonFlags = {"s", "system", "atoms", "seed", "replicate", "nb", "pme", "bonded", "update",
                        "gpu_id", "gputasks", "Ranks", "comm", "timeout", "Numerics", "General"},
        .rewordedFlags = {transportListFlag()},
        .examples =
            {
                {"mpirun -np 8 lockstep doctor", "checks binding, GPUs and MPI, and times each transport"},
                {"mpirun -np 8 lockstep doctor -s topol.tpr -json machine.json",
                 "also times your input's message sizes, and saves them for plan -predict"},
                {"mpirun -np 8 lockstep doctor -pair 0,5 -comm staged,direct",
                 "times two transports between ranks 0 and 5"},
            },
        .run = run};
}

}  // namespace lockstep::doctor
