// The launch plan: all that a host needs to run the fused kernels with the CUDA driver alone.
#pragma once

#include <string>
#include <vector>

#include "bundle/sealed_folder.hpp"

namespace edgegcn::detail {

inline constexpr size_t kMaxArguments = 64;
inline constexpr size_t kMaxGridYZ = 65535;

struct Kernel {
  std::string name, cubin, ptx;
  unsigned threads, shared_bytes;
};

struct Argument {
  enum class Kind { keypoints, logits, scratch, weights, persons, null } kind;
  size_t value;  // For scratch, which buffer. For weights, the offset in bytes.
};

struct Launch {
  size_t kernel;
  unsigned x, y, z;
  bool per_person;  // Whether z is multiplied by the batch's number of persons, or of clips.
  std::vector<Argument> arguments;
};

// Every index and offset in it has been checked.
struct Plan {
  Plan(const SealedFolder& folder, const std::string& file);

  std::string weights;
  std::vector<size_t> scratch;  // Each buffer's bytes for one person.
  std::vector<Kernel> kernels;
  std::vector<Launch> launches;
};

}  // namespace edgegcn::detail
