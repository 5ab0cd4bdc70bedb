// Choosing between ways of running a bundle on the CPU, by timing them the first time that they meet it.
#pragma once

#include "backends/backend.hpp"

namespace edgegcn::detail {

struct Kind {
  std::string name;
  Opener open;
};

// Opens every stage of the bundle, without checking the results.
std::unique_ptr<Backend> open_unchecked(const Kind& kind, const Bundle& bundle, const Options& options);

// The fastest of `kinds` that passes the bundle's check. If none does, the error is that of the first.
std::unique_ptr<Backend> open_fastest(const std::vector<Kind>& kinds, const Bundle& bundle, const Options& options);

}  // namespace edgegcn::detail
