#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

#include "kernels/device/jagged.hpp"

namespace lockstep {

template <class T>
struct KeyedView {
    JaggedView<T> lists;
    int keys = 0;

    LOCKSTEP_HD std::span<const T> operator[](int key) const {
        return key < keys ? lists[key] : std::span<const T>{};
    }
};

/// Items of the whole system by a global slot or group, so that a rank finds its own without visiting the
/// rest.
template <class T>
class KeyedTable {
public:
    KeyedTable(const Stream& stream, std::vector<T> items, const auto& keyOf) {
        std::ranges::stable_sort(items, {}, keyOf);
        std::vector<int> starts(items.empty() ? 1 : std::invoke(keyOf, items.back()) + 2);
        for (const T& item : items) {
            ++starts[std::invoke(keyOf, item) + 1];
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        starts_ = Buffer(stream, starts);
        items_ = Buffer(stream, items);
    }

    [[nodiscard]] bool empty() const { return items_.size() == 0; }
    [[nodiscard]] KeyedView<T> view() const {
        return {{starts_.data(), items_.data()}, static_cast<int>(starts_.size()) - 1};
    }

private:
    Buffer<int> starts_;
    Buffer<T> items_;
};

}  // namespace lockstep
