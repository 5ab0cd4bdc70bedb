// Early exit: run the streams in turn, each on a back end of its own, until a clip is decided.
#include <algorithm>
#include <atomic>
#include <cmath>

#include "backends/backend.hpp"
#include "failure.hpp"

namespace edgegcn::detail {
namespace {

// How far the largest logit is ahead of the next.
float lead(const float* logits, size_t classes) {
  float first = -INFINITY, second = -INFINITY;
  for (size_t label = 0; label < classes; ++label) {
    second = std::max(second, std::min(first, logits[label]));
    first = std::max(first, logits[label]);
  }
  return first - second;
}

class Cascade : public Backend {
 public:
  Cascade(const Opener& open, const Bundle& bundle, Options options) : Backend(bundle), stages_(bundle.stages) {
    options.stages = stages_.size();
    for (const Stage& stage : stages_) {
      backends_.push_back(open(bundle.within(stage), options));
      append(software, "; ", backends_.back()->software);
      device_bytes += backends_.back()->device_bytes;
    }
    device = backends_[0]->device;
    precision = backends_[0]->precision;
    plan_sm = backends_[0]->plan_sm;
    max_batch = SIZE_MAX;
  }

  void exact_logits(const std::vector<FittedClip>& clips, float* out) override {
    std::vector<float*> rows;
    for (size_t clip = 0; clip < clips.size(); ++clip) rows.push_back(out + clip * classes);
    sum(clips, rows, false);
  }

  void enqueue(const float*, size_t, size_t, float*, void*) override {
    fail(EDGEGCN_BACKEND_ERROR, "early exit decides on the host, so it takes no device pointers: export without it");
  }

  double streams_a_clip() const override { return clips_run_ ? double(streams_run_) / double(clips_run_) : 0; }

 private:
  void run(const Batch& batch) override {
    std::vector<FittedClip> clips;
    for (const float* keypoints : batch.clips) clips.push_back({keypoints, batch.persons});
    sum(clips, batch.rows, true);
    clips_run_ += clips.size();
  }

  void sum(std::vector<FittedClip> waiting, std::vector<float*> rows, bool may_stop) {
    for (float* row : rows) std::fill_n(row, classes, 0.f);
    std::vector<float> added(waiting.size() * classes);
    for (size_t stage = 0; stage < stages_.size() && !waiting.empty(); ++stage) {
      backends_[stage]->logits(waiting, added.data());
      if (may_stop) streams_run_ += waiting.size();
      size_t kept = 0;
      for (size_t clip = 0; clip < waiting.size(); ++clip) {
        float* row = rows[clip];
        for (size_t label = 0; label < classes; ++label) row[label] += added[clip * classes + label];
        if (may_stop && lead(row, classes) >= stages_[stage].margin) {
          for (size_t label = 0; label < classes; ++label) row[label] *= stages_[stage].scale;
        } else {
          waiting[kept] = waiting[clip];
          rows[kept++] = row;
        }
      }
      waiting.resize(kept);
    }
  }

  std::vector<Stage> stages_;
  std::vector<std::unique_ptr<Backend>> backends_;
  std::atomic<uint64_t> clips_run_{0}, streams_run_{0};
};

}  // namespace

std::unique_ptr<Backend> open_cascade(const Opener& open, const Bundle& bundle, const Options& options) {
  return std::make_unique<Cascade>(open, bundle, options);
}

}  // namespace edgegcn::detail
