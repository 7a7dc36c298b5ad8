// Where a virtual site lies, and how a force on it reaches the atoms that it is built on.
#pragma once

#include <algorithm>

#include "kernels/core/arithmetic.hpp"
#include "kernels/model/topology.hpp"

namespace lockstep {

/// A site's kind with its parameters, as `SiteKind` names them. `ij`, `ik` and `il` are the vectors from atom
/// i. A centre has no rule, since it needs only its weights.
struct SiteRule {
    SiteKind kind = SiteKind::InPlane;
    float a = 0, b = 0, c = 0;

    static SiteRule of(const VirtualSite& site) {
        const Float3 values = Double3{site.parameters[0], site.parameters[1], site.parameters[2]}.as<float>();
        return {site.kind, values.x, values.y, values.z};
    }

    [[nodiscard]] LOCKSTEP_HD bool hasFourParents() const {
        return kind == SiteKind::InSpaceAtDistance || kind == SiteKind::OnNormal;
    }

    /// From atom i to a site on two or three atoms.
    [[nodiscard]] LOCKSTEP_HD Float3 offset(Float3 ij, Float3 ik) const {
        switch (kind) {
            case SiteKind::OnLine:
                return ij * a;
            case SiteKind::OnLineAtDistance:
                return normalized(ij) * a;
            case SiteKind::InPlane:
                return ij * a + ik * b;
            case SiteKind::InPlaneAtDistance:
                return normalized(ij + (ik - ij) * a) * b;
            case SiteKind::InPlaneAtAngle:
                return normalized(ij) * a + normalized(normalPart(ik, ij)) * b;
            case SiteKind::OutOfPlane:
                return ij * a + ik * b + cross(ij, ik) * c;
            default:
                return {};
        }
    }

    /// The same for a site on up to four.
    [[nodiscard]] LOCKSTEP_HD Float3 offset(Float3 ij, Float3 ik, Float3 il) const {
        return hasFourParents() ? normalized(pointerOf(ij, ik, il)) * c : offset(ij, ik);
    }

    /// The forces on i, j and k that do the same work as `force` on the site.
    [[nodiscard]] LOCKSTEP_HD std::array<Float3, 3> spread(Float3 ij, Float3 ik, Float3 force) const {
        const auto balanced = [force](Float3 onJ, Float3 onK) {
            return std::array<Float3, 3>{force - onJ - onK, onJ, onK};
        };
        switch (kind) {
            case SiteKind::OnLine:
                return balanced(force * a, {});
            case SiteKind::OnLineAtDistance:
                return balanced(onPointer(ij, a, force), {});
            case SiteKind::InPlane:
                return balanced(force * a, force * b);
            case SiteKind::InPlaneAtDistance: {
                const Float3 onTip = onPointer(ij + (ik - ij) * a, b, force);
                return balanced(onTip * (1 - a), onTip * a);
            }
            case SiteKind::InPlaneAtAngle: {
                const Float3 normal = normalPart(ik, ij);
                const Float3 onTip = onPointer(normal, b, force);
                const Float3 onK = normalPart(onTip, ij);
                return balanced(
                    onPointer(ij, a, force) - onK * shareAlong(ik, ij) - normal * shareAlong(onTip, ij), onK);
            }
            case SiteKind::OutOfPlane:
                return balanced(force * a + cross(ik, force) * c, force * b + cross(force, ij) * c);
            default:
                return {};
        }
    }

    /// The same on i, j, k and l.
    [[nodiscard]] LOCKSTEP_HD std::array<Float3, 4> spread(Float3 ij, Float3 ik, Float3 il,
                                                           Float3 force) const {
        if (!hasFourParents()) {
            const std::array<Float3, 3> shares = spread(ij, ik, force);
            return {shares[0], shares[1], shares[2], Float3{}};
        }
        const Float3 onTip = onPointer(pointerOf(ij, ik, il), c, force);
        if (kind == SiteKind::InSpaceAtDistance) {
            return {force - onTip, onTip * (1 - a - b), onTip * a, onTip * b};
        }
        // On the two factors of the cross product.
        const Float3 onFirst = cross(il * b - ij, onTip);
        const Float3 onSecond = cross(onTip, ik * a - ij);
        return {force + onFirst * (1 - a) + onSecond * (1 - b), -(onFirst + onSecond), onFirst * a,
                onSecond * b};
    }

private:
    /// The direction from atom i to a site on four atoms.
    [[nodiscard]] LOCKSTEP_HD Float3 pointerOf(Float3 ij, Float3 ik, Float3 il) const {
        return kind == SiteKind::OnNormal ? cross(ik * a - ij, il * b - ij)
                                          : ij + (ik - ij) * a + (il - ij) * b;
    }
    LOCKSTEP_HD static float shareAlong(Float3 vector, Float3 axis) {
        return dot(vector, axis) / squaredLength(axis);
    }
    LOCKSTEP_HD static Float3 normalPart(Float3 vector, Float3 axis) {
        return vector - axis * shareAlong(vector, axis);
    }
    /// The force on the tip of `pointer` that is equivalent to `force` on the point `distance` nm along it.
    LOCKSTEP_HD static Float3 onPointer(Float3 pointer, float distance, Float3 force) {
        return normalPart(force, pointer) * (distance / length(pointer));
    }
};

/// The atoms i, j, k and l of a site with a rule. If it has fewer, the last stands in for the rest, and gets
/// no force for that.
inline std::array<int, 4> ruleParentsOf(const VirtualSite& site) {
    const auto parent = [&](std::size_t index) { return site.atoms[std::min(index, site.atoms.size() - 1)]; };
    return {parent(1), parent(2), parent(3), parent(4)};
}

/// What each of `site.parents()` gets of `force` on any site. `between(from, to)` is the vector between two
/// atoms.
template <class Between>
std::vector<Float3> sharesOfParents(const VirtualSite& site, const Between& between, Float3 force) {
    std::vector<Float3> shares(site.parents().size());
    if (site.kind == SiteKind::Centre) {
        std::ranges::transform(site.weights, shares.begin(),
                               [&](double weight) { return force * static_cast<float>(weight); });
    } else {
        const auto [i, j, k, l] = ruleParentsOf(site);
        const auto all = SiteRule::of(site).spread(between(i, j), between(i, k), between(i, l), force);
        std::copy_n(all.begin(), shares.size(), shares.begin());
    }
    return shares;
}

}  // namespace lockstep
