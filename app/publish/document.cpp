#include "app/publish/document.hpp"

#include <fmt/format.h>

namespace lockstep::publish {
namespace {

std::string htmlOf(const Paragraph& paragraph) {
    return element("p", paragraph.text);
}

std::string htmlOf(const Bullets& bullets) {
    return bulletList(bullets.items);
}

std::string htmlOf(const Grid& grid) {
    std::string markup;
    for (std::size_t row = 0; row < grid.rows.size(); ++row) {
        markup +=
            tableRow(grid.rows[row], row == 0 ? "th" : "td",
                     row > 0 && row == grid.stressedRow ? "advice" : "", grid.firstNumber, grid.endOfNumbers);
    }
    return "<table>" + markup + "</table>\n";
}

std::string htmlOf(const Script& script) {
    return fmt::format("<details{}>{}<pre class=\"script\">{}</pre></details>\n",
                       script.isFolded ? "" : " open", element("summary", script.title),
                       escaped(script.text));
}

/// `text` as it must be written in Markdown to stay text on one line.
std::string markdownText(const std::string& text) {
    std::string markdown;
    for (const char letter : printable(text)) {
        markdown += std::string_view("\\`*_[]<>|&").find(letter) == std::string_view::npos ? "" : "\\";
        markdown += letter == '\n' ? ' ' : letter;
    }
    return markdown;
}

std::string markdownOf(const Paragraph& paragraph) {
    return markdownText(paragraph.text) + "\n";
}

std::string markdownOf(const Bullets& bullets) {
    std::string markdown;
    for (const std::string& item : bullets.items) {
        markdown += fmt::format("- {}\n", markdownText(item));
    }
    return markdown;
}

std::string markdownOf(const Grid& grid) {
    std::string markdown;
    for (std::size_t row = 0; row < grid.rows.size(); ++row) {
        std::string rule;
        for (std::size_t column = 0; column < grid.rows[row].size(); ++column) {
            const std::string& cell = grid.rows[row][column];
            const bool isStressed = row > 0 && row == grid.stressedRow && !cell.empty();
            markdown += fmt::format("| {0}{1}{0} ", isStressed ? "**" : "", markdownText(cell));
            rule += column >= grid.firstNumber && column < grid.endOfNumbers ? "|--:" : "|---";
        }
        markdown += row == 0 ? "|\n" + rule + "|\n" : "|\n";
    }
    return markdown;
}

std::string markdownOf(const Script& script) {
    std::string fence = "```";
    while (script.text.find(fence) != std::string::npos) {
        fence += '`';
    }
    return fmt::format("{0}:\n\n{1}bash\n{2}{1}\n", markdownText(script.title), fence,
                       printable(script.text));
}

}  // namespace

std::string toHtml(const Document& document) {
    Page page{.title = document.title,
              .kicker = document.title,
              .headline = document.headline,
              .verdict = document.verdict,
              .facts = document.facts};
    for (const Chapter& chapter : document.chapters) {
        Section section{chapter.title};
        for (const Block& block : chapter.blocks) {
            section.markup += std::visit([](const auto& part) { return htmlOf(part); }, block);
        }
        page.sectionMarkup.push_back(section.html());
    }
    return page.html();
}

std::string toMarkdown(const Document& document) {
    Bullets facts;
    for (const Words& fact : document.facts) {
        facts.items.push_back(fact[0] + ": " + fact[1]);
    }
    std::string markdown = fmt::format("# {}\n\n**{}.**\n\n{}", markdownText(document.title),
                                       markdownText(document.headline), markdownOf(facts));
    for (const Chapter& chapter : document.chapters) {
        markdown += fmt::format("\n## {}\n", markdownText(chapter.title));
        for (const Block& block : chapter.blocks) {
            markdown += "\n" + std::visit([](const auto& part) { return markdownOf(part); }, block);
        }
    }
    return markdown;
}

}  // namespace lockstep::publish
