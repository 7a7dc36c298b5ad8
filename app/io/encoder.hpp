#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "kernels/core/box.hpp"

namespace lockstep {

/// Appends values to `bytes` as XDR has them: big-endian, and padded to four bytes.
struct Encoder {
    std::string bytes;

    void int32(std::uint32_t value) {
        for (int shift = 24; shift >= 0; shift -= 8) {
            bytes.push_back(static_cast<char>(value >> shift));
        }
    }

    void int64(std::uint64_t value) {
        int32(value >> 32U);
        int32(static_cast<std::uint32_t>(value));
    }

    void float32(double value) { int32(std::bit_cast<std::uint32_t>(static_cast<float>(value))); }
    void float64(double value) { int64(std::bit_cast<std::uint64_t>(value)); }

    /// Appends a vector in single precision.
    template <class T>
    void vector(Vec3<T> value) {
        float32(value.x);
        float32(value.y);
        float32(value.z);
    }

    /// Appends the box vectors in single precision.
    void box(const Box& value) {
        for (const Double3& row : value.rows()) {
            vector(row);
        }
    }

    /// Appends the length, then the bytes.
    void string(std::string_view value) {
        int32(value.size());
        bytes += value;
        bytes.append(-value.size() % 4, '\0');
    }
};

}  // namespace lockstep
