// How GROMACS's releases differ in what mdrun must be told on NVIDIA GPUs.
#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string_view>

namespace lockstep {

/// Such as 2022.5. A year's first release has patch 0.
struct GromacsVersion {
    int year = 0, patch = 0;

    auto operator<=>(const GromacsVersion&) const = default;
};

/// Reads "2024", "2022.5" or "2021.4-Ubuntu-2". Nothing for text of another form.
std::optional<GromacsVersion> gromacsVersionIn(std::string_view text);

/// What all the releases of one year have in common.
struct GromacsRelease {
    using Variables = std::span<const char* const>;

    int year = 0;
    Variables setForDirect;    ///< To be set for direct GPU communication. None if it is the default.
    Variables setForStaged;    ///< To be set for staged communication.
    Variables unsetForStaged;  ///< Any of these, perhaps from a site's module, would make a run direct.
    bool hasDirectWithLibraryMpi = true;
    bool updatesOnGpuByDefault = true;
    bool hasGraphs = true;
    bool hasPinInherit = false;
};

/// Oldest first.
std::span<const GromacsRelease> gromacsReleases();

/// The releases that a command line must suit: that of `version`, or the nearest in the table. Without a
/// version, all from 2022 on.
std::span<const GromacsRelease> releasesToSuit(std::optional<GromacsVersion> version);

}  // namespace lockstep
