#include "backends/self_check.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/cache.hpp"
#include "failure.hpp"

namespace edgegcn::detail {
namespace {

void require_agreement(const Backend& backend, const float* logits, const float* expected, size_t classes) {
  float error = 0, largest = 0;
  for (size_t label = 0; label < classes; ++label) {
    const float difference = std::fabs(logits[label] - expected[label]);
    error = std::isnan(difference) ? INFINITY : std::max(error, difference);
    largest = std::max(largest, std::fabs(expected[label]));
  }
  const double allowed = tolerance(backend.precision, largest);
  if (std::isfinite(error) && error <= allowed) return;
  fail(EDGEGCN_VERIFICATION_ERROR, backend.name, " on ", backend.device, " disagrees with the FP32 model: a logit ",
       std::isfinite(error) ? concat("is off by ", error) : "is NaN or infinite", ", where ", allowed, " is allowed");
}

// Every clip with its first person, then every clip with its first two, and so on.
void replay(const Bundle& bundle, Backend& backend) {
  const std::vector<float> keypoints = read_floats(bundle.folder, kCheckKeypoints);
  const std::vector<float> expected = read_floats(bundle.folder, kCheckLogits);
  std::vector<FittedClip> clips;
  for (size_t persons = 1; persons <= bundle.clip.persons; ++persons) {
    for (size_t clip = 0; clip < bundle.check_clips; ++clip) {
      clips.push_back({&keypoints[clip * bundle.clip.persons * bundle.clip.person_floats()], persons});
    }
  }
  std::vector<float> logits(expected.size());
  backend.exact_logits(clips, logits.data());
  for (size_t row = 0; row < logits.size(); row += backend.classes) {
    require_agreement(backend, &logits[row], &expected[row], backend.classes);
  }
}

}  // namespace

std::vector<float> read_floats(const SealedFolder& folder, const char* name) {
  const std::string bytes = folder.read(name);
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
  return values;
}

// Rounding is relative, so a clip whose largest logit exceeds 10 is allowed proportionally more.
double tolerance(const std::string& precision, double largest_logit) {
  return (precision == "FP32" ? 0.002 : 0.02) * std::max(1.0, largest_logit / 10);
}

void check_once(const Bundle& bundle, Backend& backend) {
  const CacheEntry passed("checked", concat(bundle.folder.fingerprint(), backend.name, "\n", backend.device, "\n",
                                            backend.software, "\n", backend.precision));
  if (passed.read()) return;
  replay(bundle, backend);
  passed.write("");  // With no cache to write to, every load checks.
}

}  // namespace edgegcn::detail
