#include "bundle/manifest.hpp"

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

// Far above what export allows, and low enough that no product of them overflows.
constexpr size_t kMostLayoutJoints = 1024, kMaxFrames = 1 << 20, kMostSlots = 256, kMaxLabels = 1 << 20;

ClipFormat read_clip_format(const Json& json) {
  ClipFormat clip;
  clip.layout = json["layout"]["name"].text();
  const Json joints = json["layout"]["joints"];
  clip.joints = joints.keys().size();
  if (clip.joints < 1 || clip.joints > kMostLayoutJoints) joints.reject(concat("1 to ", kMostLayoutJoints, " joints"));
  clip.dimensions = json["dimensions"].integer(2, 3);
  clip.confidence = json["confidence"].flag();
  clip.frames = json["frames"].integer(1, kMaxFrames);
  clip.persons = json["persons"].integer(1, kMostSlots);
  clip.fit = static_cast<Fit>(json["fit"].one_of(kFitNames));
  return clip;
}

}  // namespace

Manifest::Manifest(const Json& json) : json(json), clip(read_clip_format(json["clip"])) {
  for (const Json& label : json["labels"].items(1, kMaxLabels)) labels.push_back(label.text());
  fps = json.has("fps") ? json["fps"].number() : 0;
  action_seconds = json.has("action_seconds") ? json["action_seconds"].number() : 0;
  seen_share = json.has("seen_share") ? json["seen_share"].number() : 1;
  if (json.has("background")) background = json["background"].text();
  if (json.has("expectations")) expectations.emplace(json["expectations"], clip);
  if (json.has("axes")) axes = json["axes"].text();
  if (json.has("scale")) {
    for (const Json& factor : json["scale"].items(0, clip.dimensions)) scale.push_back(factor.number());
  }
}

}  // namespace edgegcn::detail
