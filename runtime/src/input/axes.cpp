#include "input/axes.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr double kMaxScale = 1e6;
constexpr std::array<size_t, 3> kInOrder{0, 1, 2};

}  // namespace

Conversion::Conversion(const ClipFormat& format, const std::optional<std::string>& axes,
                       const std::vector<double>& scale)
    : joints_(format.joints), dimensions_(format.dimensions), channels_(format.channels()) {
  if (axes) {
    std::string names;
    bool negative = false;
    for (const unsigned char letter : *axes) {
      if (std::isspace(letter)) continue;
      if (letter != ',' && letter != '+' && letter != '-') {
        if (negative && names.size() < dimensions_) factors_[names.size()] = -1;
        names += static_cast<char>(std::tolower(letter));
      }
      negative = letter == '-';
    }
    if (names.size() != dimensions_ || !std::is_permutation(names.begin(), names.end(), "xyz")) {
      fail(EDGEGCN_INPUT_ERROR, "expected axes that name ", dimensions_ == 3 ? "x, y, z" : "x, y",
           " once each, such as ", dimensions_ == 3 ? "x,z,-y" : "x,-y", "; got '", *axes, "'");
    }
    for (size_t axis = 0; axis < dimensions_; ++axis) sources_[axis] = names[axis] - 'x';
  }
  if (scale.empty()) return;
  const auto in_range = [](double factor) { return factor >= 1 / kMaxScale && factor <= kMaxScale; };
  if ((scale.size() != 1 && scale.size() != dimensions_) || !std::all_of(scale.begin(), scale.end(), in_range)) {
    std::string given;
    for (double factor : scale) append(given, ",", as_text(factor));
    fail(EDGEGCN_INPUT_ERROR, "expected a scale from ", 1 / kMaxScale, " to ", kMaxScale, ", or one an axis; got ",
         given);
  }
  for (size_t axis = 0; axis < dimensions_; ++axis) factors_[axis] *= static_cast<float>(scale[axis % scale.size()]);
}

bool Conversion::changes_axes() const {
  return sources_ != kInOrder || *std::min_element(factors_.begin(), factors_.end()) < 0;
}

void Conversion::apply(float* poses, size_t count) const {
  if (sources_ == kInOrder && factors_ == std::array<float, 3>{1, 1, 1}) return;
  for (float* joint = poses; joint != poses + count * joints_ * channels_; joint += channels_) {
    const float given[3] = {joint[0], joint[1], joint[dimensions_ - 1]};
    for (size_t axis = 0; axis < dimensions_; ++axis) joint[axis] = given[sources_[axis]] * factors_[axis];
  }
}

std::string nearest_axis(const Vector& direction) {
  const auto shorter = [](double a, double b) { return std::abs(a) < std::abs(b); };
  const size_t axis = std::max_element(direction.begin(), direction.end(), shorter) - direction.begin();
  return {direction[axis] < 0 ? '-' : '+', "xyz"[axis]};
}

std::string axes_that_turn(const std::string& found, const std::string& wanted, size_t dimensions) {
  std::string sources[3] = {"x", "y", "z"};
  const size_t from = found[1] - 'x', to = wanted[1] - 'x';
  const bool same_sign = found[0] == wanted[0];
  sources[from] = (same_sign ? "-" : "") + wanted.substr(1);
  sources[to] = (same_sign ? "" : "-") + found.substr(1);
  // A half turn flips two axes. A flat image has no depth to flip, and there y down is a mirror image anyway.
  if (from == to && dimensions == 3) sources[to == 2 ? 1 : 2].insert(0, "-");
  return concat(sources[0], ",", sources[1], dimensions == 3 ? "," + sources[2] : "");
}

}  // namespace edgegcn::detail
