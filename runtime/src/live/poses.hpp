// Measures of a pose [joints, channels], in which a missing joint is all zeros.
#pragma once

#include "input/clips.hpp"

namespace edgegcn::detail {

// Zeroes every joint that is missing, NaN, infinite or absurdly far away. False if none is left.
bool clean(const float* raw, const ClipFormat& format, float* pose);
double seen_share(const float* pose, const ClipFormat& format);
// The longest side of the box around its joints.
float size_of(const float* pose, const ClipFormat& format);
// The mean distance moved by the joints that both poses show.
double stride(const float* before, const float* after, const ClipFormat& format);
// The largest standard deviation of any coordinate over `samples` poses.
double motion(const float* poses, size_t samples, const ClipFormat& format);

}  // namespace edgegcn::detail
