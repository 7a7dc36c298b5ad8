#include "app/publish/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace lockstep::publish {

std::string withCommas(int number) {
    return number < 1000 ? std::to_string(number)
                         : fmt::format("{},{:03}", withCommas(number / 1000), number % 1000);
}

std::string threeDigits(double number) {
    const double decimals = std::clamp(2 - std::floor(std::log10(number)), 0.0, 9.0);
    return fmt::format("{:.{}f}", number, static_cast<int>(decimals));
}

std::string listed(const std::vector<std::string>& items) {
    return items.size() < 2
               ? fmt::format("{}", fmt::join(items, ""))
               : fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string releaseName(const std::string& release) {
    return release.empty() ? fmt::format("{} and later", GromacsBuild().releases().front().year) : release;
}

std::string hardwareOf(const tune::Layout& layout) {
    const std::string sharing = layout.copies > 1 ? fmt::format(" shared by {} runs", layout.copies) : "";
    const std::string cores = tune::counted(layout.cores, "core");
    if (layout.gpus == 0) {
        return cores + sharing;
    }
    const std::string nodes = layout.nodes > 1 ? fmt::format(" on {} nodes", layout.nodes) : "";
    return fmt::format("{}{}{}, {}", tune::counted(layout.gpus, "GPU"), nodes, sharing, cores);
}

std::string describe(const Gain& gain) {
    const char* where = gain.onOneGpu ? " that share one GPU" : (gain.onGpus ? "" : " on the CPU");
    return fmt::format("{} as fast as staged, with {} ranks{}{}",
                       gain.factor == 1 ? "about" : fmt::format("{:.2f} times", gain.factor), gain.ranks,
                       where, gain.isGromacs ? "" : ", in a proxy for GROMACS");
}

}  // namespace lockstep::publish
