#include "app/gromacs/releases.hpp"

#include <algorithm>
#include <array>

#include "app/cli/flag_reader.hpp"

namespace lockstep {
namespace {

constexpr std::array kEnableEachLink{"GMX_GPU_DD_COMMS", "GMX_GPU_PME_PP_COMMS"};
constexpr std::array kEnableDirect{"GMX_ENABLE_DIRECT_GPU_COMM"};
constexpr std::array kEveryEnabler{kEnableDirect[0], kEnableEachLink[0], kEnableEachLink[1]};
constexpr std::array kDisableDirect{"GMX_DISABLE_DIRECT_GPU_COMM"};

constexpr auto kReleases = std::to_array<GromacsRelease>({
    {.year = 2021,
     .setForDirect = kEnableEachLink,
     .unsetForStaged = kEnableEachLink,
     .hasDirectWithLibraryMpi = false,
     .updatesOnGpuByDefault = false,
     .hasGraphs = false},
    {.year = 2022,
     .setForDirect = kEnableDirect,
     .unsetForStaged = kEveryEnabler,
     .updatesOnGpuByDefault = false,
     .hasGraphs = false},
    {.year = 2023, .setForDirect = kEnableDirect, .unsetForStaged = kEveryEnabler},
    {.year = 2024, .setForDirect = kEnableDirect, .unsetForStaged = kEveryEnabler},
    {.year = 2025, .setForStaged = kDisableDirect},
    {.year = 2026, .setForStaged = kDisableDirect, .hasPinInherit = true},
});

}  // namespace

std::optional<GromacsVersion> gromacsVersionIn(std::string_view text) {
    text = text.substr(0, text.find_first_of("-_+ "));
    const std::size_t dot = text.find('.');
    const std::optional<int> year = parseNumber<int>(text.substr(0, dot));
    const std::optional<int> patch =
        dot == std::string_view::npos ? 0 : parseNumber<int>(text.substr(dot + 1));
    return year && patch ? std::optional(GromacsVersion{*year, *patch}) : std::nullopt;
}

std::span<const GromacsRelease> gromacsReleases() {
    return kReleases;
}

std::span<const GromacsRelease> releasesToSuit(std::optional<GromacsVersion> version) {
    constexpr int kOldestByDefault = 2022;
    const int first = kReleases.front().year;
    if (!version) {
        return gromacsReleases().subspan(kOldestByDefault - first);
    }
    return gromacsReleases().subspan(std::clamp(version->year, first, kReleases.back().year) - first, 1);
}

}  // namespace lockstep
