// Lockstep works in nm, ps, u, e, kJ/mol, K and bar. Constants are CODATA 2018.
#pragma once

#include <numbers>

namespace lockstep {

constexpr double kPi = std::numbers::pi;
constexpr double kRadiansPerDegree = kPi / 180;
constexpr double kCoulombConstant = 138.935457644;     ///< kJ nm / (mol e^2)
constexpr double kBoltzmann = 0.00831446261815;        ///< kJ / (mol K)
constexpr double kBarPerPressureUnit = 16.6053906660;  ///< bar per kJ / (mol nm^3)

constexpr double kDensityUnit = 1.66053906660;            ///< kg / m^3 per u / nm^3
constexpr double kEnergyPerElectronVolt = 96.4853321233;  ///< kJ/mol

}  // namespace lockstep
