#include "bundle/bundle.hpp"

#include <algorithm>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr size_t kMaxClips = 4096, kMaxArtifacts = 1024, kMaxStages = 64, kMaxSm = 9999;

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

Bundle::Bundle(const SealedFolder& sealed) : Bundle(sealed, sealed.json(kManifest)) {}

Bundle::Bundle(const SealedFolder& sealed, const Json& manifest) : Manifest(manifest), folder(sealed) {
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
