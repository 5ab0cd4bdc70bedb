#include "backends/loaded_plan.hpp"

#include <algorithm>
#include <map>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr int kFirstFusedSm = 80;
// From here on Triton uses instructions that later architectures lack.
constexpr int kFirstUnportableSm = 90;

cuda::Handle load_kernel(cuda::Session& session, const SealedFolder& folder, const Kernel& kernel, bool native) {
  try {
    if (native) return session.load_kernel(folder.read(kernel.cubin), kernel.name, kernel.shared_bytes);
  } catch (const Failure& failure) {
    // A driver older than the assembler can refuse the cubin, and still compile the PTX.
    if (failure.status != EDGEGCN_BACKEND_ERROR) throw;
  }
  return session.load_kernel(folder.read(kernel.ptx), kernel.name, kernel.shared_bytes);
}

}  // namespace

size_t Choice::most_clips(size_t persons) const {
  size_t most = kMaxGridYZ;
  for (const Launch& launch : plan.launches) most = std::min(most, kMaxGridYZ / launch.z / persons);
  if (!most) fail(EDGEGCN_BACKEND_ERROR, "one clip needs more blocks than a launch can have");
  return most;
}

Choice choose_plan(const Bundle& bundle, const char* backend, const cuda::Gpu& gpu) {
  std::map<int, std::string> files;
  for (const Artifact& artifact : bundle.find(backend, "plan")) {
    if (artifact.sm) files[artifact.sm] = artifact.file;
  }
  const auto fits = [&](const Kernel& kernel) { return kernel.shared_bytes <= gpu.shared_bytes; };
  for (auto newest = files.rbegin(); newest != files.rend(); ++newest) {
    const auto& [sm, file] = *newest;
    if (sm != gpu.sm && sm >= std::min(gpu.sm, kFirstUnportableSm)) continue;
    Plan plan(bundle.folder, file);
    if (std::all_of(plan.kernels.begin(), plan.kernels.end(), fits)) return {std::move(plan), sm};
  }
  std::string exported;
  for (const auto& [sm, file] : files) append(exported, ", ", concat("sm_", sm));
  const auto advice =
      gpu.sm >= kFirstFusedSm ? concat("export with --target sm_", gpu.sm) : "the kernels need sm_80 or later";
  throw Unavailable(
      concat("the bundle's kernels are for ", exported, ", but ", gpu.name, " is sm_", gpu.sm, ": ", advice));
}

LoadedPlan::LoadedPlan(cuda::Session& session, const SealedFolder& folder, const Choice& choice, size_t max_persons)
    : plan_(choice.plan) {
  const cuda::Session::Current current(session);
  for (const Kernel& kernel : plan_.kernels) {
    functions_.push_back(load_kernel(session, folder, kernel, choice.sm == session.gpu.sm));
  }
  weights_ = session.upload(folder.read(plan_.weights));
  for (size_t bytes : plan_.scratch) scratch.push_back(session.allocate(bytes * max_persons));
}

void LoadedPlan::launch(cuda::Queue& queue, size_t clips, size_t persons, cuda::Pointer keypoints,
                        cuda::Pointer logits) const {
  // The driver reads the low half of `persons`, which comes first in memory.
  const auto value_of = [&](const Argument& argument) -> uint64_t {
    switch (argument.kind) {
      case Argument::Kind::keypoints:
        return keypoints;
      case Argument::Kind::logits:
        return logits;
      case Argument::Kind::scratch:
        return scratch[argument.value];
      case Argument::Kind::weights:
        return weights_ + argument.value;
      case Argument::Kind::persons:
        return persons;
      default:
        return 0;
    }
  };
  for (const Launch& launch : plan_.launches) {
    // The driver reads as many arguments as the kernel declares, even if the plan gives fewer.
    uint64_t values[kMaxArguments] = {};
    void* addresses[kMaxArguments];
    for (size_t index = 0; index < kMaxArguments; ++index) addresses[index] = &values[index];
    std::transform(launch.arguments.begin(), launch.arguments.end(), values, value_of);
    const Kernel& kernel = plan_.kernels[launch.kernel];
    const auto z = static_cast<unsigned>(launch.z * clips * (launch.per_person ? persons : 1));
    const cuda::Handle function = functions_[launch.kernel];
    queue.launch({function, {launch.x, launch.y, z}, {kernel.threads, 1, 1}, kernel.shared_bytes, addresses, {}});
  }
}

}  // namespace edgegcn::detail
