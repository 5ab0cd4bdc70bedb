#include "backends/backend.hpp"

#include <algorithm>
#include <cstdio>

#include "failure.hpp"

namespace edgegcn::detail {

void Options::say(edgegcn_log_level level, const std::string& message) const {
  if (log) {
    log(log_context, level, message.c_str());
  } else if (level == EDGEGCN_LOG_WARNING) {
    std::fprintf(stderr, "edgegcn: %s\n", message.c_str());
  }
}

void Backend::logits(const std::vector<FittedClip>& clips, float* out) {
  for (size_t persons = 1; persons <= format.persons; ++persons) {
    for (size_t index = 0; index < clips.size();) {
      Batch batch{persons, {}, {}};
      for (; index < clips.size() && batch.clips.size() < max_batch; ++index) {
        if (clips[index].persons != persons) continue;
        batch.clips.push_back(clips[index].keypoints);
        batch.rows.push_back(out + index * classes);
      }
      if (!batch.clips.empty()) run(batch);
    }
  }
}

void Backend::enqueue(const float*, size_t, size_t, float*, void*) {
  fail(EDGEGCN_BACKEND_ERROR, name, " runs on the CPU, so it takes no device pointers");
}

Backend::Batch Backend::Batch::part(size_t start, size_t most) const {
  const size_t end = std::min(clips.size(), start + most);
  return {persons, {clips.begin() + start, clips.begin() + end}, {rows.begin() + start, rows.begin() + end}};
}

void Backend::gather(const Batch& batch, float* keypoints) const {
  for (const float* clip : batch.clips)
    keypoints = std::copy_n(clip, batch.persons * format.person_floats(), keypoints);
}

void Backend::scatter(const Batch& batch, const float* logits) const {
  for (size_t row = 0; row < batch.rows.size(); ++row) std::copy_n(logits + row * classes, classes, batch.rows[row]);
}

}  // namespace edgegcn::detail
