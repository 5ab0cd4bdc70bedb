// Choosing a back end for a bundle.
#pragma once

#include <memory>

#include "backends/backend.hpp"

namespace edgegcn::detail {

// The back end that the options name or, for "auto", the first that runs here. It has passed its check.
std::unique_ptr<Backend> load_backend(const Bundle& bundle, const Options& options);

}  // namespace edgegcn::detail
