#pragma once

#include <stdexcept>
#include <type_traits>

namespace lockstep {

/// Turns a run-time `value` into a template argument: calls `body` with the `std::integral_constant` among
/// `Choices` that equals it.
template <auto... Choices, class Value, class Body>
void dispatch(Value value, const Body& body) {
    const bool found = ((value == Choices && (body(std::integral_constant<Value, Choices>{}), true)) || ...);
    if (!found) {
        throw std::logic_error("no kernel was compiled for this choice");
    }
}

}  // namespace lockstep
