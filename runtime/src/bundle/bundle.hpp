// A bundle: its manifest, and the files of its back ends.
#pragma once

#include <string>
#include <vector>

#include "bundle/manifest.hpp"
#include "bundle/sealed_folder.hpp"

namespace edgegcn::detail {

struct Artifact {
  std::string backend, kind, file;
  int sm;                       // The GPU architecture that it was compiled for, or 0.
  std::string library, source;  // For an engine, what built it and from which file.
};

// One step of early exit. A clip stops here if the sum of its logits so far has a lead of `margin`, and the sum is
// then multiplied by `scale`.
struct Stage {
  std::string folder;
  float margin, scale;
};

struct Bundle : Manifest {
  explicit Bundle(const SealedFolder& sealed);

  bool holds(const std::string& backend) const;
  std::vector<Artifact> find(const std::string& backend, const std::string& kind) const;
  // The file of an artifact that the back end cannot do without.
  std::string file_of(const std::string& backend, const std::string& kind) const;
  // A stage as a back end sees it: a bundle of one stream.
  Bundle within(const Stage& stage) const;

  SealedFolder folder;
  size_t check_clips, engine_batch;
  std::vector<Artifact> artifacts;
  std::vector<Stage> stages;

 private:
  Bundle(const SealedFolder& sealed, const Json& manifest);
};

inline constexpr char kCheckKeypoints[] = "check/keypoints.f32";
inline constexpr char kCheckLogits[] = "check/logits.f32";

}  // namespace edgegcn::detail
