// The assignment problem, solved optimally.
#pragma once

#include <cstddef>
#include <vector>

namespace edgegcn::detail {

inline constexpr size_t kUnassigned = -1;

// Gives each of `rows` a column of its own, or kUnassigned at the price of `unassigned`, for the least total cost.
// `costs` is [rows, columns], and is infinite for a pair that must not be matched.
std::vector<size_t> assign(const std::vector<double>& costs, size_t rows, size_t columns, double unassigned);

}  // namespace edgegcn::detail
