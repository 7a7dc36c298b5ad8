// Each formula takes its atoms' positions relative to any common origin, and gives the energy and their
// forces. Those of the common kinds take any `Real`: a float, or on the CPU a pack with a term in each lane.
#pragma once

#include <array>
#include <limits>

#include "kernels/bonded/trigonometry.hpp"
#include "kernels/core/term_kinds.hpp"
#include "kernels/core/units.hpp"
#include "kernels/core/vec3.hpp"
#include "kernels/model/term_profiles.hpp"

namespace lockstep {

template <int Atoms, class Real = float>
using Points = std::array<Vec3<Real>, Atoms>;

template <class Real>
using ParametersOf = std::array<Real, kMostTermParameters>;

template <int Atoms, class Real = float>
struct TermResult {
    Real energy = 0;
    Points<Atoms, Real> forces{};
    ParametersOf<Real> byParameter{};  ///< The energy's derivative by each parameter, for dH/dlambda.
};

template <class Real>
LOCKSTEP_HD TermResult<2, Real> harmonicBond(const Points<2, Real>& points, Real restLength, Real stiffness) {
    const Vec3<Real> bond = points[1] - points[0];
    const Real distance = length(bond);
    const Real stretch = distance - restLength;
    const Vec3<Real> pull = bond * select(distance > 0, stiffness * stretch / distance, 0);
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
template <class Real>
class Bend {
public:
    LOCKSTEP_HD explicit Bend(const Points<3, Real>& points)
        : left_(points[0] - points[1]),
          right_(points[2] - points[1]),
          normal_(cross(left_, right_)),
          area_(length(normal_)) {}

    [[nodiscard]] LOCKSTEP_HD Real angle() const { return arcTangent(area_, dot(left_, right_)); }
    [[nodiscard]] LOCKSTEP_HD Real cosine() const { return dot(left_, right_) / lengths(); }
    [[nodiscard]] LOCKSTEP_HD Real sine() const { return area_ / lengths(); }

    /// The forces of a potential whose derivative by the angle is `slope`.
    [[nodiscard]] LOCKSTEP_HD Points<3, Real> forces(Real slope) const {
        // A straight angle has no plane to bend in.
        const Real torque = select(area_ > 0, slope / area_, 0);
        const Vec3<Real> onLeft = cross(normal_, left_) * (torque / squaredLength(left_));
        const Vec3<Real> onRight = cross(right_, normal_) * (torque / squaredLength(right_));
        return {onLeft, -(onLeft + onRight), onRight};
    }

private:
    [[nodiscard]] LOCKSTEP_HD Real lengths() const {
        return sqrt(squaredLength(left_) * squaredLength(right_));
    }

    Vec3<Real> left_, right_, normal_;
    Real area_;
};

template <class Real>
LOCKSTEP_HD TermResult<3, Real> harmonicAngle(const Points<3, Real>& points, Real restAngle, Real stiffness) {
    const Bend<Real> bend(points);
    const Real excess = bend.angle() - restAngle;
    return {stiffness * square(excess) / 2,
            bend.forces(stiffness * excess),
            {-stiffness * excess, square(excess) / 2}};
}

LOCKSTEP_HD TermResult<3> restrictedAngle(const Points<3>& points, float restAngle, float stiffness) {
    const Bend<float> bend(points);
    const Profile profile = restrictedProfile(bend.cosine(), bend.sine(), restAngle, stiffness);
    return {profile.energy, bend.forces(profile.slope), profile.byParameter};
}

template <class Real>
LOCKSTEP_HD TermResult<2, Real> quarticBond(const Points<2, Real>& points, Real restSquared, Real stiffness) {
    const Vec3<Real> bond = points[1] - points[0];
    const Real excess = squaredLength(bond) - restSquared;
    const Vec3<Real> pull = bond * (stiffness * excess);
    return {stiffness * square(excess) / 4, {pull, -pull}, {-stiffness * excess / 2, square(excess) / 4}};
}

template <class Real>
LOCKSTEP_HD TermResult<3, Real> cosineAngle(const Points<3, Real>& points, Real restCosine, Real stiffness) {
    const Vec3<Real> left = normalized(points[0] - points[1]);
    const Vec3<Real> right = normalized(points[2] - points[1]);
    const Real cosine = dot(left, right);
    const Real slope = stiffness * (cosine - restCosine);
    const Vec3<Real> onLeft = multiplyAdd(left, cosine, -right) * (slope / length(points[0] - points[1]));
    const Vec3<Real> onRight = multiplyAdd(right, cosine, -left) * (slope / length(points[2] - points[1]));
    return {slope * (cosine - restCosine) / 2,
            {onLeft, -(onLeft + onRight), onRight},
            {-slope, square(cosine - restCosine) / 2}};
}

template <class Real>
LOCKSTEP_HD TermResult<3, Real> ureyBradley(const Points<3, Real>& points, Real restAngle,
                                            Real angleStiffness, Real restLength, Real bondStiffness) {
    const TermResult<3, Real> angle = harmonicAngle(points, restAngle, angleStiffness);
    const TermResult<2, Real> ends = harmonicBond({points[0], points[2]}, restLength, bondStiffness);
    return {angle.energy + ends.energy,
            {angle.forces[0] + ends.forces[0], angle.forces[1], angle.forces[2] + ends.forces[1]},
            {angle.byParameter[0], angle.byParameter[1], ends.byParameter[0], ends.byParameter[1]}};
}

/// The angle between the planes of the first and the last three of four atoms, and its gradient.
template <class Real>
class Dihedral {
public:
    LOCKSTEP_HD explicit Dihedral(const Points<4, Real>& points)
        : first_(points[1] - points[0]),
          axis_(points[2] - points[1]),
          last_(points[3] - points[2]),
          nearNormal_(cross(first_, axis_)),
          farNormal_(cross(axis_, last_)) {}

    /// The angle, which is zero for cis.
    [[nodiscard]] LOCKSTEP_HD Real angle() const {
        return arcTangent(length(axis_) * dot(first_, farNormal_), dot(nearNormal_, farNormal_));
    }

    /// The angle less `reference`, the shorter way round.
    [[nodiscard]] LOCKSTEP_HD Real twistFrom(Real reference) const {
        constexpr auto kTurn = static_cast<float>(2 * kPi);
        const Real unwrapped = angle() - reference;
        return fma(-kTurn, nearestWhole(unwrapped * (1 / kTurn)), unwrapped);
    }

    /// The forces of a potential whose derivative by the angle is `slope`.
    [[nodiscard]] LOCKSTEP_HD Points<4, Real> forces(Real slope) const {
        const Real nearArea = squaredLength(nearNormal_);
        const Real farArea = squaredLength(farNormal_);
        // Three atoms in a line span no plane.
        const auto isStraight = lesser(nearArea, farArea) < std::numeric_limits<float>::min();
        const Real lever = slope * length(axis_);
        const Vec3<Real> onFirst = nearNormal_ * select(isStraight, Real(0), lever / nearArea);
        const Vec3<Real> onLast = farNormal_ * select(isStraight, Real(0), -lever / farArea);
        // What the middle atoms exchange so that there is no net torque.
        const Vec3<Real> balance = (onFirst * dot(first_, axis_) - onLast * dot(last_, axis_)) *
                                   select(isStraight, Real(0), 1 / squaredLength(axis_));
        return {onFirst, -onFirst - balance, balance - onLast, onLast};
    }

private:
    Vec3<Real> first_, axis_, last_, nearNormal_, farNormal_;
};

template <class Real>
LOCKSTEP_HD TermResult<4, Real> periodicDihedral(const Points<4, Real>& points, Real phase, Real height,
                                                 Real multiplicity) {
    const Dihedral<Real> dihedral(points);
    const auto [cosine, sine] = cosineAndSine(fma(multiplicity, dihedral.angle(), -phase));
    const Real profile = 1 + cosine;
    return {height * profile, dihedral.forces(-height * multiplicity * sine), {height * sine, profile}};
}

template <class Real>
LOCKSTEP_HD TermResult<4, Real> harmonicDihedral(const Points<4, Real>& points, Real restAngle,
                                                 Real stiffness) {
    const Dihedral<Real> dihedral(points);
    const Real twist = dihedral.twistFrom(restAngle);
    return {stiffness * square(twist) / 2,
            dihedral.forces(stiffness * twist),
            {-stiffness * twist, square(twist) / 2}};
}

/// Harmonic beyond `slack` to either side of the rest angle.
LOCKSTEP_HD TermResult<4> dihedralRestraint(const Points<4>& points, float restAngle, float slack,
                                            float stiffness) {
    const Dihedral<float> dihedral(points);
    const float twist = dihedral.twistFrom(restAngle);
    const float excess = std::fmax(std::fabs(twist) - slack, 0.0F);
    const float slope = stiffness * std::copysign(excess, twist);
    return {stiffness * square(excess) / 2,
            dihedral.forces(slope),
            {-slope, -stiffness * excess, square(excess) / 2}};
}

/// A polynomial in the cosine of the angle from trans.
template <class Real>
LOCKSTEP_HD TermResult<4, Real> ryckaertBellemans(const Points<4, Real>& points,
                                                  const ParametersOf<Real>& coefficients) {
    const Dihedral<Real> dihedral(points);
    const CosineAndSine<Real> fromCis = cosineAndSine(dihedral.angle());
    const Real cosine = -fromCis.cosine;
    Real energy = 0;
    Real slope = 0;
    LOCKSTEP_UNROLL
    for (int power = 5; power >= 0; --power) {
        slope = fma(slope, cosine, energy);
        energy = fma(energy, cosine, coefficients[power]);
    }
    ParametersOf<Real> powers{1};
    LOCKSTEP_UNROLL
    for (int power = 1; power <= 5; ++power) {
        powers[power] = powers[power - 1] * cosine;
    }
    return {energy, dihedral.forces(slope * fromCis.sine), powers};
}

LOCKSTEP_HD TermResult<4> restrictedDihedral(const Points<4>& points, float restAngle, float stiffness) {
    const Dihedral<float> dihedral(points);
    const float angle = dihedral.angle();
    const Profile profile = restrictedProfile(std::cos(angle), std::sin(angle), restAngle, stiffness);
    return {profile.energy, dihedral.forces(profile.slope), profile.byParameter};
}

/// A polynomial in the dihedral's cosine, times the cubed sines of its two bond angles. So it fades where
/// three atoms line up and the dihedral has no meaning.
LOCKSTEP_HD TermResult<4> bendingTorsion(const Points<4>& points, const Parameters& p) {
    const Bend<float> nearBend({points[0], points[1], points[2]});
    const Bend<float> farBend({points[1], points[2], points[3]});
    const Dihedral<float> dihedral(points);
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

template <class Real>
struct PlainPair {
    Real lennardJones, coulomb;
    Real strength;  ///< The force over the distance, positive when it repels.
};

/// Without a cut-off. `chargeProduct` includes Coulomb's constant.
template <class Real>
LOCKSTEP_HD PlainPair<Real> plainPair(Real distanceSquared, Real c6, Real c12, Real chargeProduct) {
    const Real inverse2 = 1 / distanceSquared;
    const Real inverse6 = square(inverse2) * inverse2;
    const Real coulomb = chargeProduct * sqrt(inverse2);
    return {(c12 * inverse6 - c6) * inverse6, coulomb,
            ((12 * c12 * inverse6 - 6 * c6) * inverse6 + coulomb) * inverse2};
}

}  // namespace lockstep
