#include "app/report/html/markup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/report/html/style.hpp"

namespace lockstep {

namespace {

std::string badge(std::optional<Verdict> verdict, const std::string& otherwise = "") {
    const char* kind = verdict == Verdict::Pass ? " pass" : (verdict == Verdict::Fail ? " fail" : "");
    const std::string text = verdict ? nameOf(*verdict) : otherwise;
    return text.empty() ? "" : fmt::format(R"( <span class="badge{}">{}</span>)", kind, escaped(text));
}

}  // namespace

std::string printable(std::string text) {
    std::ranges::replace_if(
        text,
        [](unsigned char letter) {
            return (letter < ' ' && letter != '\n' && letter != '\t') || letter == 127;
        },
        '?');
    return text;
}

std::string escaped(const std::string& text) {
    std::string markup;
    for (const char letter : printable(text)) {
        const bool isSpecial = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
        markup += isSpecial ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
    }
    return markup;
}

std::string element(const char* tag, const std::string& text) {
    return fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
}

std::string bulletList(const Words& items) {
    std::string markup;
    for (const std::string& item : items) {
        markup += element("li", item);
    }
    return items.empty() ? "" : "<ul>" + markup + "</ul>\n";
}

std::string tableRow(const Words& cells, const char* tag, const char* kind, std::size_t firstNumber,
                     std::size_t endOfNumbers) {
    std::string markup;
    for (std::size_t column = 0; column < cells.size(); ++column) {
        const bool isNumber = column >= firstNumber && column < endOfNumbers;
        markup += fmt::format("<{0}{1}>{2}</{0}>", tag, isNumber ? R"( class="number")" : "",
                              escaped(cells[column]));
    }
    return fmt::format("<tr class=\"{}\">{}</tr>\n", kind, markup);
}

std::string Section::html() const {
    return markup.empty()
               ? ""
               : fmt::format("<section{}><h2>{}{}</h2>{}\n{}</section>\n", isHalf ? R"( class="half")" : "",
                             escaped(title), badge(verdict), lead.empty() ? "" : element("p", lead), markup);
}

std::string Page::html() const {
    std::string labelled;
    for (const Words& fact : facts) {
        labelled += fmt::format("<div>{}{}</div>", element("dt", fact[0]), element("dd", fact[1]));
    }
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
<header><div><small>{}</small><h1>{}{}</h1>
{}<dl>{}</dl></div></header>
<main>
{}</main>
</body>
</html>
)",
                       escaped(title), kPageStyle, escaped(kicker), escaped(headline), badge(verdict, tag),
                       bulletList(conclusions), labelled, fmt::join(sectionMarkup, ""));
}

}  // namespace lockstep
