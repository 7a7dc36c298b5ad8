#include "app/cli/suggestion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace lockstep {
namespace {

/// The fewest letters to add, drop, change or swap with a neighbour to make `a` into `b`.
std::size_t typing errorsBetween(std::string_view a, std::string_view b) {
    std::vector typing errors(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                typing errors[i][j] = i + j;
                continue;
            }
            typing errors[i][j] = std::min({typing errors[i - 1][j] + 1, typing errors[i][j - 1] + 1,
                                            typing errors[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                typing errors[i][j] = std::min(typing errors[i][j], typing errors[i - 2][j - 2] + 1);
            }
        }
    }
    return typing errors[a.size()][b.size()];
}

}  // namespace

std::string suggestNearest(std::string_view typed, const std::vector<std::string>& known) {
    constexpr std::size_t kMostShown = 3;
    std::string word(typed.substr(0, 100));
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
    std::size_t fewest = word.size() / 3;  // With more typing errors than this, it is another word.
    std::vector<std::string> nearest;
    for (const std::string& name : known) {
        const std::size_t typing errors = typing errorsBetween(word, name);
        if (typing errors < fewest) {
            nearest.clear();
            fewest = typing errors;
        }
        if (typing errors == fewest && nearest.size() < kMostShown &&
            std::ranges::count(nearest, name) == 0) {
            nearest.push_back(name);
        }
    }
    return nearest.empty() ? "" : fmt::format("did you mean {}? ", fmt::join(nearest, " or "));
}

}  // namespace lockstep
