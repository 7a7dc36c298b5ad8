// Where a virtual site lies, and how a force on it reaches the atoms i, j and k that it is built on.
#pragma once

#include "kernels/core/arithmetic.hpp"
#include "kernels/model/topology.hpp"

namespace lockstep {

/// A site's kind with its parameters, as `SiteKind` names them. `ij` and `ik` are the vectors from atom i.
struct SiteRule {
    SiteKind kind = SiteKind::InPlane;
    float a = 0, b = 0, c = 0;

    static SiteRule of(const VirtualSite& site) {
        const Float3 values = Double3{site.parameters[0], site.parameters[1], site.parameters[2]}.as<float>();
        return {site.kind, values.x, values.y, values.z};
    }

    /// From atom i to the site.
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
        }
        return {};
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
        }
        return {};
    }

private:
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

/// The atoms i, j and k that `site` is built on. A site on a line has no k, so j stands in and gets no force
/// as k.
inline std::array<int, 3> parentsOf(const VirtualSite& site) {
    const bool onLine = site.kind == SiteKind::OnLine || site.kind == SiteKind::OnLineAtDistance;
    return {site.atoms[1], site.atoms[2], site.atoms[onLine ? 2 : 3]};
}

}  // namespace lockstep
