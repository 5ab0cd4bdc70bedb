#include "backends/load.hpp"

#include "failure.hpp"
#include "backends/self_check.hpp"

namespace edgegcn::detail {
namespace {

struct Kind {
  const char* name;
  Opener* open;  // Null if the build left it out.
};

// In the order that "auto" tries them.
constexpr Kind kKinds[] = {
    {"fused", open_fused},
#ifdef EDGEGCN_WITH_TENSORRT
    {"tensorrt", open_tensorrt},
#else
    {"tensorrt", nullptr},
#endif
#ifdef EDGEGCN_WITH_ONNXRUNTIME
    {"onnxruntime", open_onnxruntime},
#else
    {"onnxruntime", nullptr},
#endif
};

std::unique_ptr<Backend> open_checked(const Kind& kind, const Bundle& bundle, const Options& options) {
  if (!bundle.holds(kind.name)) {
    throw Unavailable(concat("the bundle was exported without it (see `edgegcn export --backend ", kind.name, "`)"));
  }
  if (!kind.open) throw Unavailable("libedgegcn was built without it (see docs/cpp.md)");
  std::unique_ptr<Backend> backend =
      bundle.stages.empty() ? kind.open(bundle, options) : open_cascade(kind.open, bundle, options);
  backend->name = kind.name;
  check_once(bundle, *backend);
  return backend;
}

std::string known_names() {
  std::string names;
  for (const Kind& kind : kKinds) append(names, ", ", kind.name);
  return names;
}

std::unique_ptr<Backend> open_named(const std::string& name, const Bundle& bundle, const Options& options) {
  for (const Kind& kind : kKinds) {
    if (kind.name != name) continue;
    try {
      return open_checked(kind, bundle, options);
    } catch (const Failure& failure) {
      if (failure.status != EDGEGCN_BACKEND_ERROR) throw;
      fail(failure.status, name, " cannot run: ", failure.what());
    }
  }
  fail(EDGEGCN_INPUT_ERROR, "unknown back end '", name, "'; expected one of: auto, ", known_names());
}

std::unique_ptr<Backend> open_first(const Bundle& bundle, const Options& options) {
  std::vector<std::pair<edgegcn_log_level, std::string>> skipped;
  edgegcn_status status = EDGEGCN_BACKEND_ERROR;
  for (const Kind& kind : kKinds) {
    if (!bundle.holds(kind.name)) continue;
    try {
      std::unique_ptr<Backend> backend = open_checked(kind, bundle, options);
      for (const auto& [level, reason] : skipped) options.say(level, "skipped " + reason);
      options.say(EDGEGCN_LOG_INFO, concat("running ", kind.name, " on ", backend->device));
      return backend;
    } catch (const Unavailable& reason) {
      skipped.emplace_back(EDGEGCN_LOG_INFO, concat(kind.name, ": ", reason.what()));
    } catch (const Failure& failure) {
      if (failure.status == EDGEGCN_STORAGE_ERROR) throw;
      if (failure.status == EDGEGCN_VERIFICATION_ERROR) status = failure.status;
      skipped.emplace_back(EDGEGCN_LOG_WARNING, concat(kind.name, ": ", failure.what()));
    }
  }
  std::string reasons;
  for (const auto& [level, reason] : skipped) append(reasons, "; ", reason);
  fail(status, "no back end can run: ", skipped.empty() ? "the bundle holds none of " + known_names() : reasons);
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
