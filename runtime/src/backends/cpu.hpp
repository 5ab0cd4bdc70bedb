// What the CPU back ends share.
#pragma once

#include <string>

#include "backends/backend.hpp"

namespace edgegcn::detail {

// Larger runs fall out of the processor's cache, and are slower for each clip.
inline constexpr size_t kPosesARun = 128;
// The operators of a smaller model are too short to share well between threads, and a second copy costs little.
inline constexpr size_t kSmallModelBytes = 8 << 20;

// Such as "x86_64 CPU".
std::string cpu_name();

// The options' threads, or else one for each core that this process may use.
size_t thread_count(const Options& options);

// The kernel's list of "online" or "present" cores, such as "0-3". It is empty if it cannot be read.
std::string cores(const char* state);

}  // namespace edgegcn::detail
