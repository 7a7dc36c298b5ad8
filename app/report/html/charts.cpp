#include "app/report/html/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

namespace lockstep {
namespace {

/// Maps values to pixels.
class Ruler {
public:
    Ruler(Scale scale, const std::set<double>& values, double from, double to)
        : scale_(scale), from_(from), to_(to) {
        const double most = std::clamp(values.empty() ? 1 : *values.rbegin(), 1e-30, 1e30);
        const double least =
            values.upper_bound(0) == values.end() ? 1 : std::max(1e-30, *values.upper_bound(0));
        if (scale == Scale::Linear) {
            markEvenly(most > 1e-30 ? most : 1);
        } else if (scale == Scale::Doubling) {
            ticks_.assign(values.begin(), values.end());
            low_ = std::log10(least) - 0.08;
            high_ = std::log10(std::max(most, least)) + 0.08;
        } else {
            markDecades(least, std::max(most, least), values.contains(0));
        }
    }

    [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }

    [[nodiscard]] double at(double value) const {
        const double along = scale_ == Scale::Linear ? value : (value > 0 ? std::log10(value) : low_);
        return from_ + (to_ - from_) * (along - low_) / (high_ - low_);
    }

    [[nodiscard]] std::string label(double value) const {
        if (scale_ == Scale::MessageSize && value >= 1) {
            constexpr std::array kUnits{"B", "kB", "MB", "GB"};
            const int unit = std::min(3, static_cast<int>(std::log10(value) / 3 + 1e-9));
            return fmt::format("{:g} {}", value / std::pow(1000, unit), kUnits[unit]);
        }
        return value > 0 && value < 0.001 && scale_ != Scale::Linear
                   ? fmt::format("1e{:.0f}", std::log10(value))
                   : fmt::format("{:g}", value);
    }

private:
    void markEvenly(double most) {
        const double decade = std::pow(10, std::floor(std::log10(most / 5)));
        const double step = decade * (most > 25 * decade ? 10 : (most > 10 * decade ? 5 : 2));
        for (int index = 0; ticks_.empty() || ticks_.back() < most * 0.999; ++index) {
            ticks_.push_back(index * step);
        }
        high_ = ticks_.back();
    }

    void markDecades(double least, double most, bool hasZero) {
        const int first = static_cast<int>(std::floor(std::log10(least)));
        const int last = std::max(first + 1, static_cast<int>(std::ceil(std::log10(most))));
        const int step = 1 + (last - first) / 8;
        for (int decade = first; decade <= last; decade += step) {
            ticks_.push_back(std::pow(10, decade));
        }
        if (hasZero) {
            ticks_.push_back(0);
        }
        low_ = first - (hasZero ? (last - first) / 5.0 : 0);
        high_ = last;
    }

    Scale scale_;
    double from_, to_, low_ = 0, high_ = 1;
    std::vector<double> ticks_;
};

std::string text(double x, double y, const char* anchor, const std::string& words,
                 const char* kind = "tick") {
    return fmt::format(R"(<text class="{}" x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", kind, x, y,
                       anchor, escaped(words));
}

std::string line(double x1, double y1, double x2, double y2, const char* kind = "grid") {
    return fmt::format(R"(<line class="{}" x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>)", kind, x1, y1,
                       x2, y2);
}

std::string bar(std::size_t colour, double from, double to, double y, double height,
                const std::string& hint) {
    return fmt::format(
        R"(<rect class="c{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}" rx="1.5"><title>{}</title></rect>)",
        colour % 8, from, y, to - from, height, escaped(hint));
}

std::string framed(const Words& names, double width, double height, const std::string& title,
                   const std::string& body) {
    std::string legend;
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (!names[index].empty()) {
            legend += fmt::format(R"(<span><i class="c{}"></i>{}</span>)", index % 8, escaped(names[index]));
        }
    }
    return fmt::format(
        "<div class=\"legend\">{}</div>\n<svg viewBox=\"0 0 {} {}\" role=\"img\" "
        "aria-label=\"{}\">{}</svg>\n",
        legend, width, height, escaped(title), body);
}

std::string xAxis(const Ruler& ruler, const std::string& title, double centre, double bottom) {
    std::string svg = text(centre, bottom + 36, "middle", title);
    for (const double tick : ruler.ticks()) {
        svg += line(ruler.at(tick), 4, ruler.at(tick), bottom) +
               text(ruler.at(tick), bottom + 17, "middle", ruler.label(tick));
    }
    return svg;
}

std::string rowChart(const Words& names, const std::vector<BarRow>& rows, const std::string& title,
                     bool stacks) {
    constexpr double kWidth = 1040, kRight = 960, kBar = 13, kGap = 11, kLetter = 6.3;
    double left = 0;
    std::set<double> ends;
    for (const BarRow& row : rows) {
        left = std::max(left, 16 + kLetter * static_cast<double>(row.label.size()));
        ends.insert({row.mark, stacks ? std::reduce(row.values.begin(), row.values.end())
                                      : std::ranges::max(row.values)});
    }
    const Ruler ruler(Scale::Linear, ends, left, kRight);
    std::string svg;
    double y = 8;
    for (const BarRow& row : rows) {
        const double height = (kBar + 1) * static_cast<double>(stacks ? 1 : row.values.size());
        svg += text(left - 12, y + height / 2 + 4, "end", row.label, "name");
        double start = 0;
        for (std::size_t index = 0; index < row.values.size(); ++index) {
            const double top = y + (stacks ? 0 : (kBar + 1) * static_cast<double>(index));
            const double end = start + row.values[index];
            if (end > start) {
                svg += bar(index, ruler.at(start), ruler.at(end), top, kBar,
                           fmt::format("{}: {:.4g}", names[index], end - start));
            }
            svg += stacks ? "" : text(ruler.at(end) + 6, top + 11, "start", row.captions[index]);
            start = stacks ? end : 0;
        }
        if (stacks) {
            svg += line(ruler.at(row.mark), y - 3, ruler.at(row.mark), y + kBar + 3, "mark") +
                   text(ruler.at(std::max(start, row.mark)) + 6, y + 11, "start", row.captions.front());
        }
        y += height + kGap;
    }
    return framed(names, kWidth, y + 42, title, xAxis(ruler, title, (left + kRight) / 2, y) + svg);
}

}  // namespace

std::string lineChart(const std::vector<Series>& series, const Axis& x, const Axis& y) {
    constexpr double kWidth = 500, kLeft = 62, kRight = 478, kTop = 12, kBottom = 240;
    std::set<double> xs, ys;
    Words names;
    for (const Series& one : series) {
        names.push_back(one.points.empty() ? "" : one.name);
        for (const Point& point : one.points) {
            xs.insert(point.x);
            ys.insert(point.y);
        }
    }
    const Ruler across(x.scale, xs, kLeft, kRight);
    const Ruler up(y.scale, ys, kBottom, kTop);
    std::string svg = xAxis(across, x.title, (kLeft + kRight) / 2, kBottom) +
                      fmt::format(R"svg(<g transform="rotate(-90)">{}</g>)svg",
                                  text(-(kTop + kBottom) / 2, 12, "middle", y.title));
    for (const double tick : up.ticks()) {
        svg += line(kLeft, up.at(tick), kRight, up.at(tick)) +
               text(kLeft - 8, up.at(tick) + 4, "end", up.label(tick));
    }
    for (std::size_t index = 0; index < series.size(); ++index) {
        std::string corners, dots;
        for (const Point& point : series[index].points) {
            corners += fmt::format("{:.1f},{:.1f} ", across.at(point.x), up.at(point.y));
            dots +=
                fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>{:g}, {:.4g}</title></circle>)",
                            across.at(point.x), up.at(point.y), point.x, point.y);
        }
        svg += fmt::format(R"(<g class="c{}"><polyline points="{}"/>{}</g>)", index % 8, corners, dots);
    }
    return framed(names, kWidth, kBottom + 42, y.title + " against " + x.title, svg);
}

std::string barChart(const Words& names, const std::vector<BarRow>& rows, const std::string& title) {
    return rowChart(names, rows, title, false);
}

std::string stackChart(const Words& names, const std::vector<BarRow>& rows, const std::string& title) {
    return rowChart(names, rows, title, true);
}

}  // namespace lockstep
