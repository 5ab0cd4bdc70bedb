#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "input/clips.hpp"
#include "failure.hpp"

namespace edgegcn::detail {
namespace {

using Frames = std::vector<size_t>;
constexpr size_t kNoFrame = SIZE_MAX;

bool samples(const ClipFormat& wanted) { return wanted.fit == Fit::sample || wanted.fit == Fit::sample_pairs; }

Frames first_frames(size_t count) {
  Frames frames(count);
  std::iota(frames.begin(), frames.end(), 0);
  return frames;
}

struct Person {
  const float* pose(size_t frame) const { return keypoints + frame * pose_floats; }

  size_t slot;
  const float* keypoints;
  size_t pose_floats;
  Frames seen;
  double rank;
};

using Persons = std::vector<Person>;

Persons find_persons(const float* keypoints, const edgegcn_clip& clip, const ClipFormat& wanted) {
  Persons persons;
  for (size_t slot = 0; slot < clip.persons; ++slot) {
    Person person{slot, keypoints + slot * clip.frames * wanted.pose_floats(), wanted.pose_floats(), {}, 0};
    for (size_t frame = 0; frame < clip.frames; ++frame) {
      if (any_nonzero(person.pose(frame), person.pose_floats)) person.seen.push_back(frame);
    }
    if (!person.seen.empty()) persons.push_back(std::move(person));
  }
  if (persons.empty()) fail(EDGEGCN_INPUT_ERROR, kNobody);
  if (persons.size() > wanted.persons) {
    fail(EDGEGCN_INPUT_ERROR, "the clip has ", persons.size(), " persons; the model takes at most ", wanted.persons);
  }
  return persons;
}

// 2s-AGCN's measure for ordering persons: the summed spread of each coordinate.
double liveliness(const Person& person, const ClipFormat& wanted) {
  // A sum for each joint and channel, so that the loop is vectorised.
  std::vector<double> sums(person.pose_floats), squares(person.pose_floats);
  for (size_t frame : person.seen) {
    const float* pose = person.pose(frame);
    for (size_t at = 0; at < sums.size(); ++at) {
      sums[at] += pose[at];
      squares[at] += double{pose[at]} * pose[at];
    }
  }
  const double points = static_cast<double>(person.seen.size() * wanted.joints);
  double spread = 0;
  for (size_t axis = 0; axis < wanted.dimensions; ++axis) {
    double sum = 0, square = 0;
    for (size_t at = axis; at < sums.size(); at += wanted.channels()) {
      sum += sums[at];
      square += squares[at];
    }
    spread += std::sqrt(std::max(square / points - (sum / points) * (sum / points), 0.0));
  }
  return spread;
}

void put_main_person_first(Persons& persons, const ClipFormat& wanted) {
  if (persons.size() == 1) return;
  for (Person& person : persons) {
    person.rank = samples(wanted) ? static_cast<double>(person.seen.size()) : liveliness(person, wanted);
  }
  std::stable_sort(persons.begin(), persons.end(), [](const Person& a, const Person& b) { return a.rank > b.rank; });
}

// Fills `frames` poses from the `source` frames, repeating them if they are too few.
void take(const Person& person, const Frames& source, size_t frames, float* out) {
  for (size_t step = 0; step < frames; ++step) {
    const size_t frame = source[step % source.size()];
    out = frame == kNoFrame ? std::fill_n(out, person.pose_floats, 0.0f)
                            : std::copy_n(person.pose(frame), person.pose_floats, out);
  }
}

// Interpolates linearly, keeping the first and last frame.
void resample(const Person& person, const Frames& source, const ClipFormat& wanted, float* out) {
  const size_t last = source.size() - 1;
  const double stride = static_cast<double>(last) / static_cast<double>(std::max<size_t>(wanted.frames - 1, 1));
  for (size_t step = 0; step < wanted.frames; ++step, out += person.pose_floats) {
    const double position = static_cast<double>(step) * stride;
    const auto before = static_cast<size_t>(position);
    const auto share = static_cast<float>(position - static_cast<double>(before));
    blend(person.pose(source[before]), person.pose(source[std::min(before + 1, last)]), share, wanted, out);
  }
}

Frames occupied_frames(const Persons& persons) {
  Frames occupied;
  for (const Person& person : persons) {
    Frames both;
    std::set_union(occupied.begin(), occupied.end(), person.seen.begin(), person.seen.end(), std::back_inserter(both));
    occupied = std::move(both);
  }
  return occupied;
}

// 2s-AGCN's frame order: a late starter's frames are packed to the front. Others keep their gaps.
Frames looped(const Person& person, const Frames& timeline) {
  if (person.seen.front() != timeline.front()) return person.seen;
  return {timeline.begin(), std::upper_bound(timeline.begin(), timeline.end(), person.seen.back())};
}

// PYSKL's frame order without its randomness: a short clip repeats, and a long one gives the middles of equal parts.
// In pairs, each chosen frame is followed by the clip's next, so that a model can measure the motion at that moment.
Frames sampled(const Frames& seen, const ClipFormat& wanted) {
  const bool in_pairs = wanted.fit == Fit::sample_pairs;
  const size_t count = in_pairs ? (wanted.frames + 1) / 2 : wanted.frames;
  Frames chosen;
  for (size_t step = 0; step < count; ++step) {
    const size_t at = seen.size() < count ? step % seen.size() : (2 * step + 1) * seen.size() / (2 * count);
    chosen.push_back(seen[at]);
    if (in_pairs) chosen.push_back(at + 1 < seen.size() ? seen[at + 1] : kNoFrame);
  }
  return chosen;
}

// Persons keep their slots if the model has them all.
std::vector<float> pad(const Persons& persons, size_t frames, const ClipFormat& wanted) {
  const bool keep_slots = persons.back().slot < wanted.persons;
  const Frames all = first_frames(frames);
  std::vector<float> fitted((keep_slots ? persons.back().slot + 1 : persons.size()) * wanted.person_floats());
  for (size_t index = 0; index < persons.size(); ++index) {
    float* out = &fitted[(keep_slots ? persons[index].slot : index) * wanted.person_floats()];
    frames > wanted.frames ? resample(persons[index], all, wanted, out) : take(persons[index], all, frames, out);
  }
  return fitted;
}

}  // namespace

void blend(const float* early, const float* late, float share, const ClipFormat& format, float* out) {
  const size_t floats = format.pose_floats(), channels = format.channels();
  for (size_t at = 0; at < floats; ++at) out[at] = early[at] + share * (late[at] - early[at]);
  for (size_t at = 0; at < floats; at += channels) {
    if (any_nonzero(early + at, channels) && any_nonzero(late + at, channels)) continue;
    std::copy_n((share < 0.5f ? early : late) + at, channels, out + at);
  }
}

std::vector<float> fit_clip(const edgegcn_clip& clip, const ClipFormat& wanted) {
  std::vector<float> storage;
  Persons persons = find_persons(check_clip(clip, wanted, storage), clip, wanted);
  if (wanted.fit == Fit::pad) return pad(persons, clip.frames, wanted);
  put_main_person_first(persons, wanted);
  const bool loops_whole = wanted.fit == Fit::loop && clip.frames <= wanted.frames;
  const Frames timeline = samples(wanted) ? sampled(persons[0].seen, wanted)
                          : loops_whole   ? first_frames(clip.frames)
                                          : occupied_frames(persons);
  std::vector<float> fitted(persons.size() * wanted.person_floats());
  float* out = fitted.data();
  for (const Person& person : persons) {
    if (samples(wanted)) {
      take(person, timeline, wanted.frames, out);
    } else if (wanted.fit == Fit::loop && timeline.size() <= wanted.frames) {
      take(person, looped(person, timeline), wanted.frames, out);
    } else {
      resample(person, timeline, wanted, out);
    }
    // Choosing frames can step over a person who is seen only briefly.
    if (any_nonzero(out, wanted.person_floats())) out += wanted.person_floats();
  }
  fitted.resize(out - fitted.data());
  return fitted;
}

}  // namespace edgegcn::detail
