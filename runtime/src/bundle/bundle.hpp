// What a host needs of a bundle's manifest. Other keys are ignored.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/clips.hpp"
#include "input/expectations.hpp"
#include "bundle/sealed_folder.hpp"

namespace edgegcn::detail {

struct Artifact {
  std::string backend, kind, file;
  int sm;                       // The GPU architecture that it was compiled for, or 0.
  std::string library, source;  // For an engine, what built it and from which file.
};

// One step of early exit, as in edgegcn/runtime/bundle.py.
struct Stage {
  std::string folder;
  float margin, scale;
};

struct Bundle {
  explicit Bundle(const std::string& path);

  bool holds(const std::string& backend) const;
  std::vector<Artifact> find(const std::string& backend, const std::string& kind) const;
  // The file of an artifact that the back end cannot do without.
  std::string file_of(const std::string& backend, const std::string& kind) const;
  // A stage as a back end sees it: a bundle of one stream.
  Bundle within(const Stage& stage) const;

  SealedFolder folder;
  ClipFormat clip;
  std::vector<std::string> labels;
  std::optional<std::string> background;
  std::optional<Expectations> expectations;
  double fps, action_seconds, seen_share;
  size_t check_clips, engine_batch;
  std::vector<Artifact> artifacts;
  std::vector<Stage> stages;
};

inline constexpr char kCheckKeypoints[] = "check/keypoints.f32";
inline constexpr char kCheckLogits[] = "check/logits.f32";

}  // namespace edgegcn::detail
