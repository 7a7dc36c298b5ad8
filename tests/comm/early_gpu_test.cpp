#include "app/setup/early_gpu.hpp"

#include <catch2/catch_test_macros.hpp>

namespace lockstep {

TEST_CASE("A process's GPU is known before MPI starts, under each launcher", "[choice]") {
    Environment environment{
        {"SLURM_LOCALID", "3"}, {"SLURM_NODEID", "2"}, {"SLURM_STEP_TASKS_PER_NODE", "8(x2),4"}};
    CHECK(predictGpu({}, environment, 2) == 1);
    environment["SLURM_NODEID"] = "1";
    CHECK(predictGpu({}, environment, 2) == 0);
    environment.insert({{"MPI_LOCALRANKID", "5"}, {"MPI_LOCALNRANKS", "8"}});
    CHECK(predictGpu({}, environment, 8) == 5);
    environment.insert({{"OMPI_COMM_WORLD_LOCAL_RANK", "1"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}});
    CHECK(predictGpu({}, environment, 8) == 1);
    CHECK(predictGpu({.hardware = {.gpuIds = {4, 6}}}, environment, 8) == 6);
}

TEST_CASE("No GPU is selected early on a guess", "[choice]") {
    const Environment mpich{{"MPI_LOCALRANKID", "1"}, {"MPI_LOCALNRANKS", "2"}};
    CHECK_FALSE(predictGpu({}, {}, 8));
    CHECK_FALSE(predictGpu({}, mpich, 0));
    CHECK_FALSE(predictGpu(
        {}, {{"SLURM_LOCALID", "0"}, {"SLURM_NODEID", "3"}, {"SLURM_STEP_TASKS_PER_NODE", "8(x3)"}}, 8));
    CHECK_FALSE(predictGpu({.placement = {.pairs = Side::Host}}, mpich, 8));
    CHECK_FALSE(predictGpu({.placement = {.mesh = Side::Host}}, mpich, 8));
    CHECK(predictGpu({.placement = {.mesh = Side::Host}, .layout = {.pmeRanks = 0}}, mpich, 8) == 1);
}

}  // namespace lockstep
