#pragma once

#include <optional>
#include <string_view>

#include "kernels/model/grouping.hpp"

namespace lockstep {

enum class PbcMode;

/// A search fills the outer list. Pruning makes from it the inner list, which the pair kernel reads.
struct ListPlan {
    int searchInterval = 1;
    int pruneInterval = 1;  ///< Counted from each search.
    double outerRadius = 0;
    double innerRadius = 0;
    /// With a shorter Coulomb cut-off: entries of the inner list beyond this are *far*, and need no Coulomb
    /// term. Otherwise 0.
    double nearRadius = 0;

    /// If not, the two lists are one.
    [[nodiscard]] bool prunes() const { return pruneInterval < searchInterval; }

    /// The pair kernel's work, in near entries, if a list of some radius has `entries(radius)`.
    [[nodiscard]] double pairWork(const auto& entries) const {
        constexpr double kFarWeight = 0.3;
        const double near = entries(nearRadius > 0 ? nearRadius : innerRadius);
        return near + kFarWeight * (entries(innerRadius) - near);
    }
};

/// The fastest way that is right for lists searched in `box`, which a barostat `mayShear` while they last.
PbcMode pbcModeFor(const ListPlan& plan, const Box& box, const Grouping& grouping, bool mayShear = false);

/// Throws `ExitCode::BadInput` if a pair list cannot index `copies` times the groups of `grouping`. The
/// message names `origin` as what asked for so many atoms.
void requireIndexable(const Grouping& grouping, double copies, std::string_view origin);

/// The cheapest plan, by a model, that meets the input's tolerances. It depends on the input and on
/// `searchInterval` (-nstlist) alone: never on timing, placement or ranks.
ListPlan planLists(const System& system, const Grouping& grouping, std::optional<int> searchInterval);

/// Whether `plan`, which may be an earlier release's, is about as wide as one with its intervals must be.
bool isWideEnough(const ListPlan& plan, const System& system, const Grouping& grouping);

}  // namespace lockstep
