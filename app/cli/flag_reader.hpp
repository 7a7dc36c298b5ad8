#pragma once

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <filesystem>
#include <limits>
#include <optional>

#include "app/cli/parser.hpp"
#include "kernels/core/vec3.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

/// Throws `ExitCode::BadInput`.
[[noreturn]] void refuse(const std::string& message);

/// Nothing unless all of `text` is one number.
template <class T>
std::optional<T> parseNumber(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    T value{};
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
    return status == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::vector<std::string> splitAtCommas(const std::string& text);

/// Typed access to the given flags. A value of the wrong form is refused.
class FlagReader {
public:
    explicit FlagReader(const GivenFlags& given) : values_(given.values) {}

    [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
    [[nodiscard]] bool isOn(std::string_view name, bool otherwise = false) const;

    template <class T>
    [[nodiscard]] std::optional<T> number(std::string_view name, T least,
                                          T most = std::numeric_limits<T>::max() / 2) const {
        const std::optional<std::string> given = text(name);
        const std::optional<T> value = given ? parseNumber<T>(*given) : std::nullopt;
        if (given && !(value && *value >= least && *value <= most)) {
            refuse(fmt::format("-{} takes a {}number from {}{}, not '{}'", name,
                               std::is_integral_v<T> ? "whole " : "", least,
                               value > most ? fmt::format(" to {}", most) : " up", *given));
        }
        return value;
    }

    /// A count for which GROMACS takes 0 to mean "choose".
    [[nodiscard]] std::optional<int> countOrAuto(std::string_view name, int most) const;
    /// The one of `choices` that the value is the start of, as GROMACS allows. The first is the default.
    [[nodiscard]] std::string_view choice(std::string_view name,
                                          const std::array<std::string_view, 3>& choices) const;

    /// Nothing for auto.
    [[nodiscard]] std::optional<Side> side(std::string_view name) const;
    /// A time for which GROMACS takes any negative value to mean "never".
    [[nodiscard]] std::optional<double> timeOrNever(std::string_view name, double otherwise) const;
    /// A single value stands for all three. A word that is not a whole number gives -1.
    [[nodiscard]] Int3 threeCounts(std::string_view name, const char* otherwise) const;
    [[nodiscard]] std::vector<int> gpus(std::string_view name) const;
    /// As GROMACS has it: the flag's value, else -deffnm, else `stem`, with `extension` added if it is
    /// missing.
    [[nodiscard]] std::filesystem::path file(std::string_view name, const std::string& stem,
                                             const std::string& extension) const;
    /// The same, unless only the name as given exists, such as topol.tpr.gz. Its reader then says what it is.
    [[nodiscard]] std::filesystem::path inputFile(std::string_view name, const std::string& stem,
                                                  const std::string& extension) const;

private:
    std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace lockstep
