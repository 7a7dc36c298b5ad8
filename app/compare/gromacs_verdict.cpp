#include "app/compare/gromacs_verdict.hpp"

#include <fmt/format.h>

namespace lockstep::compare {
namespace {

/// Why the logs do not show one staged and one direct run. Empty if they do.
std::string whySamePath(const GromacsLog& staged, const GromacsLog& direct, const GromacsBuild& build) {
    if (staged.hasDirectLink()) {
        return "the staged run used direct communication too; does the command set variables of its own?";
    }
    if (direct.hasDirectLink()) {
        return "";
    }
    if (!direct.halo && !direct.pme) {
        return "GROMACS ran on one rank, which sends no messages";
    }
    if (direct.placement.pairs == Side::Host) {
        return "GROMACS used no GPU, and on CPUs it has only one way to communicate";
    }
    if (const std::optional<GromacsVersion> version = gromacsVersionIn(build.version);
        version && version->year < 2022) {
        return "before 2022, GROMACS's log does not say which path a run takes";
    }
    return fmt::format("the log of the direct run shows that GROMACS staged its messages{}",
                       build.usesMpi ? "; if its MPI supports CUDA, set GMX_FORCE_GPU_AWARE_MPI" : "");
}

}  // namespace

GromacsVerdict judgeGromacsRun(const CheckedRun& run) {
    if (run.command.empty()) {
        return {Verdict::Unavailable, "it was not started"};
    }
    if (run.failure.empty() || run.check.verdict() == Verdict::Fail) {
        return {run.check.verdict(), run.check.reason()};
    }
    // GROMACS refuses what it cannot run with exit code 1, before its first step. A shell that cannot start
    // it gives 126 or 127. Only a signal gives more.
    constexpr int kSignalled = 128;
    const bool wasRefused = !run.log.hasStarted && run.process.code < kSignalled;
    return {wasRefused ? Verdict::Unavailable : Verdict::Fail,
            fmt::format("GROMACS {} ({})", wasRefused ? "did not start" : "failed", run.failure)};
}

GromacsVerdict judgeGromacs(const CheckedRun& staged, const CheckedRun& direct, const GromacsBuild& build) {
    const GromacsVerdict first = judgeGromacsRun(staged);
    const GromacsVerdict second = judgeGromacsRun(direct);
    const auto inRun = [](const CheckedRun& run, const GromacsVerdict& own) {
        return fmt::format("in the {} run, {}", run.name(), own.reason);
    };
    if (staged.check.verdict() == Verdict::Fail) {
        return {Verdict::Fail, inRun(staged, first) +
                                   (direct.check.verdict() == Verdict::Fail
                                        ? ". The direct run is off too, so the direct path is not the cause"
                                        : "")};
    }
    if (direct.check.verdict() == Verdict::Fail) {
        return {Verdict::Fail, inRun(direct, second)};
    }
    // Unless the staged run reached its end, a failure may be the input's, or that of too short a -timeout.
    if (!staged.failure.empty()) {
        return {Verdict::Unavailable, inRun(staged, first)};
    }
    if (second.verdict != Verdict::Pass) {
        return {second.verdict, inRun(direct, second)};
    }
    if (first.verdict != Verdict::Pass) {
        return {first.verdict, inRun(staged, first)};
    }
    if (const std::string why = whySamePath(staged.log, direct.log, build); !why.empty()) {
        return {Verdict::Unavailable, "both runs are sound, but they do not compare the two paths: " + why};
    }
    const bool directHalo = direct.log.halo == GromacsComm::Direct;
    const bool directPme = direct.log.pme == GromacsComm::Direct;
    return {Verdict::Pass,
            fmt::format("{} is sound, both staged and with direct communication for {}{}{}", build.name(),
                        directHalo ? "the halo" : "", directHalo && directPme ? " and " : "",
                        directPme ? "the PME link" : "")};
}

}  // namespace lockstep::compare
