#include "backends/fastest.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "backends/cache.hpp"
#include "backends/self_check.hpp"
#include "failure.hpp"

namespace edgegcn::detail {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kTurns = 3;
constexpr auto kTurn = std::chrono::milliseconds(20);
// A lower precision must be this much faster to be worth its larger errors.
constexpr double kRoundingHandicap = 1.15;

struct Candidate {
  size_t index;
  std::unique_ptr<Backend> backend;
  double seconds = INFINITY;
};

// They take turns on one clip, and each keeps its best time, so that a busy moment favours none of them. A turn has
// many runs, because the threads of the one before keep spinning for a while.
void sort_by_speed(std::vector<Candidate>& candidates, const Bundle& bundle) {
  const std::vector<float> keypoints = read_floats(bundle.folder, kCheckKeypoints);
  std::vector<float> logits(bundle.labels.size());
  for (size_t turn = 0; turn < kTurns * candidates.size(); ++turn) {
    Candidate& candidate = candidates[turn % candidates.size()];
    const double handicap = candidate.backend->precision == "FP32" ? 1 : kRoundingHandicap;
    const auto end = Clock::now() + kTurn;
    for (auto start = Clock::now(); start < end; start = Clock::now()) {
      candidate.backend->exact_logits({{keypoints.data(), 1}}, logits.data());
      const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
      candidate.seconds = std::min(candidate.seconds, seconds * handicap);
    }
  }
  std::sort(candidates.begin(), candidates.end(), [](auto& a, auto& b) { return a.seconds < b.seconds; });
}

}  // namespace

std::unique_ptr<Backend> open_unchecked(const Kind& kind, const Bundle& bundle, const Options& options) {
  auto backend = bundle.stages.empty() ? kind.open(bundle, options) : open_cascade(kind.open, bundle, options);
  backend->name = kind.name;
  return backend;
}

std::unique_ptr<Backend> open_fastest(const std::vector<Kind>& kinds, const Bundle& bundle, const Options& options) {
  std::vector<std::exception_ptr> errors(kinds.size());
  const auto succeeds = [&](size_t index, const auto& step) {
    try {
      step();
    } catch (const Failure& failure) {
      if (failure.status == EDGEGCN_STORAGE_ERROR) throw;
      errors[index] = std::current_exception();
    }
    return !errors[index];
  };
  const auto passes = [&](const Candidate& one) {
    return succeeds(one.index, [&] { check_once(bundle, *one.backend); });
  };
  const auto opens = [&](Candidate& one) {
    return succeeds(one.index, [&] { one.backend = open_unchecked(kinds[one.index], bundle, options); });
  };

  // pip's libraries have their versions in their names, so an upgrade brings a new contest.
  std::string key = concat(bundle.folder.fingerprint(), kinds[0].name, "\n", options.threads);
  for (const char* file : {options.onnxruntime_library, options.openvino_library}) {
    key += concat("\n", file ? file : "");
  }
  const CacheEntry winner("fastest", key);
  const std::optional<std::string> remembered = winner.read();
  for (size_t index = 0; index < kinds.size(); ++index) {
    Candidate known{index, nullptr};
    if (remembered == as_text(index) && opens(known) && passes(known)) return std::move(known.backend);
  }

  std::vector<Candidate> candidates;
  for (size_t index = 0; index < kinds.size(); ++index) {
    if (Candidate next{index, nullptr}; !errors[index] && opens(next)) candidates.push_back(std::move(next));
  }
  if (candidates.size() > 1) sort_by_speed(candidates, bundle);
  for (Candidate& candidate : candidates) {
    if (!passes(candidate)) continue;
    if (candidates.size() > 1) winner.write(as_text(candidate.index));
    return std::move(candidate.backend);
  }
  std::rethrow_exception(errors[0]);
}

}  // namespace edgegcn::detail
