#include "app/gromacs/run_log.hpp"

#include <cstdio>

#include "app/host/process_runner.hpp"

namespace lockstep {

GromacsLog::GromacsLog(const std::string& text) {
    const auto says = [&](const char* phrase) { return text.find(phrase) != std::string::npos; };
    const auto sideIf = [&](const char* phrase) { return says(phrase) ? Side::Device : Side::Host; };
    hasStarted = says("Started mdrun");
    hasTunedPme = says("timed with pme grid");

    Int3 grid;
    // NOLINTBEGIN(cert-err34-c): a number that does not fit only garbles the description of the run.
    if (std::sscanf(valueAfterLabel(text, "Domain decomposition grid").c_str(),
                    "%3d x %3d x %3d, separate PME ranks %6d", &grid.x, &grid.y, &grid.z, &pmeRanks) == 4) {
        ppRanks = product(grid);
    }
    std::sscanf(valueAfterLabel(text, "On host ").c_str(), "%*s %4d GPU", &gpus);
    // NOLINTEND(cert-err34-c)

    placement = {.pairs = sideIf("PP tasks will do"),
                 .mesh = sideIf("PME tasks will do"),
                 .bonded = sideIf("bonded interactions on the GPU"),
                 .update = sideIf("constrain coordinates on the GPU")};

    // One line stands for both links. A note says where the halo is staged all the same.
    const bool isDirect = says("GPU direct communication will be used");
    const bool stagesHalo =
        says("GPU halo exchange will not be activated") || says("Disabling GPU-direct halo communication");
    const auto path = [](bool isOnGpu, bool direct) {
        return !isOnGpu ? GromacsComm::Default : (direct ? GromacsComm::Direct : GromacsComm::Staged);
    };
    if (ppRanks > 1) {
        halo = path(placement.pairs == Side::Device, isDirect && !stagesHalo);
    }
    if (pmeRanks > 0) {
        pme = path(placement.mesh == Side::Device, isDirect);
    }
}

}  // namespace lockstep
