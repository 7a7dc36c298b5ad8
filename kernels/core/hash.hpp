#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace lockstep {

/// 64-bit FNV-1a. It tells runs and files apart; it is no defence against forgery.
class Hash {
public:
    void addBytes(std::span<const std::byte> bytes) {
        for (const std::byte byte : bytes) {
            value_ = (value_ ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3;
        }
    }

    /// Adds the bytes of `object`, whose type must have no padding.
    template <class T>
        requires std::is_trivially_copyable_v<T>
    void add(const T& object) {
        addBytes(std::as_bytes(std::span(&object, 1)));
    }

    [[nodiscard]] std::uint64_t value() const { return value_; }

private:
    std::uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace lockstep
