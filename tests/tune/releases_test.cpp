// The lines and warnings that tune prints for each release of GROMACS.
#include <catch2/catch_test_macros.hpp>

#include "app/gromacs/known_faults.hpp"
#include "app/tune/report.hpp"
#include "tests/tune/mock_machine.hpp"

namespace lockstep::tune {
namespace {

const Layout kFourGpus{.gpus = 4, .cores = 64, .ranks = 4, .npme = 1, .transport = TransportKind::Direct};

std::string lineFor(const char* version, const Layout& layout,
                    GromacsInputTraits input = {.allowsGpuUpdate = true}) {
    MockMachine node(8, 1);
    node.record.setup.gromacs.build.version = version;
    node.record.setup.gromacs.input = input;
    return jobLines(node.record.setup, Program::Gromacs, layout).mdrun;
}

bool mentions(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("each release gets the variables and flags that it needs") {
    const std::string enable = "GMX_ENABLE_DIRECT_GPU_COMM=1 ";
    const std::string disable = "GMX_DISABLE_DIRECT_GPU_COMM=1 ";
    const std::string unset =
        "env -u GMX_ENABLE_DIRECT_GPU_COMM -u GMX_GPU_DD_COMMS -u GMX_GPU_PME_PP_COMMS ";
    struct Row {
        const char* version;
        std::string direct, staged, flags;
        bool hasGraphs;
    };
    const std::vector<Row> rows{
        {"2021.4-Ubuntu-2021.4-2", "GMX_GPU_DD_COMMS=1 GMX_GPU_PME_PP_COMMS=1 ",
         "env -u GMX_GPU_DD_COMMS -u GMX_GPU_PME_PP_COMMS ", "-update gpu -pin off", false},
        {"2022.5", enable, unset, "-update gpu -pin off", false},
        {"2023", enable, unset, "-pin off", true},
        {"2024.5-conda_forge", enable, unset, "-pin off", true},
        {"2025.4", "", disable, "-pin off", true},
        {"2026.3", "", disable, "-pin inherit", true},
        {"2031.1", "", disable, "-pin inherit", true},
        {"", enable, disable + unset, "-update gpu -pin off", true}};
    Layout staged = kFourGpus;
    staged.transport = TransportKind::Staged;
    for (const Row& row : rows) {
        INFO(row.version);
        const std::string mdrun =
            "gmx mdrun -s in.tpr -ntmpi 4 -ntomp 16 -npme 1 -nb gpu -pme gpu -bonded gpu " + row.flags +
            " -nstlist 200";
        CHECK(lineFor(row.version, kFourGpus) == row.direct + mdrun);
        CHECK(lineFor(row.version, staged) == row.staged + mdrun);
        CHECK(mentions(lineFor(row.version, {.gpus = 1}), "GMX_CUDA_GRAPH=1") == row.hasGraphs);
    }
}

TEST_CASE("-update gpu is left out where it would be fatal") {
    const GromacsInputTraits allBonds{.allowsGpuUpdate = true, .hasConstraintChains = true};
    CHECK_FALSE(mentions(lineFor("2022.5", kFourGpus, {.allowsGpuUpdate = false}), "-update"));
    CHECK_FALSE(mentions(lineFor("2022.5", kFourGpus, allBonds), "-update"));
    CHECK(mentions(lineFor("2022.5", {.gpus = 1}, allBonds), "-update gpu"));
    Layout cpuMesh = kFourGpus;
    cpuMesh.placement.mesh = Side::Host;
    CHECK_FALSE(mentions(lineFor("2022.5", cpuMesh), "-update"));

    Input input;
    MoleculeType& molecule = input.system.topology.moleculeTypes.emplace_back();
    molecule.atoms.resize(5);
    molecule.constraints = {{{0, 1}}, {{0, 2}}, {{0, 3}}};
    CHECK(gromacsTraitsOf(input).allowsGpuUpdate);
    CHECK_FALSE(gromacsTraitsOf(input).hasConstraintChains);
    molecule.constraints.push_back({{3, 4}});
    CHECK(gromacsTraitsOf(input).hasConstraintChains);
    molecule.atoms[0].massPerLambda = 1;
    CHECK_FALSE(gromacsTraitsOf(input).allowsGpuUpdate);
}

TEST_CASE("GROMACS keeps the rarer features' tasks on the CPU") {
    const Placement onGpu{Side::Device, Side::Device, Side::Device, Side::Device};
    const auto placedWith = [&](const auto& change) {
        Input input;
        change(input.system);
        return placementForGromacs(onGpu, input, {});
    };
    CHECK(placedWith([](System&) {}).update == Side::Device);
    CHECK(placedWith([](System& system) { system.dynamics.integrator = IntegratorKind::Langevin; }).update ==
          Side::Host);
    CHECK(placedWith([](System& system) { system.dynamics.accelerations = {{1, 0, 0}}; }).update ==
          Side::Host);
    CHECK(placedWith([](System& system) { system.topology.frozenAxes = {kFullyFrozen}; }).update ==
          Side::Host);
    CHECK(placedWith([](System& system) { system.interactions.correctsSlab = true; }).update == Side::Host);
    CHECK(placedWith([](System&) {}).mesh == Side::Device);
    CHECK(placedWith([](System& system) { system.interactions.dispersionTolerance = 1e-3; }).mesh ==
          Side::Host);
    CHECK(placedWith([](System& system) { system.interactions.splineOrder = 6; }).mesh == Side::Host);
}

TEST_CASE("a known fault is named in the layouts that meet it, until the release that fixes it") {
    const Placement onGpu = kFourGpus.placement;
    const Placement cpuBonded{Side::Device, Side::Device, Side::Host, Side::Device};
    struct Row {
        DirectGromacsRun run;
        const char *affected, *fixed, *words;
    };
    const DirectGromacsRun plain{2, 0, 2, true, onGpu};
    CHECK(gromacsWarnings({.version = "2021"}, plain).empty());
    for (const Row& row :
         std::vector<Row>{{{2, 0, 2, true, onGpu, true}, "2022.1", "2022.2", "free-energy"},
                          {{3, 1, 3, false, onGpu}, "2022.5", "2022.6", "wrong PME forces"},
                          {{2, 0, 2, true, cpuBonded}, "2023.2", "2023.3", "-bonded cpu"},
                          {{4, 0, 1, true, onGpu}, "2023.4", "2023.5", "share a GPU"},
                          {{2, 1, 2, true, onGpu}, "2024.5", "2025.1", "wrong energies"},
                          {{2, 1, 2, true, onGpu}, "2025.0", "2025.1", "always stages"},
                          {{2, 0, 2, false, onGpu}, "2021.7", "2022", "only with thread-MPI"}}) {
        INFO(row.words);
        const std::vector<std::string> warnings = gromacsWarnings({.version = row.affected}, row.run);
        REQUIRE_FALSE(warnings.empty());
        CHECK(mentions(warnings.front(), row.words));
        CHECK(gromacsWarnings({.version = row.fixed}, row.run).empty());
        CHECK(gromacsWarnings({}, row.run).empty());
    }
}

TEST_CASE("the warning stands beside the advice for a direct layout") {
    for (const TransportKind transport : {TransportKind::Peer, TransportKind::Staged}) {
        MockMachine node(8, 1);
        node.record.setup.gromacs.build.version = "2022.5";
        Layout layout = kFourGpus;
        layout.threads = false;
        layout.transport = transport;
        node.add({.gpus = 1, .cores = 16}, {100});
        node.add(layout, {300});
        const Assessment result = assess(node.record);
        const bool isDirect = transport != TransportKind::Staged;
        CHECK(adviceFor(result, Program::Gromacs, "speed").entry.layout == layout);
        CHECK(adviceFor(result, Program::Lockstep, "speed").warnings.empty());
        CHECK(mentions(terminalReport({{node.record, result}}), "wrong PME forces") == isDirect);
        CHECK(mentions(htmlReport({{node.record, result}}), "wrong PME forces") == isDirect);
    }
}

}  // namespace lockstep::tune
