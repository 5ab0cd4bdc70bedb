#include "backends/load.hpp"

#include <algorithm>

#include "backends/fastest.hpp"
#include "backends/self_check.hpp"
#include "failure.hpp"

namespace edgegcn::detail {
namespace {

// In the order that "auto" tries them.
std::vector<Kind> known_kinds(const Options& options) {
  std::vector<Kind> kinds{{"fused", open_fused}, {"tensorrt", open_tensorrt}};
  const auto add_plugins = [&](bool on_gpu) {
    std::for_each_n(options.plugins, options.plugin_count, [&](const edgegcn_plugin& plugin) {
      const auto open = [plugin](const Bundle& bundle, const Options&) { return open_plugin(plugin, bundle); };
      if (bool(plugin.needs_gpu) == on_gpu) kinds.push_back({plugin.name, open});
    });
  };
  add_plugins(true);
  kinds.push_back({"onnxruntime", open_onnxruntime});
  kinds.push_back({"openvino", open_openvino});
  add_plugins(false);
  return kinds;
}

std::unique_ptr<Backend> open_checked(const Kind& kind, const Bundle& bundle, const Options& options) {
  // Both CPU back ends run the same file.
  if (!bundle.holds(kind.name == "openvino" ? "onnxruntime" : kind.name)) {
    throw Unavailable(concat("the bundle was exported without it (see `edgegcn export --backend ", kind.name, "`)"));
  }
  if (kind.name == "openvino") return open_fastest({kind, {kind.name, open_openvino_bf16}}, bundle, options);
  std::unique_ptr<Backend> backend = open_unchecked(kind, bundle, options);
  if (!options.skip_replay) check_once(bundle, *backend);
  return backend;
}

// For "auto", ONNX Runtime stands for whichever CPU back end is fastest here.
std::unique_ptr<Backend> open_best(const Kind& kind, const Bundle& bundle, const Options& options) {
  if (kind.name != "onnxruntime") return open_checked(kind, bundle, options);
  return open_fastest({kind, {"openvino", open_openvino}, {"openvino", open_openvino_bf16}}, bundle, options);
}

std::string known_names(const Options& options) {
  std::string names;
  for (const Kind& kind : known_kinds(options)) append(names, ", ", kind.name);
  return names;
}

std::unique_ptr<Backend> open_named(const std::string& name, const Bundle& bundle, const Options& options) {
  for (const Kind& kind : known_kinds(options)) {
    if (kind.name != name) continue;
    try {
      return open_checked(kind, bundle, options);
    } catch (const Unavailable& reason) {
      throw Unavailable(concat(name, " cannot run: ", reason.what()));
    } catch (const Failure& failure) {
      if (failure.status != EDGEGCN_BACKEND_ERROR) throw;
      fail(failure.status, name, " cannot run: ", failure.what());
    }
  }
  fail(EDGEGCN_INPUT_ERROR, "unknown back end '", name, "'; expected one of: auto, ", known_names(options));
}

std::unique_ptr<Backend> open_first(const Bundle& bundle, const Options& options) {
  std::vector<std::pair<edgegcn_log_level, std::string>> skipped;
  edgegcn_status status = EDGEGCN_BACKEND_ERROR;
  for (const Kind& kind : known_kinds(options)) {
    if (!bundle.holds(kind.name)) continue;
    try {
      std::unique_ptr<Backend> backend = open_best(kind, bundle, options);
      for (const auto& [level, reason] : skipped) options.say(level, "skipped " + reason);
      options.say(EDGEGCN_LOG_INFO, concat("running ", backend->name, " on ", backend->device));
      return backend;
    } catch (const Unavailable& reason) {
      skipped.emplace_back(EDGEGCN_LOG_INFO, concat(kind.name, ": ", reason.what()));
    } catch (const Failure& failure) {
      if (failure.status != EDGEGCN_BACKEND_ERROR && failure.status != EDGEGCN_VERIFICATION_ERROR) throw;
      if (failure.status == EDGEGCN_VERIFICATION_ERROR) status = failure.status;
      skipped.emplace_back(EDGEGCN_LOG_WARNING, concat(kind.name, ": ", failure.what()));
    }
  }
  std::string reasons;
  for (const auto& [level, reason] : skipped) append(reasons, "; ", reason);
  if (skipped.empty()) reasons = "the bundle holds none of " + known_names(options);
  fail(status, "no back end can run: ", reasons);
}

}  // namespace

std::unique_ptr<Backend> load_backend(const Bundle& bundle, const Options& options) {
  for (const auto& [name, value] :
       {std::pair{"device", options.device}, {"threads", options.threads}, {"max_batch", options.max_batch}}) {
    if (value < 0) fail(EDGEGCN_INPUT_ERROR, "expected ", name, " of 0 or more, got ", value);
  }
  const std::string name = options.backend ? options.backend : "auto";
  return name == "auto" ? open_first(bundle, options) : open_named(name, bundle, options);
}

}  // namespace edgegcn::detail
