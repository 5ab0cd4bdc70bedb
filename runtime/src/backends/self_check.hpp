// Replaying a bundle's check clips, the first time that it meets a back end on a device.
#pragma once

#include "backends/backend.hpp"
#include "bundle/bundle.hpp"

namespace edgegcn::detail {

std::vector<float> read_floats(const SealedFolder& folder, const char* name);

// How far a logit may be from the FP32 model's.
double tolerance(const std::string& precision, double largest_logit);

void check_once(const Bundle& bundle, Backend& backend);

}  // namespace edgegcn::detail
