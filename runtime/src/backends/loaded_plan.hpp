// A launch plan on a GPU: choosing it, loading its kernels and weights, and launching it.
#pragma once

#include "backends/cuda_session.hpp"
#include "bundle/bundle.hpp"
#include "bundle/plan.hpp"

namespace edgegcn::detail {

struct Choice {
  // How many clips of `persons` one launch can cover: at least one.
  size_t most_clips(size_t persons) const;

  Plan plan;
  int sm;
};

// The back end's plan for this GPU, or else the newest older one whose PTX it can compile. Throws `Unavailable`.
Choice choose_plan(const Bundle& bundle, const char* backend, const cuda::Gpu& gpu);

class LoadedPlan {
 public:
  LoadedPlan(cuda::Session& session, const SealedFolder& folder, const Choice& choice, size_t max_persons);

  void launch(cuda::Queue& queue, size_t clips, size_t persons, cuda::Pointer keypoints, cuda::Pointer logits) const;

  std::vector<cuda::Pointer> scratch;

 private:
  Plan plan_;
  std::vector<cuda::Handle> functions_;
  cuda::Pointer weights_;
};

}  // namespace edgegcn::detail
