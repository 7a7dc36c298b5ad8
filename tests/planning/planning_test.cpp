// The pure functions between the command line and the step.
#include <iterator>
#include <sstream>

#include "app/setup/machine.hpp"
#include "app/setup/planning.hpp"
#include "app/systems/builtin.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using Steps = std::vector<std::int64_t>;

std::vector<std::string> words(const std::string& line) {
    std::istringstream stream(line);
    return {std::istream_iterator<std::string>(stream), {}};
}

Options parse(const std::string& line) {
    return optionsFrom(words(line));
}

template <class Action>
ExitCode outcomeOf(const Action& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.code();
    }
    return ExitCode::Success;
}

RunPlan plan(const std::string& flags, bool hasGpu = false, const Environment& environment = {}) {
    return planFor(buildSystem("polymer", 600, 1), words(flags), hasGpu, environment);
}

/// G, C or - for the pairs, the mesh, the bonded terms and the update.
std::string lettersOf(const RunPlan& planned) {
    const Placement& where = planned.placement;
    std::string letters;
    for (const auto side :
         {std::optional(where.pairs), where.mesh, where.bonded, std::optional(where.update)}) {
        letters += !side ? '-' : (side == Side::Device ? 'G' : 'C');
    }
    return letters;
}

Steps stepsThat(bool StepWork::* does, const Schedule& schedule) {
    Steps steps;
    for (std::int64_t step = schedule.firstStep; step <= *schedule.lastStep; ++step) {
        if (schedule.workAt(step).*does) {
            steps.push_back(step);
        }
    }
    return steps;
}

TEST_CASE("Work falls on absolute step numbers") {
    const Schedule schedule{
        .firstStep = 7,
        .lastStep = 45,
        .intervals = {.energy = 20, .log = 30, .positions = 15, .thermostat = 10, .momentumRemoval = 25},
        .lists = {.searchInterval = 20, .pruneInterval = 8}};
    CHECK(stepsThat(&StepWork::searches, schedule) == Steps{7, 20, 40});
    CHECK(stepsThat(&StepWork::prunes, schedule) == Steps{7, 8, 16, 20, 28, 36, 40});
    CHECK(stepsThat(&StepWork::logs, schedule) == Steps{7, 30, 45});
    CHECK(stepsThat(&StepWork::computesEnergy, schedule) == Steps{7, 20, 30, 40, 45});
    CHECK(stepsThat(&StepWork::rescalesVelocities, schedule) == Steps{11, 21, 31, 41});
    CHECK(stepsThat(&StepWork::removesMomentum, schedule) == Steps{25});
    CHECK(stepsThat(&StepWork::writesPositions, schedule) == Steps{15, 30, 45});
    CHECK(stepsThat(&StepWork::writesForces, schedule).empty());
    CHECK(stepsThat(&StepWork::last, schedule) == Steps{45});

    for (const std::int64_t step : stepsThat(&StepWork::rescalesVelocities, schedule)) {
        CHECK(schedule.workAt(step - 1).measuresKineticEnergy);
    }
    for (const std::int64_t step : stepsThat(&StepWork::computesEnergy, schedule)) {
        CHECK(schedule.workAt(step - 1).measuresKineticEnergy);
        CHECK(schedule.workAt(step).measuresKineticEnergy);
    }
    CHECK_FALSE(schedule.workAt(12).computesGlobals);
}

TEST_CASE("A barostat ends a stretch of steps only where the host must add up the sums") {
    Schedule schedule{.boxHasInertia = true,
                      .intervals = {.energy = 100, .thermostat = 10, .barostat = 10},
                      .lists = {.searchInterval = 50}};
    CHECK(schedule.stretchFrom(1).back().step == 1);
    CHECK(schedule.stretchFrom(2).back().step == 10);

    schedule.isSelfContained = schedule.sumsOnStreams = true;
    const std::vector<StepWork> steps = schedule.stretchFrom(1);
    REQUIRE(steps.back().step == 49);
    CHECK(schedule.stretchFrom(100).front().setsEnergiesAside);
    CHECK(schedule.stretchFrom(100).back().step == 149);
    const StepWork& coupling = steps[9];
    const StepWork& drifting = steps[10];
    CHECK((coupling.needsSums() && !coupling.computesEnergy));
    CHECK(
        (coupling.measuresKineticEnergyFirst && !coupling.measuresKineticEnergy && !coupling.queuesBarostat));
    CHECK((drifting.measuresKineticEnergyFirst && drifting.queuesBarostatFirst && drifting.queuesBarostat));
}

TEST_CASE("Flags take GROMACS's spellings") {
    CHECK(parse("").input.tpr == "topol.tpr");
    CHECK(parse("-s run").input.tpr == "run.tpr");
    CHECK(parse("--s=run.tpr").input.tpr == "run.tpr");
    CHECK(parse("-deffnm a.b").output.log == "a.b.log");
    CHECK(parse("-deffnm a -o b").output.trajectory == "b.trr");
    CHECK(parse("-g /dev/stdout").output.log == "/dev/stdout");
    CHECK_FALSE(parse("-noconfout").output.configuration);
    CHECK_FALSE(parse("-confout no").output.configuration);
    CHECK(parse("-nsteps -1").run.length.steps == -1);
    CHECK_FALSE(parse("-nsteps -2").run.length.steps);
    CHECK(parse("-system water -atoms 96k").input.atoms == 96'000);
    CHECK(parse("-system water -atoms 1.5M").input.atoms == 1'500'000);
    CHECK(parse("-gpu_id 013").run.hardware.gpuIds == std::vector{0, 1, 3});
    CHECK(parse("-gpu_id 0,12").run.hardware.gpuIds == std::vector{0, 12});
    CHECK(parse("-reprod").given.notes.size() == 1);
}

TEST_CASE("Malformed flags are bad usage") {
    for (const char* line :
         {"-bogus", "stray", "-nsteps", "-nsteps 1 2", "-nsteps 1.5", "-nsteps 99999999999999999999",
          "-nb fpga", "-nstlog -1", "-timeout nan", "-atoms 5k", "-system water -atoms 5x",
          "-system water -s topol", "-comm pigeon", "-comm-halo staged,direct", "-gpu_id a",
          "-gpu_id 0 -gputasks 0", "-c out.g96"}) {
        CAPTURE(line);
        CHECK(outcomeOf([&] { parse(line); }) == ExitCode::BadInput);
    }
}

TEST_CASE("Tasks go to the GPU if there is one") {
    CHECK(lettersOf(plan("")) == "CCCC");
    CHECK(lettersOf(plan("", true)) == "GGGG");
    CHECK(lettersOf(plan("-pme cpu", true)) == "GCGG");
    CHECK(lettersOf(plan("-nb cpu", true)) == "CCCC");
    CHECK(lettersOf(plan("-nb cpu -bonded gpu", true)) == "CCGC");
    for (const std::string task : {"-nb", "-pme", "-bonded", "-update"}) {
        CHECK(outcomeOf([&] { plan(task + " gpu"); }) == ExitCode::Unavailable);
    }
}

TEST_CASE("A placement for work that the input lacks is a note") {
    const RunPlan argon = planFor(buildSystem("argon", 200, 1), words("-pme gpu -bonded gpu"));
    CHECK(lettersOf(argon) == "C--C");
    CHECK(argon.notes.size() == 2);
}

TEST_CASE("GROMACS's variables set only the default of -update") {
    const Environment onCpu{{"GMX_FORCE_UPDATE_DEFAULT_CPU", "1"}};
    const Environment onGpu{{"GMX_FORCE_UPDATE_DEFAULT_GPU", "1"}};
    CHECK(lettersOf(plan("", true, onCpu)) == "GGGC");
    CHECK(lettersOf(plan("-update gpu", true, onCpu)) == "GGGG");
    CHECK(lettersOf(plan("-nb cpu", true, onGpu)) == "CCCG");
    CHECK(lettersOf(plan("-update cpu", true, onGpu)) == "GGGC");
    CHECK(lettersOf(plan("", false, onGpu)) == "CCCC");
}

TEST_CASE("The lists do not depend on the placement") {
    const ListPlan onCpu = plan("").schedule.lists;
    const ListPlan onGpu = plan("", true).schedule.lists;
    CHECK(onCpu.searchInterval == onGpu.searchInterval);
    CHECK(onCpu.pruneInterval == onGpu.pruneInterval);
    CHECK(onCpu.outerRadius == onGpu.outerRadius);
    CHECK(onCpu.innerRadius == onGpu.innerRadius);
}

TEST_CASE("A checkpoint keeps its lists, unless they are too short") {
    const System system = buildSystem("polymer", 600, 1);
    SavedState saved{.lists = plan("-nstlist 40").schedule.lists};
    const RunPlan kept = planRun(system, {}, {.whyNoGpu = "the test has none"}, &saved);
    CHECK(kept.schedule.lists.searchInterval == 40);
    CHECK(kept.notes.empty());
    saved.lists.outerRadius = saved.lists.innerRadius = system.interactions.cutoff;
    const RunPlan replaced = planRun(system, {}, {.whyNoGpu = "the test has none"}, &saved);
    CHECK(replaced.schedule.lists.outerRadius == plan("").schedule.lists.outerRadius);
    CHECK(replaced.notes.size() == 1);
}

TEST_CASE("Timers restart within the run") {
    CHECK_FALSE(plan("-nsteps 100").schedule.resetStep);
    CHECK(plan("-nsteps 100 -resethway").schedule.resetStep == 50);
    CHECK(plan("-nsteps 100 -resetstep 30").schedule.resetStep == 30);
    CHECK_FALSE(plan("-nsteps -1").schedule.lastStep);
    CHECK(outcomeOf([] { plan("-nsteps 100 -resetstep 101"); }) == ExitCode::BadInput);
    CHECK(outcomeOf([] { plan("-nsteps -1 -resethway"); }) == ExitCode::BadInput);
}

TEST_CASE("Ranks are dealt to GPUs") {
    CHECK(chooseGpu(parse("").run.hardware, 1, 2, 1) == 0);
    CHECK(chooseGpu(parse("").run.hardware, 1, 2, 4) == 1);
    CHECK(chooseGpu(parse("-gpu_id 23").run.hardware, 1, 2, 4) == 3);
    CHECK(chooseGpu(parse("-gputasks 10").run.hardware, 0, 2, 2) == 1);
    CHECK(outcomeOf([] { chooseGpu(parse("-gpu_id 2").run.hardware, 0, 1, 2); }) == ExitCode::Unavailable);
}

TEST_CASE("The drift is the slope of a fitted line") {
    DriftMeter meter;
    meter.add(1, -1e6);
    CHECK_FALSE(meter.hasSlope());
    meter.add(2, -1e6 + 5);
    meter.add(3, -1e6 + 4);
    CHECK(std::abs(meter.slope() - 2) < 1e-9);
}

}  // namespace
}  // namespace lockstep::test
