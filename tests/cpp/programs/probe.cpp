// Serves the tests' requests, so that one sanitized process can answer thousands. See ../probe.py.
#include <edgegcn.hpp>
#include <future>
#include <iostream>
#include <optional>

namespace {

using Floats = std::vector<float>;

std::string read_line() {
  std::string line;
  std::getline(std::cin >> std::ws, line);
  return line;
}

edgegcn::Clip read_clip(Floats& keypoints) {
  edgegcn::Clip clip{};
  std::cin >> clip.persons >> clip.frames >> clip.joints >> clip.channels;
  keypoints.resize(clip.persons * clip.frames * clip.joints * clip.channels);
  std::cin.ignore().read(reinterpret_cast<char*>(keypoints.data()), keypoints.size() * sizeof(float));
  clip.keypoints = keypoints.data();
  return clip;
}

// Twenty threads' logits for the clip, five times each.
Floats predict_in_threads(const edgegcn::Recognizer& recognizer, const edgegcn::Clip& clip) {
  std::vector<std::future<Floats>> threads;
  for (int thread = 0; thread < 20; ++thread) {
    threads.push_back(std::async(std::launch::async, [&] { return recognizer.predict({5, clip}).logits; }));
  }
  Floats all;
  for (auto& thread : threads) {
    for (float logit : thread.get()) all.push_back(logit);
  }
  return all;
}

// The clip's doubt, or nothing.
std::string doubt_of(const edgegcn::Recognizer& recognizer, const edgegcn::Clip& clip) {
  const char* doubt = recognizer.predict({clip}).doubts[0];
  return doubt ? doubt : "";
}

void reply(int status, const void* bytes, size_t size) {
  std::cout << status << ' ' << size << '\n';
  std::cout.write(static_cast<const char*>(bytes), size).flush();
}

}  // namespace

int main() {
  std::optional<edgegcn::Recognizer> recognizer;
  for (std::string request; std::cin >> request;) {
    try {
      Floats keypoints, answer;
      if (request == "load") {
        const std::string backend = read_line();
        edgegcn::Options options{};
        options.backend = backend.c_str();
        options.threads = 1;
        recognizer.emplace(read_line(), options);
      } else if (request == "doubt") {
        const std::string doubt = doubt_of(recognizer.value(), read_clip(keypoints));
        reply(EDGEGCN_OK, doubt.data(), doubt.size());
        continue;
      } else {
        const edgegcn::Clip clip = read_clip(keypoints);
        answer = request == "fit" ? recognizer.value().fit(clip) : predict_in_threads(recognizer.value(), clip);
      }
      reply(EDGEGCN_OK, answer.data(), answer.size() * sizeof(float));
    } catch (const edgegcn::Error& error) {
      const std::string message = error.what();
      reply(error.status, message.data(), message.size());
    }
  }
}
