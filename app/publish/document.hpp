// A page as plain data, and its spelling in HTML and in Markdown.
#pragma once

#include <variant>

#include "app/report/html/markup.hpp"
#include "app/report/table.hpp"

namespace lockstep::publish {

struct Paragraph {
    std::string text;
};

struct Bullets {
    Words items;
};

struct Grid {
    Table rows;                                     ///< The first is the heading.
    std::size_t firstNumber = 0, endOfNumbers = 0;  ///< The columns that are set as numbers.
    std::size_t stressedRow = 0;                    ///< 0 for none.
};

struct Script {
    std::string title, text;
    bool isFolded = false;  ///< In HTML, it opens on a click.
};

using Block = std::variant<Paragraph, Bullets, Grid, Script>;

struct Chapter {
    std::string title;
    std::vector<Block> blocks;
};

struct Document {
    std::string title, headline;
    std::optional<Verdict> verdict;
    Table facts;  ///< Each a label and a value.
    std::vector<Chapter> chapters;
};

/// One file that needs no script and no other file.
std::string toHtml(const Document& document);
/// With tables as GitHub, GitLab and MkDocs read them.
std::string toMarkdown(const Document& document);

}  // namespace lockstep::publish
