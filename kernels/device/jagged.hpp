#pragma once

#include <span>
#include <vector>

#include "kernels/core/host_device.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

template <class T>
struct JaggedView {
    const int* starts = nullptr;
    const T* items = nullptr;

    LOCKSTEP_HD std::span<const T> operator[](int list) const {
        return {items + starts[list], items + starts[list + 1]};
    }
};

/// Lists of differing length, end to end, on the side of a stream.
template <class T>
class Jagged {
public:
    Jagged(const Stream& stream, const std::vector<std::vector<T>>& lists) {
        std::vector<int> starts{0};
        std::vector<T> items;
        for (const std::vector<T>& list : lists) {
            items.insert(items.end(), list.begin(), list.end());
            starts.push_back(static_cast<int>(items.size()));
        }
        starts_ = Buffer(stream, starts);
        items_ = Buffer(stream, items);
    }

    [[nodiscard]] JaggedView<T> view() const { return {starts_.data(), items_.data()}; }

private:
    Buffer<int> starts_;
    Buffer<T> items_;
};

}  // namespace lockstep
