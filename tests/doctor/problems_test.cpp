#include "app/doctor/problems.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/doctor/sample_node.hpp"

namespace lockstep::doctor::test {

namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

/// Requires that there is just one, and that it says `what` and `fix`.
void checkOnlyProblem(const Facts& facts, const char* what, const char* fix,
                      const Measurements& measurements = {}) {
    const std::vector<Problem> problems = findProblems(facts, measurements);
    INFO(what);
    REQUIRE(problems.size() == 1);
    CHECK_THAT(problems[0].what, ContainsSubstring(what));
    CHECK_THAT(problems[0].fix, ContainsSubstring(fix));
    CHECK(exitCodeOf(verdictOf(measurements)) == ExitCode::Success);
}

PathResult timed(const char* name, double microseconds) {
    return {
        .name = name, .available = true, .links = {{{0, 1}, {{64, 5e-6}, {1 << 24, microseconds * 1e-6}}}}};
}

}  // namespace

TEST_CASE_METHOD(SampleNode, "A sound node has no problem") {
    CHECK(findProblems(facts(), {.transports = {timed("staged", 900), timed("direct", 80)},
                                 .peerCopy = timed("copy", 60)})
              .empty());
}

TEST_CASE_METHOD(SampleNode, "GPUs hidden by --gpus-per-task get the Slurm fix") {
    Facts hidden = facts();
    hidden.reach = {std::vector(8, 0), std::vector(8, std::vector(8, gpu::Reach::Hidden))};
    checkOnlyProblem(hidden, "staged still runs (and 27 more like it)",
                     "--gpus-per-node instead of --gpus-per-task");
    hidden.reach = {std::vector(8, 0), std::vector(8, std::vector(8, gpu::Reach::NoPeerAccess))};
    checkOnlyProblem(hidden, "no peer access", "-gpu_id");
}

TEST_CASE_METHOD(SampleNode, "A peer transport that fails between ranks in reach has its fix") {
    checkOnlyProblem(facts(), "no space", "/dev/shm",
                     {.transports = {{.name = "peer", .reason = "no space"}}});
}

TEST_CASE_METHOD(SampleNode, "Claimed and measured CUDA support are told apart") {
    Facts hgx = facts();
    Measurements measurements{.transports = {{.name = "direct", .reason = "not CUDA-aware"}}};
    checkOnlyProblem(hgx, "although it claims to be", "--with-cuda", measurements);
    measurements.transports[0].isRequired = true;
    CHECK(exitCodeOf(verdictOf(measurements)) == ExitCode::Unavailable);
    CHECK(findProblems(hgx, measurements).front().severity == Severity::Error);
    hgx.claimsCuda = false;
    checkOnlyProblem(hgx, "does not claim to", "GMX_FORCE_GPU_AWARE_MPI=1",
                     {.transports = {timed("direct", 80)}});
    hgx.onDevice = false;
    CHECK_FALSE(measurements.movedDeviceBuffers(hgx).has_value());
}

TEST_CASE_METHOD(SampleNode, "An MPI that takes most of staged's time is named") {
    CHECK(findProblems(facts(), {.transports = {timed("staged", 900)}, .hostMpi = timed("host MPI", 400)})
              .empty());
    checkOnlyProblem(facts(), "800 us between host buffers, and 900 us staged", "-ntmpi",
                     {.transports = {timed("staged", 900)}, .hostMpi = timed("host MPI", 800)});
}

TEST_CASE_METHOD(SampleNode, "A direct path that is no faster is flagged") {
    checkOnlyProblem(facts(), "no faster than staged: 880 against 900 us", "cuda_ipc",
                     {.transports = {timed("staged", 900), timed("direct", 880)}});
    checkOnlyProblem(
        facts(), "far slower than a peer copy", "-comm peer",
        {.transports = {timed("staged", 900), timed("direct", 500)}, .peerCopy = timed("copy", 60)});
}

TEST_CASE_METHOD(SampleNode, "Each lack of GPUDirect RDMA has its fix") {
    SECTION("No way to map GPU memory") {
        remove("proc/modules");
        Facts hgx = facts();
        checkOnlyProblem(hgx, "neither a peer-memory module nor dma-buf", "modprobe nvidia-peermem");
        std::ranges::for_each(hgx.ranks, [](RankFacts& rank) { rank.exportsDmaBuf = true; });
        CHECK(findMachineProblems(hgx).empty());
    }
    SECTION("The nearest port is down") {
        write("sys/class/infiniband/mlx5_6/ports/1/state", "1: DOWN\n");
        checkOnlyProblem(facts(), "rank 6 shares no PCIe switch", "nvidia-smi topo -m");
    }
    SECTION("All are") {
        Facts hgx = facts();
        std::ranges::for_each(hgx.nodes[0].ports, [](Port& port) { port.active = false; });
        checkOnlyProblem(hgx, "is active", "subnet manager");
    }
    SECTION("No card") {
        remove("sys/class");
        checkOnlyProblem(facts(), "no InfiniBand or RoCE device", "One node needs none");
    }
    SECTION("IOMMU") {
        write("sys/bus/pci/devices/0000:3b:00.0/iommu_group/type", "DMA-FQ\n");
        checkOnlyProblem(facts(), "IOMMU translates for the GPU of rank 2", "iommu=pt");
    }
    SECTION("ACS") {
        setAcs(4, 0x1d);
        checkOnlyProblem(facts(), "rank 4 has ACS on", "firmware");
    }
}

TEST_CASE_METHOD(SampleNode, "Each mistake in placing ranks has its fix") {
    Facts hgx = facts();
    SECTION("Far cores") {
        std::swap(hgx.ranks[0].cores, hgx.ranks[7].cores);
        checkOnlyProblem(hgx, "outside NUMA node 0 of its GPU, at distance 21", "Bind");
    }
    SECTION("The same cores") {
        hgx.ranks[1].cores = hgx.ranks[0].cores;
        checkOnlyProblem(hgx, "8 threads on 4 core(s)", "--cpus-per-task");
        hgx.ranks[0].threads = hgx.ranks[1].threads = 2;
        checkOnlyProblem(hgx, "Ranks 0 and 1 may run on the same cores", "--cpu-bind");
    }
    SECTION("One GPU") {
        hgx.ranks[1].gpuUuid = hgx.ranks[0].gpuUuid;
        checkOnlyProblem(hgx, "without MPS", "nvidia-cuda-mps-control");
        hgx.ranks[0].underMps = hgx.ranks[1].underMps = true;
        CHECK(findMachineProblems(hgx).empty());
    }
}

TEST_CASE_METHOD(SampleNode, "MIG, lost NVLinks and a narrow slot are found") {
    const std::vector<Problem> problems = findMachineProblems(facts("degraded"));
    REQUIRE(problems.size() == 3);
    CHECK_THAT(problems[0].what, ContainsSubstring("Rank 7 has a MIG instance"));
    CHECK_THAT(problems[1].what, ContainsSubstring("16 active NVLinks"));
    CHECK_THAT(problems[2].what, ContainsSubstring("4 of its 16 PCIe lanes"));
}

TEST_CASE("The fit recovers a line, and long messages do not swamp its latency") {
    std::vector<Sample> samples;
    for (std::size_t bytes = 64; bytes <= 1U << 24U; bytes *= 4) {
        samples.push_back({bytes, 3e-6 + static_cast<double>(bytes) / 2e10});
    }
    CHECK_THAT(fitLink(samples).latency, WithinRel(3e-6, 1e-9));
    CHECK_THAT(fitLink(samples).bandwidth, WithinRel(2e10, 1e-9));
    samples.back().seconds *= 1.3;
    CHECK_THAT(fitLink(samples).latency, WithinRel(3e-6, 0.02));
}

TEST_CASE("Times that fit no line still give figures that can be used") {
    const LinkFit falling = fitLink({{1000, 2e-4}, {1000000, 1e-4}});
    CHECK_THAT(falling.latency, WithinRel(1e-4));
    CHECK_THAT(falling.bandwidth, WithinRel(1e10));
    const LinkFit steep = fitLink({{1000, 1e-6}, {2000, 1e-5}});
    CHECK(steep.latency >= 0);
    CHECK(steep.bandwidth > 2e8);
    CHECK(steep.bandwidth < 1e9);
}

}  // namespace lockstep::doctor::test
