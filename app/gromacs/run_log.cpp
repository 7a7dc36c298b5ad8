#include "app/gromacs/run_log.hpp"

#include <sstream>

#include "app/cli/flag_reader.hpp"
#include "app/host/process_runner.hpp"

namespace lockstep {
namespace {

/// The words of `line` that are counts, with or without a comma after them.
std::vector<int> numbersIn(const std::string& line) {
    std::vector<int> numbers;
    std::istringstream words(line);
    for (std::string word; words >> word;) {
        if (const auto number = parseNumber<std::int16_t>(word.substr(0, word.find(',')))) {
            numbers.push_back(*number);
        }
    }
    return numbers;
}

}  // namespace

GromacsLog::GromacsLog(const std::string& text) {
    const auto says = [&](const char* phrase) { return text.find(phrase) != std::string::npos; };
    const auto sideIf = [&](const char* phrase) { return says(phrase) ? Side::Device : Side::Host; };
    hasStarted = says("Started mdrun");
    hasTunedPme = says("timed with pme grid");

    const std::vector<int> layout = numbersIn(valueAfterLabel(text, "Domain decomposition grid"));
    if (layout.size() == 4) {
        ppRanks = layout[0] * layout[1] * layout[2];
        pmeRanks = layout[3];
    }
    // "2 GPUs selected for this run", after the host's name in an MPI build.
    if (const std::size_t end = text.find(" selected for this run"); end != std::string::npos) {
        const std::size_t start = text.rfind('\n', end) + 1;
        const std::vector<int> numbers = numbersIn(text.substr(start, end - start));
        gpus = numbers.empty() ? 0 : numbers.back();
    }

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
