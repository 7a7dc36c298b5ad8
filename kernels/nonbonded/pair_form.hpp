// The variants of the pair kernel. Each is compiled for what it may leave out.
#pragma once

#include "kernels/nonbonded/ewald_fit.hpp"
#include "kernels/pairlist/rows.hpp"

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

    [[nodiscard]] constexpr bool covers(PairForm other) const {
        return ewaldDegree >= other.ewaldDegree && lennardJones >= other.lennardJones;
    }
};

/// Calls `body.operator()<Form>()` with the first of the forms that covers `needed`, or else with the most
/// general.
template <PairForm... Forms, class Body>
void withFirstCovering([[maybe_unused]] PairForm needed, const Body& body) {
    if (!((Forms.covers(needed) && (body.template operator()<Forms>(), true)) || ...)) {
        body.template operator()<PairForm{kLongDegree, LennardJonesForm::Any}>();
    }
}

/// Calls `body.operator()<Frame, Form>()` with the fastest variant that covers `needed`. Only common cases
/// have one of their own.
template <class Body>
void withPairForm(int groupSize, PbcMode pbcMode, PairForm needed, const Body& body) {
    withRowFrame(groupSize, pbcMode, [&]<class Frame>() {
        constexpr PairForm kUncharged{0};
        constexpr PairForm kCompact{kCompactDegree};
        constexpr PairForm kCompactSwitched{kCompactDegree, LennardJonesForm::ForceSwitched};
        constexpr PairForm kEwald{kShortDegree};
        constexpr PairForm kSwitched{kShortDegree, LennardJonesForm::ForceSwitched};
        const auto withForm = [&]<PairForm Form>() { body.template operator()<Frame, Form>(); };
        if constexpr (Frame::kPbcMode == PbcMode::PerPair) {
            withFirstCovering<>(needed, withForm);
        } else if constexpr (Frame::kSize == 1) {
            withFirstCovering<kUncharged, kEwald>(needed, withForm);
        } else if constexpr (Frame::kSize == 3) {
            withFirstCovering<kUncharged, kCompact, kCompactSwitched, kEwald, kSwitched>(needed, withForm);
        } else {
            withFirstCovering<kCompact, kEwald>(needed, withForm);
        }
    });
}

}  // namespace lockstep
