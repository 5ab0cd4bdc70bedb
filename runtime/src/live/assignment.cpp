#include "live/assignment.hpp"

#include <cmath>
#include <utility>

namespace edgegcn::detail {

// The Hungarian method: each row in turn takes the cheapest chain of reassignments that ends in a free column.
// Row r also has a private column, `columns + r`, which stands for leaving it unassigned.
std::vector<size_t> assign(const std::vector<double>& costs, size_t rows, size_t columns, double unassigned) {
  const size_t width = columns + rows;
  const auto cost = [&](size_t row, size_t column) {
    return column < columns ? costs[row * columns + column] : column == columns + row ? unassigned : INFINITY;
  };
  std::vector<size_t> column_of(rows, kUnassigned), row_of(width, kUnassigned), reached_from(width);
  std::vector<double> row_price(rows), column_price(width);
  for (size_t first = 0; first < rows; ++first) {
    std::vector<double> distance(width, INFINITY);
    std::vector<bool> settled(width);
    size_t column = 0;
    double length = 0;
    for (size_t row = first; row != kUnassigned; row = row_of[column]) {
      column = kUnassigned;
      for (size_t next = 0; next < width; ++next) {
        if (settled[next]) continue;
        const double through_row = length + cost(row, next) - row_price[row] - column_price[next];
        if (through_row < distance[next]) {
          distance[next] = through_row;
          reached_from[next] = row;
        }
        if (column == kUnassigned || distance[next] < distance[column]) column = next;
      }
      length = distance[column];
      settled[column] = true;
    }
    row_price[first] += length;
    for (size_t other = 0; other < width; ++other) {
      if (!settled[other] || other == column) continue;
      row_price[row_of[other]] += length - distance[other];
      column_price[other] -= length - distance[other];
    }
    while (column != kUnassigned) {
      row_of[column] = reached_from[column];
      column = std::exchange(column_of[reached_from[column]], column);
    }
  }
  for (size_t& column : column_of) column = column < columns ? column : kUnassigned;
  return column_of;
}

}  // namespace edgegcn::detail
