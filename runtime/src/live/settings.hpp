// The settings of live recognition, and the defaults that a model carries.
#pragma once

#include <vector>

#include "edgegcn_live.h"
#include "recognizer.hpp"

namespace edgegcn::detail {

using Settings = edgegcn_live_settings;

// How one class becomes events.
struct Action {
  double threshold, release, min_duration;
  bool by_one, by_two;  // Whether one person alone, or a pair, can perform it. Neither, for the background.
  bool returns;         // Whether it goes out from a pose and back again.
};

// What every track of one camera shares: the model's live profile, with the caller's settings applied.
struct Rules {
  Rules(const Recognizer& recognizer, const Settings& chosen);

  double step() const { return settings.window / static_cast<double>(samples - 1); }

  const edgegcn_description& model;
  const ClipFormat& format;
  Settings settings;
  size_t samples;    // In a window.
  double lookahead;  // Seconds from the moment that a window's score is about to its end.
  bool has_profile, scores_singles = false, scores_pairs = false;
  bool has_returns = false;  // Whether some action does, and the model has a `background` to tell rest by.
  size_t background = 0;
  std::vector<Action> actions;  // By class.
};

Settings default_settings(const Recognizer& recognizer);

}  // namespace edgegcn::detail
