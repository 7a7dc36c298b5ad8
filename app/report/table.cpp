#include "app/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep {

std::string formatTable(const Table& rows, std::string_view alignment, int indent) {
    std::vector<std::size_t> widths;
    for (const std::vector<std::string>& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    std::string text;
    for (const std::vector<std::string>& row : rows) {
        std::string line(indent, ' ');
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += alignment[std::min(column, alignment.size() - 1)] == '>'
                        ? fmt::format("{:>{}}  ", row[column], widths[column])
                        : fmt::format("{:<{}}  ", row[column], widths[column]);
        }
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

}  // namespace lockstep
