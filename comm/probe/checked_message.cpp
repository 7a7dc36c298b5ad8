#include "comm/probe/checked_message.hpp"

#include <cstring>

namespace lockstep {

CheckedMessage::CheckedMessage(int sender, std::uint64_t serial, std::size_t size)
    : bytes_(size + sizeof serial) {
    std::uint64_t state = (serial << 20U) + sender;
    for (std::size_t offset = 0; offset < size; offset += sizeof state) {
        state =
            state * 6364136223846793005U + 1442695040888963407U;  // Knuth's linear congruential generator.
        const std::uint64_t word = state ^ (state >> 32U);
        std::memcpy(&bytes_[offset], &word, sizeof word);
    }
    bytes_.resize(size);
}

bool CheckedMessage::matches(ConstBytes received) const {
    return received.size() == bytes_.size() && matchesAt(0, received);
}

bool CheckedMessage::matchesAt(std::size_t offset, ConstBytes received) const {
    return offset + received.size() <= bytes_.size() &&
           (received.empty() || std::memcmp(&bytes_[offset], received.data(), received.size()) == 0);
}

}  // namespace lockstep
