// Raises an alarm from keypoints: edgegcn-alarm BUNDLE [LABEL] < FRAMES
// A line of FRAMES is a time in seconds, then every person's keypoints, separated by spaces. It stands in for your own
// pose estimator. People need no ids. LABEL is "fall" by default.
#include <algorithm>
#include <cstdio>
#include <edgegcn_live.hpp>
#include <iostream>
#include <iterator>
#include <sstream>

namespace {

// An alarm cannot wait for the event's end, so it is raised from `started`.
void raise_alarms(const edgegcn::Update& update, const std::string& label) {
  for (const edgegcn::Event& event : update.started) {
    if (event.label != label) continue;
    std::printf("ALARM: person %lld, %s at %.2f s\n", static_cast<long long>(event.track), event.label, event.start);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) throw std::runtime_error("usage: edgegcn-alarm BUNDLE [LABEL] < FRAMES");
  const std::string label = argc == 3 ? argv[2] : "fall";
  const edgegcn::Recognizer recognizer(argv[1]);
  const auto& model = recognizer.description();
  if (std::find(model.labels, model.labels + model.classes, label) == model.labels + model.classes) {
    throw std::runtime_error("the model has no label " + label);
  }

  edgegcn::Live live(recognizer);
  edgegcn::Linker linker;
  const size_t pose_size = model.joints * model.channels, dimensions = model.channels - (model.has_confidence ? 1 : 0);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream numbers(line);
    double time;
    if (!(numbers >> time)) throw std::runtime_error("expected a time at the start of each line");
    const std::vector<float> keypoints(std::istream_iterator<float>(numbers), {});
    if (!numbers.eof() || keypoints.size() % pose_size) {
      throw std::runtime_error("expected " + std::to_string(pose_size) + " numbers a person");
    }

    // The tracker takes coordinates without their confidences.
    std::vector<float> points;
    for (size_t at = 0; at < keypoints.size(); ++at) {
      if (at % model.channels < dimensions) points.push_back(keypoints[at]);
    }
    std::vector<edgegcn::Pose> people;
    const size_t count = keypoints.size() / pose_size;
    for (const int64_t track : linker.link(time, points.data(), count, model.joints, dimensions)) {
      people.push_back({track, &keypoints[people.size() * pose_size], model.joints, model.channels});
    }
    raise_alarms(live.push(time, people), label);
  }
  raise_alarms(live.finish(), label);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
