// Charts as inline SVG with a legend. Colours are the page's classes c0, c1 and so on.
#pragma once

#include "app/report/html/markup.hpp"

namespace lockstep {

struct Point {
    double x = 0, y = 0;
};

struct Series {
    std::string name;
    std::vector<Point> points;
};

enum class Scale {
    Linear,       ///< From 0.
    Doubling,     ///< Logarithmic, with a mark at every value.
    Logarithmic,  ///< A value of 0 gets a line of its own, below the decades.
    MessageSize
};

struct Axis {
    std::string title;
    Scale scale = Scale::Linear;
};

/// A series without points keeps its colour and is left out.
std::string lineChart(const std::vector<Series>& series, const Axis& x, const Axis& y);

struct BarRow {
    std::string label;
    std::vector<double> values;  ///< One for each of the chart's names; 0 draws nothing.
    Words captions;              ///< After each bar, or after the stack.
    double mark = 0;             ///< Where a stack has a tick.
};

/// A bar for each value, one below the other.
std::string barChart(const Words& names, const std::vector<BarRow>& rows, const std::string& title);
/// The values end to end.
std::string stackChart(const Words& names, const std::vector<BarRow>& rows, const std::string& title);

}  // namespace lockstep
