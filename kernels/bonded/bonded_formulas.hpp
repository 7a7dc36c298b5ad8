// Each formula takes its atoms' positions relative to any common origin, and gives the energy and their
// forces.
#pragma once

#include <array>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/term_kinds.hpp"
#include "kernels/core/units.hpp"
#include "kernels/core/vec3.hpp"
#include "kernels/model/term_profiles.hpp"

namespace lockstep {

template <int Atoms>
using Points = std::array<Float3, Atoms>;

template <int Atoms>
struct TermResult {
    float energy = 0;
    Points<Atoms> forces{};
    Parameters byParameter{};  ///< The energy's derivative by each parameter, for dH/dlambda.
};

LOCKSTEP_HD TermResult<2> harmonicBond(const Points<2>& points, float restLength, float stiffness) {
    const Float3 bond = points[1] - points[0];
    const float distance = length(bond);
    const float stretch = distance - restLength;
    const Float3 pull = bond * (distance > 0 ? stiffness * stretch / distance : 0);
    return {stiffness * square(stretch) / 2, {pull, -pull}, {-stiffness * stretch, square(stretch) / 2}};
}

LOCKSTEP_HD TermResult<2> restraintPotential(const Points<2>& points, const Parameters& p) {
    const Float3 bond = points[1] - points[0];
    const float distance = length(bond);
    const Profile profile = restraintProfile(distance, p[0], p[1], p[2], p[3]);
    const Float3 pull = bond * (distance > 0 ? profile.slope / distance : 0);
    return {profile.energy, {pull, -pull}, profile.byParameter};
}

/// The angle at the middle one of three atoms, and its gradient.
class Bend {
public:
    LOCKSTEP_HD explicit Bend(const Points<3>& points)
        : left_(points[0] - points[1]),
          right_(points[2] - points[1]),
          normal_(cross(left_, right_)),
          area_(length(normal_)) {}

    [[nodiscard]] LOCKSTEP_HD float angle() const { return std::atan2(area_, dot(left_, right_)); }
    [[nodiscard]] LOCKSTEP_HD float cosine() const { return dot(left_, right_) / lengths(); }
    [[nodiscard]] LOCKSTEP_HD float sine() const { return area_ / lengths(); }

    /// The forces of a potential whose derivative by the angle is `slope`.
    [[nodiscard]] LOCKSTEP_HD Points<3> forces(float slope) const {
        // A straight angle has no plane to bend in.
        const float torque = area_ > 0 ? slope / area_ : 0;
        const Float3 onLeft = cross(normal_, left_) * (torque / squaredLength(left_));
        const Float3 onRight = cross(right_, normal_) * (torque / squaredLength(right_));
        return {onLeft, -(onLeft + onRight), onRight};
    }

private:
    [[nodiscard]] LOCKSTEP_HD float lengths() const {
        return std::sqrt(squaredLength(left_) * squaredLength(right_));
    }

    Float3 left_, right_, normal_;
    float area_;
};

LOCKSTEP_HD TermResult<3> harmonicAngle(const Points<3>& points, float restAngle, float stiffness) {
    const Bend bend(points);
    const float excess = bend.angle() - restAngle;
    return {stiffness * square(excess) / 2,
            bend.forces(stiffness * excess),
            {-stiffness * excess, square(excess) / 2}};
}

LOCKSTEP_HD TermResult<3> restrictedAngle(const Points<3>& points, float restAngle, float stiffness) {
    const Bend bend(points);
    const Profile profile = restrictedProfile(bend.cosine(), bend.sine(), restAngle, stiffness);
    return {profile.energy, bend.forces(profile.slope), profile.byParameter};
}

LOCKSTEP_HD TermResult<2> quarticBond(const Points<2>& points, float restSquared, float stiffness) {
    const Float3 bond = points[1] - points[0];
    const float excess = squaredLength(bond) - restSquared;
    const Float3 pull = bond * (stiffness * excess);
    return {stiffness * square(excess) / 4, {pull, -pull}, {-stiffness * excess / 2, square(excess) / 4}};
}

LOCKSTEP_HD TermResult<3> cosineAngle(const Points<3>& points, float restCosine, float stiffness) {
    const Float3 left = normalized(points[0] - points[1]);
    const Float3 right = normalized(points[2] - points[1]);
    const float cosine = dot(left, right);
    const float slope = stiffness * (cosine - restCosine);
    const Float3 onLeft = multiplyAdd(left, cosine, -right) * (slope / length(points[0] - points[1]));
    const Float3 onRight = multiplyAdd(right, cosine, -left) * (slope / length(points[2] - points[1]));
    return {slope * (cosine - restCosine) / 2,
            {onLeft, -(onLeft + onRight), onRight},
            {-slope, square(cosine - restCosine) / 2}};
}

LOCKSTEP_HD TermResult<3> ureyBradley(const Points<3>& points, float restAngle, float angleStiffness,
                                      float restLength, float bondStiffness) {
    const TermResult<3> angle = harmonicAngle(points, restAngle, angleStiffness);
    const TermResult<2> ends = harmonicBond({points[0], points[2]}, restLength, bondStiffness);
    return {angle.energy + ends.energy,
            {angle.forces[0] + ends.forces[0], angle.forces[1], angle.forces[2] + ends.forces[1]},
            {angle.byParameter[0], angle.byParameter[1], ends.byParameter[0], ends.byParameter[1]}};
}

/// The angle between the planes of the first and the last three of four atoms, and its gradient.
class Dihedral {
public:
    LOCKSTEP_HD explicit Dihedral(const Points<4>& points)
        : first_(points[1] - points[0]),
          axis_(points[2] - points[1]),
          last_(points[3] - points[2]),
          nearNormal_(cross(first_, axis_)),
          farNormal_(cross(axis_, last_)) {}

    /// The angle, which is zero for cis.
    [[nodiscard]] LOCKSTEP_HD float angle() const {
        return std::atan2(length(axis_) * dot(first_, farNormal_), dot(nearNormal_, farNormal_));
    }

    /// The angle less `reference`, the shorter way round.
    [[nodiscard]] LOCKSTEP_HD float twistFrom(float reference) const {
        constexpr auto kTurn = static_cast<float>(2 * kPi);
        const float unwrapped = angle() - reference;
        return std::fma(-kTurn, std::rint(unwrapped / kTurn), unwrapped);
    }

    /// The forces of a potential whose derivative by the angle is `slope`.
    [[nodiscard]] LOCKSTEP_HD Points<4> forces(float slope) const {
        const float nearArea = squaredLength(nearNormal_);
        const float farArea = squaredLength(farNormal_);
        if (nearArea == 0 || farArea == 0) {
            return {};
        }
        const float lever = slope * length(axis_);
        const Float3 onFirst = nearNormal_ * (lever / nearArea);
        const Float3 onLast = farNormal_ * (-lever / farArea);
        // What the middle atoms exchange so that there is no net torque.
        const Float3 balance =
            (onFirst * dot(first_, axis_) - onLast * dot(last_, axis_)) * (1 / squaredLength(axis_));
        return {onFirst, -onFirst - balance, balance - onLast, onLast};
    }

private:
    Float3 first_, axis_, last_, nearNormal_, farNormal_;
};

LOCKSTEP_HD TermResult<4> periodicDihedral(const Points<4>& points, float phase, float height,
                                           float multiplicity) {
    const Dihedral dihedral(points);
    const float argument = std::fma(multiplicity, dihedral.angle(), -phase);
    const float profile = 1 + std::cos(argument);
    const float sine = std::sin(argument);
    return {height * profile, dihedral.forces(-height * multiplicity * sine), {height * sine, profile}};
}

LOCKSTEP_HD TermResult<4> harmonicDihedral(const Points<4>& points, float restAngle, float stiffness) {
    const Dihedral dihedral(points);
    const float twist = dihedral.twistFrom(restAngle);
    return {stiffness * square(twist) / 2,
            dihedral.forces(stiffness * twist),
            {-stiffness * twist, square(twist) / 2}};
}

/// Harmonic beyond `slack` to either side of the rest angle.
LOCKSTEP_HD TermResult<4> dihedralRestraint(const Points<4>& points, float restAngle, float slack,
                                            float stiffness) {
    const Dihedral dihedral(points);
    const float twist = dihedral.twistFrom(restAngle);
    const float excess = std::fmax(std::fabs(twist) - slack, 0.0F);
    const float slope = stiffness * std::copysign(excess, twist);
    return {stiffness * square(excess) / 2,
            dihedral.forces(slope),
            {-slope, -stiffness * excess, square(excess) / 2}};
}

/// A polynomial in the cosine of the angle from trans.
LOCKSTEP_HD TermResult<4> ryckaertBellemans(const Points<4>& points, const Parameters& coefficients) {
    const Dihedral dihedral(points);
    const float angle = dihedral.angle();
    const float cosine = -std::cos(angle);
    float energy = 0;
    float slope = 0;
    LOCKSTEP_UNROLL
    for (int power = 5; power >= 0; --power) {
        slope = std::fma(slope, cosine, energy);
        energy = std::fma(energy, cosine, coefficients[power]);
    }
    Parameters powers{1};
    LOCKSTEP_UNROLL
    for (int power = 1; power <= 5; ++power) {
        powers[power] = powers[power - 1] * cosine;
    }
    return {energy, dihedral.forces(slope * std::sin(angle)), powers};
}

LOCKSTEP_HD TermResult<4> restrictedDihedral(const Points<4>& points, float restAngle, float stiffness) {
    const Dihedral dihedral(points);
    const float angle = dihedral.angle();
    const Profile profile = restrictedProfile(std::cos(angle), std::sin(angle), restAngle, stiffness);
    return {profile.energy, dihedral.forces(profile.slope), profile.byParameter};
}

/// A polynomial in the dihedral's cosine, times the cubed sines of its two bond angles. So it fades where
/// three atoms line up and the dihedral has no meaning.
LOCKSTEP_HD TermResult<4> bendingTorsion(const Points<4>& points, const Parameters& p) {
    const Bend nearBend({points[0], points[1], points[2]});
    const Bend farBend({points[1], points[2], points[3]});
    const Dihedral dihedral(points);
    const float angle = dihedral.angle();
    const float cosine = std::cos(angle);
    float polynomial = 0;
    float byCosine = 0;
    LOCKSTEP_UNROLL
    for (int power = 4; power >= 0; --power) {
        byCosine = std::fma(byCosine, cosine, polynomial);
        polynomial = std::fma(polynomial, cosine, p[1 + power]);
    }
    const float sines = nearBend.sine() * farBend.sine();
    const float fade = square(sines) * sines;
    const float bySines = 3 * p[0] * square(sines) * polynomial;
    const Points<3> ofNear = nearBend.forces(bySines * nearBend.cosine() * farBend.sine());
    const Points<3> ofFar = farBend.forces(bySines * nearBend.sine() * farBend.cosine());
    const Points<4> ofTwist = dihedral.forces(-p[0] * fade * byCosine * std::sin(angle));

    Parameters byParameter{fade * polynomial, p[0] * fade};
    LOCKSTEP_UNROLL
    for (int index = 2; index < kMostTermParameters; ++index) {
        byParameter[index] = byParameter[index - 1] * cosine;
    }
    return {p[0] * fade * polynomial,
            {ofTwist[0] + ofNear[0], ofTwist[1] + ofNear[1] + ofFar[0], ofTwist[2] + ofNear[2] + ofFar[1],
             ofTwist[3] + ofFar[2]},
            byParameter};
}

struct PlainPair {
    float lennardJones, coulomb;
    float strength;  ///< The force over the distance, positive when it repels.
};

/// Without a cut-off. `chargeProduct` includes Coulomb's constant.
LOCKSTEP_HD PlainPair plainPair(float distanceSquared, float c6, float c12, float chargeProduct) {
    const float inverse2 = 1 / distanceSquared;
    const float inverse6 = square(inverse2) * inverse2;
    const float coulomb = chargeProduct * std::sqrt(inverse2);
    return {(c12 * inverse6 - c6) * inverse6, coulomb,
            ((12 * c12 * inverse6 - 6 * c6) * inverse6 + coulomb) * inverse2};
}

}  // namespace lockstep
