// The variants of the pair kernel. Each is compiled for what it may leave out.
#pragma once

#include "kernels/nonbonded/ewald_fit.hpp"
#include "kernels/pairlist/exclusions.hpp"

namespace lockstep {

/// In rising generality.
enum class LennardJonesForm {
    Plain,          ///< No switch, and only the anchor of a solvent group has a term.
    ForceSwitched,  ///< CHARMM's: a force switch, and a term on every atom of the solvent.
    Any             ///< Also a potential switch, and a cut-off of its own.
};

struct PairForm {
    int ewaldDegree = 0;  ///< 0 without charges.
    LennardJonesForm lennardJones = LennardJonesForm::Plain;
    bool hasFarShell = false;  ///< Whether Coulomb terms may end before the cut-off.

    [[nodiscard]] constexpr bool covers(PairForm other) const {
        return ewaldDegree >= other.ewaldDegree && lennardJones >= other.lennardJones &&
               (hasFarShell || !other.hasFarShell);
    }
};

constexpr PairForm kGeneralForm{kLongDegree, LennardJonesForm::Any, true};

/// Calls `body.operator()<Form>()` with the first of the forms that covers `needed`, or else with the most
/// general.
template <PairForm... Forms, class Body>
void withFirstCovering([[maybe_unused]] PairForm needed, const Body& body) {
    if (!((Forms.covers(needed) && (body.template operator()<Forms>(), true)) || ...)) {
        body.template operator()<kGeneralForm>();
    }
}

/// Calls `body.operator()<Form>()` with the fastest variant that covers `needed`. Only common cases have one
/// of their own.
template <int GroupSize, class Body>
void withPairForm(PairForm needed, const Body& body) {
    constexpr PairForm kUncharged{0};
    constexpr PairForm kCompact{kCompactDegree};
    constexpr PairForm kCompactSwitched{kCompactDegree, LennardJonesForm::ForceSwitched};
    constexpr PairForm kShells{kCompactDegree, LennardJonesForm::ForceSwitched, true};
    constexpr PairForm kEwald{kShortDegree};
    constexpr PairForm kSwitched{kShortDegree, LennardJonesForm::ForceSwitched};
    if constexpr (GroupSize == 1) {
        withFirstCovering<kUncharged, kCompact, kEwald>(needed, body);
    } else if constexpr (GroupSize == 3) {
        withFirstCovering<kUncharged, kCompact, kCompactSwitched, kShells, kEwald, kSwitched>(needed, body);
    } else {
        withFirstCovering<kCompact, kEwald>(needed, body);
    }
}

// What is known of a group's member when a kernel is compiled.
template <int GroupSize, PairForm Form>
LOCKSTEP_HD constexpr bool mayHaveLennardJones(bool solvent, int member) {
    const bool anchorAlone = Form.lennardJones == LennardJonesForm::Plain || GroupSize > kWaterSite;
    return member < (solvent && anchorAlone ? 1 : soluteMembers(GroupSize));
}

template <int GroupSize, PairForm Form>
LOCKSTEP_HD constexpr bool mayHaveCharge(bool solvent, int member) {
    return Form.ewaldDegree > 0 && (GroupSize <= kWaterSite || member != (solvent ? 0 : kWaterSite));
}

}  // namespace lockstep
