#include "bundle/bundle.hpp"

#include <algorithm>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

// Far above what export allows, and low enough that no product of them overflows.
constexpr size_t kMaxJoints = 1024, kMaxFrames = 1 << 20, kMaxPersons = 256;
constexpr size_t kMaxLabels = 1 << 20, kMaxClips = 4096, kMaxArtifacts = 1024, kMaxStages = 64, kMaxSm = 9999;

ClipFormat read_clip_format(const Json& json) {
  ClipFormat clip;
  clip.layout = json["layout"]["name"].text();
  const Json joints = json["layout"]["joints"];
  clip.joints = joints.keys().size();
  if (clip.joints < 1 || clip.joints > kMaxJoints) joints.reject(concat("1 to ", kMaxJoints, " joints"));
  clip.dimensions = json["dimensions"].integer(2, 3);
  clip.confidence = json["confidence"].flag();
  clip.frames = json["frames"].integer(1, kMaxFrames);
  clip.persons = json["persons"].integer(1, kMaxPersons);
  clip.fit = static_cast<Fit>(json["fit"].one_of({"resample", "loop", "sample", "pad"}));
  return clip;
}

Artifact read_artifact(const Json& json) {
  Artifact artifact{json["backend"].text(), json["kind"].text(), json["file"].text(), 0, "", ""};
  if (json.has("sm")) artifact.sm = static_cast<int>(json["sm"].integer(1, kMaxSm));
  if (json.has("library")) artifact.library = json["library"].text();
  if (json.has("source")) artifact.source = json["source"].text();
  return artifact;
}

Stage read_stage(const Json& json) {
  const auto narrow = [&](const char* key) { return static_cast<float>(std::clamp(json[key].number(), -1e30, 1e30)); };
  return {json["folder"].text(), narrow("margin"), narrow("scale")};
}

void require_floats(const SealedFolder& folder, const char* name, size_t count) {
  if (folder.size_of(name) != count * sizeof(float)) {
    fail(EDGEGCN_STORAGE_ERROR, folder.path_of(name), " is damaged: expected ", count, " FP32 values");
  }
}

}  // namespace

Bundle::Bundle(const std::string& path) : folder(path) {
  const Json manifest = folder.json(kManifest);
  clip = read_clip_format(manifest["clip"]);
  for (const Json& label : manifest["labels"].items(1, kMaxLabels)) labels.push_back(label.text());
  fps = manifest.has("fps") ? manifest["fps"].number() : 0;
  action_seconds = manifest.has("action_seconds") ? manifest["action_seconds"].number() : 0;
  seen_share = manifest.has("seen_share") ? manifest["seen_share"].number() : 1;
  if (manifest.has("background")) background = manifest["background"].text();
  if (manifest.has("expectations")) expectations.emplace(manifest["expectations"], clip);
  check_clips = manifest["check_clips"].integer(1, kMaxClips);
  engine_batch = manifest["engine_batch"].integer(1, kMaxClips);
  for (const Json& entry : manifest["artifacts"].items(1, kMaxArtifacts)) artifacts.push_back(read_artifact(entry));
  if (manifest.has("stages")) {
    for (const Json& entry : manifest["stages"].items(0, kMaxStages)) stages.push_back(read_stage(entry));
  }
  // This also ties every size in the manifest to bytes that exist, before anything is allocated for them.
  require_floats(folder, kCheckKeypoints, check_clips * clip.persons * clip.person_floats());
  require_floats(folder, kCheckLogits, check_clips * clip.persons * labels.size());
}

Bundle Bundle::within(const Stage& stage) const {
  Bundle view = *this;
  view.folder = folder.within(stage.folder);
  view.stages.clear();
  return view;
}

bool Bundle::holds(const std::string& backend) const {
  return std::any_of(artifacts.begin(), artifacts.end(), [&](const Artifact& item) { return item.backend == backend; });
}

std::vector<Artifact> Bundle::find(const std::string& backend, const std::string& kind) const {
  std::vector<Artifact> found;
  for (const Artifact& artifact : artifacts) {
    if (artifact.backend == backend && artifact.kind == kind) found.push_back(artifact);
  }
  return found;
}

std::string Bundle::file_of(const std::string& backend, const std::string& kind) const {
  const std::vector<Artifact> found = find(backend, kind);
  if (found.empty()) fail(EDGEGCN_STORAGE_ERROR, folder.path_of(kManifest), " is damaged: ", backend, " has no ", kind);
  return found[0].file;
}

}  // namespace edgegcn::detail
