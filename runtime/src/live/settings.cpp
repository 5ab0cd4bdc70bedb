#include "live/settings.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr double kAssumedFps = 30, kAssumedActionSeconds = 2, kShortestWindow = 0.1, kMaxTracks = 100'000;
constexpr double kThreshold = 0.65, kRelease = 0.15, kMinDuration = 0.4;
// Of a class's own threshold.
constexpr double kReleaseShare = 0.5;
// Of the joints that the model usually saw, since one that was trained at a desk has never seen legs.
constexpr double kSeenEnough = 0.75;

struct Field {
  const char* name;
  double Settings::* value;
  double low = 0, high = 1e6;
  bool by_class = false;  // Whether NaN may stand for each class's own value.
};

constexpr Field kFields[] = {{"window", &Settings::window, kShortestWindow, 600},
                             {"rate", &Settings::rate, 0.1, 240},
                             {"smoothing", &Settings::smoothing},
                             {"threshold", &Settings::threshold, 0.01, 1, true},
                             {"release", &Settings::release, 0.01, 1, true},
                             {"min_duration", &Settings::min_duration, 0, 1e6, true},
                             {"min_seen", &Settings::min_seen, 0, 1},
                             {"min_motion", &Settings::min_motion},
                             {"max_gap", &Settings::max_gap, 0.01, 60},
                             {"max_speed", &Settings::max_speed},
                             {"pair_distance", &Settings::pair_distance}};

void require(const char* name, double value, double low, double high) {
  if (!(value >= low && value <= high)) {
    fail(EDGEGCN_INPUT_ERROR, "expected ", name, " from ", low, " to ", static_cast<int>(high), ", got ", value);
  }
}

const Settings& checked(const Settings& settings, const edgegcn_description& model) {
  for (const Field& field : kFields) {
    const double value = settings.*field.value;
    if (!(field.by_class && std::isnan(value))) require(field.name, value, field.low, field.high);
  }
  require("max_tracks", static_cast<double>(settings.max_tracks), 1, kMaxTracks);
  if (settings.release > settings.threshold) {
    fail(EDGEGCN_INPUT_ERROR, "expected a release of at most the threshold, ", settings.threshold, "; got ",
         settings.release);
  }
  if (settings.pair_distance && model.persons < 2) {
    fail(EDGEGCN_INPUT_ERROR, "this model takes one person, so it cannot score pairs; leave out pair_distance");
  }
  return settings;
}

std::optional<Json> profile_of(const Recognizer& recognizer) {
  return recognizer.manifest.json.has("live") ? std::optional(recognizer.manifest.json["live"]) : std::nullopt;
}

// A model that stretches its clips gets its own length. Any other gets the frame rate that it was trained at.
size_t window_samples(const ClipFormat& format, double fps, double window) {
  if (format.fit == Fit::resample) return format.frames;
  const double samples = std::floor(window * (fps ? fps : kAssumedFps) + 0.5) + 1;
  return static_cast<size_t>(std::max(2.0, std::min(static_cast<double>(format.frames), samples)));
}

Action read_action(const std::optional<Json>& profile, const char* label) {
  if (!profile || !(*profile)["actions"].has(label)) return {kThreshold, NAN, kMinDuration, true, !profile, false};
  const Json json = (*profile)["actions"][label];
  const bool by_two = json["persons"].integer(1, 2) == 2;
  return {json["threshold"].number(), NAN, json["min_duration"].number(), !by_two, by_two, json["returns"].flag()};
}

double unless_nan(double chosen, double otherwise) { return std::isnan(chosen) ? otherwise : chosen; }

}  // namespace

Settings default_settings(const Recognizer& recognizer) {
  const edgegcn_description& model = recognizer.description;
  const std::optional<Json> profile = profile_of(recognizer);
  Settings settings;
  settings.window = std::max(model.action_seconds ? model.action_seconds : kAssumedActionSeconds, kShortestWindow);
  settings.rate = 5;
  settings.smoothing = 0.2;
  settings.threshold = profile ? NAN : kThreshold;
  settings.release = profile ? NAN : kRelease;
  settings.min_duration = profile ? NAN : kMinDuration;
  settings.min_seen = kSeenEnough * model.seen_share;
  settings.min_motion = 0.015;
  settings.max_gap = 1;
  settings.max_speed = 5;
  settings.max_tracks = 256;
  settings.pair_distance = 0;
  if (!profile) return settings;
  const Json own = (*profile)["settings"];
  for (const Field& field : kFields) {
    if (own.has(field.name)) settings.*field.value = own[field.name].number();
  }
  if (own.has("max_tracks")) {
    settings.max_tracks = static_cast<size_t>(std::clamp(own["max_tracks"].number(), 1.0, kMaxTracks));
  }
  return settings;
}

Rules::Rules(const Recognizer& recognizer, const Settings& chosen)
    : model(recognizer.description),
      format(recognizer.format()),
      settings(checked(chosen, model)),
      samples(window_samples(format, model.fps, settings.window)) {
  const std::optional<Json> profile = profile_of(recognizer);
  has_profile = profile.has_value();
  lookahead = settings.window * (profile ? std::clamp((*profile)["lookahead"].number(), 0.0, 1.0) : 0.5);
  for (size_t label = 0; label < model.classes; ++label) {
    Action action = read_action(profile, model.labels[label]);
    action.threshold = unless_nan(settings.threshold, action.threshold);
    action.release = std::min(unless_nan(settings.release, kReleaseShare * action.threshold), action.threshold);
    action.min_duration = unless_nan(settings.min_duration, action.min_duration);
    if (model.labels[label] == model.background) {
      action.by_one = action.by_two = false;
      background = label;
    }
    has_returns |= action.returns && model.background;
    scores_singles |= action.by_one;
    scores_pairs |= action.by_two && settings.pair_distance > 0;
    actions.push_back(action);
  }
}

}  // namespace edgegcn::detail
