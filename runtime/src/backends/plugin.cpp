// A network that the program runs in a callback.
#include <cmath>

#include "backends/backend.hpp"
#include "c_boundary.hpp"

namespace edgegcn::detail {
namespace {

class CallbackBackend : public Backend {
 public:
  CallbackBackend(const Manifest& manifest, const edgegcn_network& network) : Backend(manifest), network_(network) {
    required(network.run, "the network's run");
    name = required(network.name, "the network's name");
    device = required(network.device, "the network's device");
    software = required(network.software, "the network's software");
    precision = required(network.precision, "the network's precision");
    max_batch = network.max_batch ? network.max_batch : SIZE_MAX;
  }

  ~CallbackBackend() override {
    if (network_.close) network_.close(network_.context);
  }

 private:
  void run(const Batch& batch) override {
    const size_t clips = batch.clips.size();
    std::vector<float> keypoints(clips * batch.persons * format.person_floats());
    std::vector<float> logits(clips * classes, NAN);  // So that a callback that writes nothing is noticed.
    gather(batch, keypoints.data());
    check_callback(network_.run(network_.context, keypoints.data(), clips, batch.persons, logits.data()));
    scatter(batch, logits.data());
  }

  const edgegcn_network network_;
};

}  // namespace

std::unique_ptr<Backend> open_network(const Manifest& manifest, const edgegcn_network& network) {
  return std::make_unique<CallbackBackend>(manifest, network);
}

std::unique_ptr<Backend> open_plugin(const edgegcn_plugin& plugin, const Bundle& bundle) {
  const std::string file = bundle.file_of(plugin.name, "module");
  bundle.folder.size_of(file);  // This refuses a file that has no checksum.
  edgegcn_network network{};
  const int sm = bundle.find(plugin.name, "module")[0].sm;
  check_callback(plugin.open(plugin.context, bundle.folder.path_of(file).c_str(), sm, &network));
  return open_network(bundle, network);
}

}  // namespace edgegcn::detail
