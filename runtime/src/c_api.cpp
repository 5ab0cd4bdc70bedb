// The C interface to bundles and clips.
#include <cstdio>

#include "backends/load.hpp"
#include "c_boundary.hpp"

namespace detail = edgegcn::detail;
using detail::guarded, detail::required;

namespace {

// Of a fixed size, so that reporting a failure cannot fail.
thread_local char last_error[4096];
thread_local ptrdiff_t last_error_clip = -1;
thread_local bool last_error_is_unavailable = false;

}  // namespace

edgegcn_status detail::report(edgegcn_status status, const char* message, ptrdiff_t clip, bool unavailable) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  last_error_clip = clip;
  last_error_is_unavailable = unavailable;
  return status;
}

void detail::check_callback(edgegcn_status status) {
  if (status == EDGEGCN_OK) return;
  if (status != EDGEGCN_BACKEND_ERROR) fail(status, "a callback failed");
  if (last_error_is_unavailable) throw Unavailable(last_error);
  fail(status, last_error);
}

edgegcn_status edgegcn_fail(const char* message, int unavailable) {
  return detail::report(EDGEGCN_BACKEND_ERROR, message ? message : "a callback failed", -1, unavailable);
}

const char* edgegcn_version() { return EDGEGCN_VERSION; }

const char* edgegcn_last_error() { return last_error; }

ptrdiff_t edgegcn_last_error_clip() { return last_error_clip; }

int edgegcn_last_error_is_unavailable() { return last_error_is_unavailable; }

edgegcn_status edgegcn_load(const char* bundle, const edgegcn_options* options, edgegcn_recognizer** recognizer) {
  return guarded([&] {
    *required(recognizer, "recognizer") = nullptr;
    const detail::Options given{options ? *options : edgegcn_options{}};
    const detail::Bundle opened(detail::SealedFolder(required(bundle, "bundle"), given.checksums));
    auto made = std::make_unique<edgegcn_recognizer>(opened, given);
    made->attach(load_backend(opened, given));
    if (!opened.expectations && !given.skip_input_check) {
      given.say(EDGEGCN_LOG_WARNING,
                "this bundle cannot check its input's units, axes or joints; "
                "if an earlier release wrote it, export its model.safetensors again");
    }
    *recognizer = made.release();
  });
}

edgegcn_status edgegcn_create(const char* manifest, const edgegcn_network* network, const edgegcn_options* options,
                              edgegcn_recognizer** recognizer) {
  return guarded([&] {
    *required(recognizer, "recognizer") = nullptr;
    const detail::Manifest parsed(detail::Json::parse(required(manifest, "manifest"), "the manifest"));
    auto made = std::make_unique<edgegcn_recognizer>(parsed, detail::Options{options ? *options : edgegcn_options{}});
    made->attach(network ? open_network(parsed, *network) : nullptr);
    *recognizer = made.release();
  });
}

edgegcn_status edgegcn_close(edgegcn_recognizer* recognizer) {
  return guarded([&] { required(recognizer, "recognizer")->close(); });
}

edgegcn_status edgegcn_streams_a_clip(const edgegcn_recognizer* recognizer, double* streams) {
  return guarded(
      [&] { *required(streams, "streams") = required(recognizer, "recognizer")->backend()->streams_a_clip(); });
}

void edgegcn_free(edgegcn_recognizer* recognizer) { delete recognizer; }

const edgegcn_description* edgegcn_describe(const edgegcn_recognizer* recognizer) {
  return recognizer ? &recognizer->description : nullptr;
}

edgegcn_status edgegcn_set_input_check(edgegcn_recognizer* recognizer, int on) {
  return guarded([&] { required(recognizer, "recognizer")->guard().checking = on; });
}

edgegcn_status edgegcn_set_log(edgegcn_recognizer* recognizer, edgegcn_log log, void* context) {
  return guarded([&] {
    required(recognizer, "recognizer")->guard().log.log = log;
    recognizer->guard().log.log_context = context;
  });
}

edgegcn_status edgegcn_predict(const edgegcn_recognizer* recognizer, const edgegcn_clip* clips, size_t count,
                               size_t* labels, float* probabilities, float* logits) {
  return edgegcn_predict_with_doubts(recognizer, clips, count, labels, probabilities, logits, nullptr);
}

edgegcn_status edgegcn_predict_with_doubts(const edgegcn_recognizer* recognizer, const edgegcn_clip* clips,
                                           size_t count, size_t* labels, float* probabilities, float* logits,
                                           const char** doubts) {
  return edgegcn_predict_part(recognizer, clips, count, 0, labels, probabilities, logits, doubts);
}

edgegcn_status edgegcn_predict_part(const edgegcn_recognizer* recognizer, const edgegcn_clip* clips, size_t count,
                                    size_t first, size_t* labels, float* probabilities, float* logits,
                                    const char** doubts) {
  return guarded([&] {
    required(recognizer, "recognizer");
    if (count) recognizer->predict(required(clips, "clips"), count, first, {labels, probabilities, logits, doubts});
  });
}

edgegcn_status edgegcn_fit(const edgegcn_recognizer* recognizer, const edgegcn_clip* clip, float* fitted,
                           size_t* persons) {
  return guarded([&] {
    required(persons, "persons");
    *persons = required(recognizer, "recognizer")->fit(*required(clip, "clip"), required(fitted, "fitted"));
  });
}

edgegcn_status edgegcn_enqueue(const edgegcn_recognizer* recognizer, const float* fitted, size_t count, size_t persons,
                               float* logits, void* stream) {
  return guarded([&] {
    required(recognizer, "recognizer");
    if (count) recognizer->enqueue(required(fitted, "fitted"), count, persons, required(logits, "logits"), stream);
  });
}
