#include "recognizer.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "failure.hpp"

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
    out[label] = static_cast<float>(softened(out[label], classes));
}

}  // namespace

Recognizer::Recognizer(const Manifest& given, const Options& options) : manifest(given), guard_(manifest, options) {
  for (const std::string& label : manifest.labels) {
    label_pointers_.push_back(label.c_str());
    if (label == manifest.background) description.background = label.c_str();
  }
  description.layout = format().layout.c_str();
  description.persons = format().persons;
  description.frames = format().frames;
  description.joints = format().joints;
  description.channels = format().channels();
  description.has_confidence = format().confidence;
  description.fps = manifest.fps;
  description.classes = manifest.labels.size();
  description.labels = label_pointers_.data();
  description.action_seconds = manifest.action_seconds;
  description.seen_share = manifest.seen_share;
}

void Recognizer::attach(std::unique_ptr<Backend> backend) {
  backend_ = std::move(backend);
  if (backend_) facts_ = *backend_;
  description.backend = facts_.name.c_str();
  description.device = facts_.device.c_str();
  description.software = facts_.software.c_str();
  description.precision = facts_.precision.c_str();
  description.device_bytes = facts_.device_bytes;
  description.plan_sm = facts_.plan_sm;
}

void Recognizer::close() {
  const std::unique_lock lock(closing_);
  backend_.reset();
}

Recognizer::Borrowed Recognizer::backend() const {
  std::shared_lock lock(closing_);
  if (!backend_) fail(EDGEGCN_BACKEND_ERROR, "the recognizer is closed");
  return {std::move(lock), backend_.get()};
}

Verdict Recognizer::admit(const edgegcn_clip& clip, std::vector<float>& storage) const {
  storage = fit_clip(clip, format());
  guard_.prepare(storage.data(), storage.size() / format().pose_floats());
  const Verdict verdict = guard_.judge({storage.data(), storage.size() / format().person_floats()});
  return verdict.doubt() ? verdict : guard_.judge_length(clip).value_or(verdict);
}

void Recognizer::report(const std::vector<Verdict>& verdicts, size_t first) const {
  const auto in_other_units = [](const Verdict& verdict) { return verdict.kind == Verdict::units; };
  if (!first && !verdicts.empty() && std::all_of(verdicts.begin(), verdicts.end(), in_other_units)) {
    blame_clip(0, guard_.explain(verdicts[0]));
  }
  warnings_.report(guard_, verdicts, [&](size_t row) { return concat("clip ", first + row); });
}

void Recognizer::predict(const edgegcn_clip* clips, size_t count, size_t first, const Outputs& outputs) const {
  for (size_t done = 0; done < count; done += kClipsFittedAtOnce) {
    predict_batch(clips + done, std::min(kClipsFittedAtOnce, count - done), first + done, outputs, done);
  }
}

// Writes the outputs from `row` on.
void Recognizer::predict_batch(const edgegcn_clip* clips, size_t count, size_t first, const Outputs& outputs,
                               size_t row) const {
  std::vector<std::vector<float>> storage(count);
  std::vector<FittedClip> fitted(count);
  std::vector<Verdict> verdicts(count);
  for (size_t index = 0; index < count; ++index) {
    try {
      verdicts[index] = admit(clips[index], storage[index]);
    } catch (const Failure& failure) {
      blame_clip(first + index, failure.what());
    }
    fitted[index] = {storage[index].data(), storage[index].size() / format().person_floats()};
  }
  report(verdicts, first);
  const size_t classes = description.classes;
  std::vector<float> scores(count * classes);
  logits(fitted, scores.data());
  for (size_t index = 0; index < count; ++index, ++row) {
    float* own = &scores[index * classes];
    if (!std::all_of(own, own + classes, [](float logit) { return std::isfinite(logit); })) {
      if (verdicts[index].kind != Verdict::units) {
        blame_clip(first + index, concat("it overflows ", facts_.precision,
                                         "; expected keypoints in the units that it was trained on"));
      }
      std::fill_n(own, classes, 0.f);
    }
    const float* best = std::max_element(own, own + classes);
    const char* doubt = verdicts[index].doubt();
    if (outputs.labels) outputs.labels[row] = best - own;
    if (outputs.probabilities) softmax(own, classes, *best, doubt, outputs.probabilities + row * classes);
    if (outputs.logits) std::copy_n(own, classes, outputs.logits + row * classes);
    if (outputs.doubts) outputs.doubts[row] = doubt;
  }
}

size_t Recognizer::fit(const edgegcn_clip& clip, float* fitted) const {
  std::vector<float> values;
  const Verdict verdict = admit(clip, values);
  if (verdict.kind == Verdict::units) blame_clip(0, guard_.explain(verdict));
  warnings_.report(guard_, {verdict}, [](size_t) { return "a clip"; });
  std::copy(values.begin(), values.end(), fitted);
  return values.size() / format().person_floats();
}

void Recognizer::enqueue(const float* fitted, size_t count, size_t persons, float* logits, void* stream) const {
  if (persons < 1 || persons > description.persons) {
    fail(EDGEGCN_INPUT_ERROR, "expected 1 to ", description.persons, " persons, got ", persons);
  }
  backend()->enqueue(fitted, count, persons, logits, stream);
}

}  // namespace edgegcn::detail
