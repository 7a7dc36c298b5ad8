// Self-contained pages. Everything here takes text and returns markup, except what is called markup.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/report/verdict.hpp"

namespace lockstep {

using Words = std::vector<std::string>;

/// Without the control characters through which a name could act on a terminal.
std::string printable(std::string text);
/// `text` as it must be written in HTML or SVG to stay text.
std::string escaped(const std::string& text);

std::string element(const char* tag, const std::string& text);
std::string bulletList(const Words& items);
/// The cells from `firstNumber` up to `endOfNumbers` are set as numbers.
std::string tableRow(const Words& cells, const char* tag, const char* kind, std::size_t firstNumber,
                     std::size_t endOfNumbers);

/// One without markup is left out.
struct Section {
    std::string title, lead, markup;
    bool isHalf = false;
    std::optional<Verdict> verdict;

    [[nodiscard]] std::string html() const;
};

struct Page {
    std::string title, kicker, headline;
    std::optional<Verdict> verdict;
    std::string tag;  ///< Stands after the headline of a page that has no verdict.
    Words conclusions;
    std::vector<Words> facts;  ///< Each a label and a value.
    Words sectionMarkup;

    [[nodiscard]] std::string html() const;
};

}  // namespace lockstep
