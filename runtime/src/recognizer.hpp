// A model on one back end: what the C handle points to.
#pragma once

#include <memory>
#include <shared_mutex>

#include "backends/backend.hpp"
#include "input/guard.hpp"

namespace edgegcn::detail {

// Where a prediction goes. Each may be null, and has a row for each clip.
struct Outputs {
  size_t* labels;
  float *probabilities, *logits;
  const char** doubts;
};

class Recognizer {
 public:
  // The back end, which `close` cannot release while this lives.
  struct Borrowed {
    Backend* operator->() const { return backend; }

    std::shared_lock<std::shared_mutex> lock;
    Backend* backend;
  };

  // It takes no back end yet, so that wrong axes are refused before a slow load.
  Recognizer(const Manifest& manifest, const Options& options);

  void attach(std::unique_ptr<Backend> backend);
  void close();
  Borrowed backend() const;

  // `first` is the number of clips that earlier parts of the same job had.
  void predict(const edgegcn_clip* clips, size_t count, size_t first, const Outputs& outputs) const;
  size_t fit(const edgegcn_clip& clip, float* fitted) const;
  void enqueue(const float* fitted, size_t count, size_t persons, float* logits, void* stream) const;
  void logits(const std::vector<FittedClip>& clips, float* out) const { backend()->logits(clips, out); }
  // Logs the doubts about clips numbered from `first`. It is an error if a job's first clips are all in other units.
  void report(const std::vector<Verdict>& verdicts, size_t first) const;

  const ClipFormat& format() const { return manifest.clip; }
  Guard& guard() { return guard_; }
  const Guard& guard() const { return guard_; }

  const Manifest manifest;
  edgegcn_description description{};

 private:
  // Checks a raw clip, fits it into `storage`, and judges it.
  Verdict admit(const edgegcn_clip& clip, std::vector<float>& storage) const;
  void predict_batch(const edgegcn_clip* clips, size_t count, size_t first, const Outputs& outputs, size_t row) const;

  Guard guard_;
  mutable Warnings warnings_;
  mutable std::shared_mutex closing_;
  std::unique_ptr<Backend> backend_;
  BackendFacts facts_;  // A copy, since the description outlives `close`.
  std::vector<const char*> label_pointers_;
};

}  // namespace edgegcn::detail
