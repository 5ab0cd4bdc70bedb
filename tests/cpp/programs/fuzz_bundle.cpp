// For libFuzzer. An input is a manifest, a zero byte and a plan. They are sealed into the bundle that FUZZ_BUNDLE
// names, so that the checksums let them through to the readers.
#include <cstdlib>
#include <edgegcn.hpp>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "bundle/crc32.hpp"

namespace fs = std::filesystem;

namespace {

void seal(const fs::path& bundle) {
  std::string entries;
  for (const fs::path& path : fs::recursive_directory_iterator(bundle)) {
    if (!fs::is_regular_file(path) || path.filename() == "checksums.json") continue;
    std::ifstream file(path);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    entries += ",\"" + path.lexically_relative(bundle).string() + "\":{\"bytes\":" + std::to_string(bytes.size()) +
               ",\"crc32\":" + std::to_string(edgegcn::detail::crc32(bytes)) + "}";
  }
  std::ofstream(bundle / "checksums.json") << "{" << entries.substr(1) << "}";
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const fs::path bundle = std::getenv("FUZZ_BUNDLE");
  const std::string input(data, size);
  const size_t split = input.find('\0');
  std::ofstream(bundle / "manifest.json") << input.substr(0, split);
  std::ofstream(bundle / "plan.json") << input.substr(split + 1);
  seal(bundle);
  try {
    const edgegcn::Recognizer recognizer(bundle);
    const edgegcn::Description& model = recognizer.description();
    const std::vector<float> keypoints(3 * model.joints * model.channels, 1);
    recognizer.predict({70, {keypoints.data(), 1, 3, model.joints, model.channels}});
  } catch (const edgegcn::Error& error) {
    if (error.status > EDGEGCN_VERIFICATION_ERROR) throw;
  }
  return 0;
}
