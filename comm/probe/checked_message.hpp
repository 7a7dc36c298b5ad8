#pragma once

#include <cstdint>
#include <vector>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// A test payload of pseudo-random bytes that depend only on `sender` and `serial`. The receiver makes the
/// same one to verify what arrived, so data that is stale, shifted or from another rank shows.
class CheckedMessage {
public:
    CheckedMessage(int sender, std::uint64_t serial, std::size_t size);

    [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }

    /// Whether `received`, in host memory, is exactly this message.
    [[nodiscard]] bool matches(ConstBytes received) const;
    /// Whether `received` equals the part of this message that starts at `offset`.
    [[nodiscard]] bool matchesAt(std::size_t offset, ConstBytes received) const;

private:
    std::vector<std::byte> bytes_;
};

}  // namespace lockstep
