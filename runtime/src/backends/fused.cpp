// The fused FP16 kernels, on the CUDA driver alone.
#include <algorithm>
#include <numeric>

#include "backends/graphed.hpp"
#include "backends/loaded_plan.hpp"

namespace edgegcn::detail {
namespace {

// Modest, because a Jetson shares its memory with the pose estimator.
constexpr size_t kDefaultScratchBytes = 256 << 20, kDefaultMaxBatch = 64;

class FusedBackend : public GraphedBackend {
 public:
  FusedBackend(const Bundle& bundle, const cuda::Gpu& gpu, const Choice& choice, size_t max_batch,
               const Options& options)
      : GraphedBackend(bundle, gpu, max_batch, options),
        plan_(session, bundle.folder, choice, max_batch * format.persons) {
    device_bytes = session.allocated_bytes;
    plan_sm = choice.sm;
  }

 private:
  void launch(cuda::Queue& queue, size_t clips, size_t persons) override {
    plan_.launch(queue, clips, persons, device_keypoints, device_logits);
  }

  LoadedPlan plan_;
};

size_t affordable_batch(const Plan& plan, size_t persons) {
  const size_t bytes = std::accumulate(plan.scratch.begin(), plan.scratch.end(), size_t{0});
  return std::clamp<size_t>(kDefaultScratchBytes / persons / std::max<size_t>(bytes, 1), 1, kDefaultMaxBatch);
}

}  // namespace

std::unique_ptr<Backend> open_fused(const Bundle& bundle, const Options& options) {
  const cuda::Gpu gpu(options.device);
  const Choice choice = choose_plan(bundle, "fused", gpu);
  const size_t wanted =
      options.max_batch ? options.max_batch : affordable_batch(choice.plan, options.stages * bundle.clip.persons);
  const size_t max_batch = std::min(wanted, choice.most_clips(bundle.clip.persons));
  return std::make_unique<FusedBackend>(bundle, gpu, choice, max_batch, options);
}

}  // namespace edgegcn::detail
