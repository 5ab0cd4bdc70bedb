// What a manifest says about its model: all that the library needs except the back ends' files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/clips.hpp"
#include "input/expectations.hpp"

namespace edgegcn::detail {

struct Manifest {
  // Keys that it does not know are ignored.
  explicit Manifest(const Json& json);

  Json json;  // All of it, for the parts of the library that read keys of their own.
  ClipFormat clip;
  std::vector<std::string> labels;
  std::optional<std::string> background, axes;
  std::vector<double> scale;
  std::optional<Expectations> expectations;
  double fps, action_seconds, seen_share;
};

}  // namespace edgegcn::detail
