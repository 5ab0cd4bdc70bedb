#include "recognizer.hpp"

#include <algorithm>
#include <cmath>

#include "failure.hpp"
#include "backends/load.hpp"

namespace edgegcn::detail {
namespace {

constexpr size_t kClipsFittedAtOnce = 1024;

[[noreturn]] void blame_clip(size_t index, const std::string& reason) {
  throw Failure(EDGEGCN_INPUT_ERROR, concat("clip ", index, ": ", reason), static_cast<ptrdiff_t>(index));
}

void softmax(const float* logits, size_t classes, float largest, bool in_doubt, float* out) {
  double total = 0;
  for (size_t label = 0; label < classes; ++label) total += out[label] = std::exp(logits[label] - largest);
  for (size_t label = 0; label < classes; ++label) out[label] /= static_cast<float>(total);
  for (size_t label = 0; in_doubt && label < classes; ++label)
    out[label] = static_cast<float>(hedged(out[label], classes));
}

}  // namespace

Recognizer::Recognizer(const Bundle& bundle, const Options& options)
    : description{},
      backend_(load_backend(bundle, options)),
      guard_(backend_->format, bundle.expectations),
      labels_(bundle.labels) {
  if (!bundle.expectations) {
    options.say(EDGEGCN_LOG_WARNING,
                "this bundle cannot check its input's units, axes or joints; "
                "if an earlier release wrote it, export its model.safetensors again");
  }
  for (const std::string& label : labels_) label_pointers_.push_back(label.c_str());
  const ClipFormat& format = backend_->format;
  description.backend = backend_->name;
  description.device = backend_->device.c_str();
  description.layout = format.layout.c_str();
  description.persons = format.persons;
  description.frames = format.frames;
  description.joints = format.joints;
  description.channels = format.channels();
  description.has_confidence = format.confidence;
  description.fps = bundle.fps;
  description.classes = labels_.size();
  description.labels = label_pointers_.data();
  for (const std::string& label : labels_) {
    if (label == bundle.background) description.background = label.c_str();
  }
  description.action_seconds = bundle.action_seconds;
  description.seen_share = bundle.seen_share;
}

std::vector<float> Recognizer::prepared(const edgegcn_clip& clip) const {
  std::vector<float> fitted = fit_clip(clip, backend_->format);
  guard_.restore_roots(fitted.data(), fitted.size() / backend_->format.pose_floats());
  return fitted;
}

// For as many clips as `verdicts` has room for. It is an error if a call's first batch is all in other units.
std::vector<float> Recognizer::logits_of(const edgegcn_clip* clips, size_t first,
                                         std::vector<Verdict>& verdicts) const {
  const size_t count = verdicts.size();
  std::vector<std::vector<float>> storage(count);
  std::vector<FittedClip> fitted(count);
  for (size_t index = 0; index < count; ++index) {
    try {
      storage[index] = prepared(clips[first + index]);
    } catch (const Failure& failure) {
      blame_clip(first + index, failure.what());
    }
    fitted[index] = {storage[index].data(), storage[index].size() / backend_->format.person_floats()};
    verdicts[index] = guard_.judge(fitted[index]);
  }
  if (!first && std::all_of(verdicts.begin(), verdicts.end(), [](auto& one) { return one.kind == Verdict::units; })) {
    blame_clip(0, guard_.explain(verdicts[0]));
  }
  warnings_.report(guard_, verdicts, [&](size_t row) { return concat("clip ", first + row); });
  std::vector<float> logits(count * labels_.size());
  backend_->logits(fitted, logits.data());
  return logits;
}

void Recognizer::predict(const edgegcn_clip* clips, size_t count, size_t* labels, float* probabilities, float* logits,
                         const char** doubts) const {
  const size_t classes = labels_.size();
  std::vector<float> part;
  std::vector<Verdict> verdicts;
  for (size_t index = 0; index < count; ++index) {
    if (index % kClipsFittedAtOnce == 0) {
      verdicts.resize(std::min(kClipsFittedAtOnce, count - index));
      part = logits_of(clips, index, verdicts);
    }
    const Verdict& verdict = verdicts[index % kClipsFittedAtOnce];
    float* row = &part[index % kClipsFittedAtOnce * classes];
    if (!std::all_of(row, row + classes, [](float logit) { return std::isfinite(logit); })) {
      if (verdict.kind != Verdict::units) {
        blame_clip(index, concat("it overflows ", backend_->half ? "FP16" : "FP32",
                                 "; expected keypoints in the units that it was trained on"));
      }
      std::fill_n(row, classes, 0.f);
    }
    const float* best = std::max_element(row, row + classes);
    if (labels) labels[index] = best - row;
    if (probabilities) softmax(row, classes, *best, verdict.doubt(), probabilities + index * classes);
    if (logits) std::copy_n(row, classes, logits + index * classes);
    if (doubts) doubts[index] = verdict.doubt();
  }
}

size_t Recognizer::fit(const edgegcn_clip& clip, float* fitted) const {
  const std::vector<float> values = prepared(clip);
  const size_t persons = values.size() / backend_->format.person_floats();
  const Verdict verdict = guard_.judge({values.data(), persons});
  if (verdict.kind == Verdict::units) blame_clip(0, guard_.explain(verdict));
  warnings_.report(guard_, {verdict}, [](size_t) { return "a clip"; });
  std::copy(values.begin(), values.end(), fitted);
  return persons;
}

void Recognizer::enqueue(const float* fitted, size_t count, size_t persons, float* logits, void* stream) const {
  if (persons < 1 || persons > description.persons) {
    fail(EDGEGCN_INPUT_ERROR, "expected 1 to ", description.persons, " persons, got ", persons);
  }
  backend_->enqueue(fitted, count, persons, logits, stream);
}

}  // namespace edgegcn::detail
