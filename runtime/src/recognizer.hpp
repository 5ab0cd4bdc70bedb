// A model on one back end: what the C handle points to.
#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "input/guard.hpp"

namespace edgegcn::detail {

class Recognizer {
 public:
  Recognizer(const Bundle& bundle, const Options& options);

  void predict(const edgegcn_clip* clips, size_t count, size_t* labels, float* probabilities, float* logits,
               const char** doubts) const;
  size_t fit(const edgegcn_clip& clip, float* fitted) const;
  void enqueue(const float* fitted, size_t count, size_t persons, float* logits, void* stream) const;
  const ClipFormat& format() const { return backend_->format; }
  void logits(const std::vector<FittedClip>& clips, float* out) const { backend_->logits(clips, out); }
  Backend& backend() const { return *backend_; }
  Guard& guard() { return guard_; }
  const Guard& guard() const { return guard_; }

  edgegcn_description description;

 private:
  std::vector<float> prepared(const edgegcn_clip& clip) const;
  std::vector<float> logits_of(const edgegcn_clip* clips, size_t first, std::vector<Verdict>& verdicts) const;

  std::unique_ptr<Backend> backend_;
  Guard guard_;
  mutable Warnings warnings_;
  std::vector<std::string> labels_;
  std::vector<const char*> label_pointers_;
};

}  // namespace edgegcn::detail
