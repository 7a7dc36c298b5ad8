#include "app/cli/suggestion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace lockstep {
namespace {

/// The fewest letters to add, drop, change or swap with a neighbour to make `a` into `b`.
std::size_t typosBetween(std::string_view a, std::string_view b) {
    std::vector typos(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                typos[i][j] = i + j;
                continue;
            }
            typos[i][j] = std::min({typos[i - 1][j] + 1, typos[i][j - 1] + 1,
                                    typos[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                typos[i][j] = std::min(typos[i][j], typos[i - 2][j - 2] + 1);
            }
        }
    }
    return typos[a.size()][b.size()];
}

}  // namespace

std::string suggestNearest(std::string_view typed, const std::vector<std::string>& known) {
    constexpr std::size_t kMostShown = 3;
    std::string word(typed.substr(0, 100));
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
    std::size_t fewest = word.size() / 3;  // With more typos than this, it is another word.
    std::vector<std::string> nearest;
    for (const std::string& name : known) {
        const std::size_t typos = typosBetween(word, name);
        if (typos < fewest) {
            nearest.clear();
            fewest = typos;
        }
        if (typos == fewest && nearest.size() < kMostShown && std::ranges::count(nearest, name) == 0) {
            nearest.push_back(name);
        }
    }
    return nearest.empty() ? "" : fmt::format("did you mean {}? ", fmt::join(nearest, " or "));
}

}  // namespace lockstep
