// Tables for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

/// Rows of cells. A heading is a row like any other, and a row may have fewer cells than the rest.
using Table = std::vector<std::vector<std::string>>;

/// One line a row, after `indent` spaces, with each column as wide as its widest cell and two spaces between
/// columns. `alignment` has a '<' (left) or a '>' (right) for each column; the last one holds for any
/// further.
std::string formatTable(const Table& rows, std::string_view alignment, int indent = 0);

}  // namespace lockstep
