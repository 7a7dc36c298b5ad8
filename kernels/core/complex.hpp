#pragma once

#include <cmath>

#include "kernels/core/host_device.hpp"

namespace lockstep {

struct alignas(8) Complex {
    float real = 0, imaginary = 0;

    LOCKSTEP_HD Complex operator+(Complex b) const { return {real + b.real, imaginary + b.imaginary}; }
    LOCKSTEP_HD Complex operator-(Complex b) const { return {real - b.real, imaginary - b.imaginary}; }
    LOCKSTEP_HD Complex operator*(float factor) const { return {real * factor, imaginary * factor}; }
    LOCKSTEP_HD Complex operator*(Complex b) const {
        return {std::fma(real, b.real, -imaginary * b.imaginary),
                std::fma(real, b.imaginary, imaginary * b.real)};
    }
};

LOCKSTEP_HD Complex conjugate(Complex a) {
    return {a.real, -a.imaginary};
}

}  // namespace lockstep
