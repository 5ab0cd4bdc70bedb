// Doubting input that is far from what the model was trained on.
#pragma once

#include <atomic>

#include "backends/backend.hpp"

namespace edgegcn::detail {

struct Verdict {
  // Up to `unseen`, the mildest first.
  enum Kind { ordinary, lying, mirrored, axes, size, joints, units, unseen, persons, length, overflow, kKinds };

  // The name that callers see, or null.
  const char* doubt() const;

  Kind kind = ordinary;
  Measures pose{};
  size_t frames = 0;  // For `length`.
};

// Nearly even probabilities, in their old order.
inline double softened(double score, size_t classes) { return 0.1 * score + 0.9 / static_cast<double>(classes); }

// Judges fitted clips, each by itself. Threads may share it.
class Guard {
 public:
  // The manifest must outlive it.
  Guard(const Manifest& manifest, const Options& options);

  // In place, brings poses into the model's axes and units, and restores their roots.
  void prepare(float* poses, size_t count) const;
  // A clip is as good as its best pose, so that someone who falls, or is tracked badly for a moment, passes.
  Verdict judge(const FittedClip& clip) const;
  // Doubts a raw clip that is too long to be one action.
  std::optional<Verdict> judge_length(const edgegcn_clip& clip) const;
  // The cause, and the fix.
  std::string explain(const Verdict& verdict) const;

  bool checking;
  Options log{};

 private:
  Verdict judge_pose(const float* pose) const;

  const ClipFormat& format_;
  const std::optional<Expectations>& expected_;
  const Conversion conversion_;
  const size_t max_frames_;
};

// Logs the 1st, 10th, 100th and so on of each kind of verdict. Threads may share it.
class Warnings {
 public:
  // `whose` gives a row's name.
  template <typename Whose>
  void report(const Guard& guard, const std::vector<Verdict>& verdicts, Whose whose) {
    int64_t lead = 0;
    for (const Verdict& one : verdicts) lead += (one.kind == Verdict::ordinary) - (one.kind == Verdict::lying);
    upright_lead_ += lead;
    for (size_t row = 0; row < verdicts.size(); ++row) {
      if (const uint64_t count = count_if_due(verdicts[row])) say(guard, verdicts[row], whose(row), count);
    }
  }

 private:
  uint64_t count_if_due(const Verdict& verdict);
  static void say(const Guard& guard, const Verdict& verdict, const std::string& name, uint64_t count);

  std::atomic<uint64_t> counts_[Verdict::kKinds]{};
  // One clip cannot tell lying down from another up axis, so that is logged while it outnumbers being upright.
  std::atomic<int64_t> upright_lead_{0};
};

}  // namespace edgegcn::detail
