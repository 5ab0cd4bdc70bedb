#include "backends/graphed.hpp"

#include <algorithm>

#include "failure.hpp"

namespace edgegcn::detail {

using cuda::driver;

GraphedBackend::GraphedBackend(const Bundle& bundle, const cuda::Gpu& gpu, size_t max_batch, const Options& options)
    : Backend(bundle),
      session(gpu),
      spin_(options.spin),
      host_memory_(gpu.integrated ? Memory::device : Memory::host) {
  this->max_batch = max_batch;
  precision = "FP16";
  device = concat(gpu.name, " (sm_", gpu.sm, ")");
  software = gpu.software;
  const cuda::Session::Current current(session);
  pinned_keypoints_ = session.pinned(max_batch * format.persons * format.person_floats());
  pinned_logits_ = session.pinned(max_batch * classes);
  device_keypoints =
      gpu.integrated ? session.mapped(pinned_keypoints_) : session.allocate(keypoint_bytes(max_batch, format.persons));
  device_logits = gpu.integrated ? session.mapped(pinned_logits_) : session.allocate(logit_bytes(max_batch));
  enqueued_ = session.event();
}

GraphedBackend::~GraphedBackend() {
  try {
    const cuda::Session::Current current(session);
    wait_for_enqueued();
  } catch (const std::exception&) {
    // The context is lost, so nothing is running in it.
  }
}

size_t GraphedBackend::keypoint_bytes(size_t clips, size_t persons) const {
  return clips * persons * format.person_floats() * sizeof(float);
}

size_t GraphedBackend::logit_bytes(size_t clips) const { return clips * classes * sizeof(float); }

void GraphedBackend::wait_for_enqueued() {
  if (has_enqueued_) driver().synchronise_event(enqueued_);
  has_enqueued_ = false;
}

void GraphedBackend::queue_call(cuda::Queue& queue, Memory memory, size_t clips, size_t persons) {
  if (memory == Memory::host) queue.copy_in(device_keypoints, pinned_keypoints_, keypoint_bytes(clips, persons));
  launch(queue, clips, persons);
  if (memory == Memory::host) queue.copy_out(pinned_logits_, device_logits, logit_bytes(clips));
}

void GraphedBackend::record_graphs(size_t clips, size_t persons) {
  for (const Memory memory : {host_memory_, Memory::device}) {
    cuda::Handle& graph = graphs_[{memory, clips, persons}];
    if (!graph) graph = session.record_graph([&](cuda::Queue& queue) { queue_call(queue, memory, clips, persons); });
  }
}

cuda::Handle GraphedBackend::graph(Memory memory, size_t clips, size_t persons) {
  const size_t rows = padded(clips);
  cuda::Handle& graph = graphs_[{memory, rows, persons}];
  if (!graph) graph = session.build_graph([&](cuda::Queue& queue) { queue_call(queue, memory, rows, persons); });
  return graph;
}

void GraphedBackend::run(const Batch& batch) {
  const std::lock_guard lock(mutex_);
  const cuda::Session::Current current(session);
  const cuda::Handle whole_call = graph(host_memory_, batch.clips.size(), batch.persons);
  wait_for_enqueued();
  gather(batch, pinned_keypoints_);
  driver().launch_graph(whole_call, session.stream);
  session.wait(spin_);
  scatter(batch, pinned_logits_);
}

// Copying on the device lets one graph serve any pointers, however they are aligned.
void GraphedBackend::enqueue(const float* fitted, size_t count, size_t persons, float* logits, void* stream) {
  const std::lock_guard lock(mutex_);
  const cuda::Session::Current current(session);
  int capture = 0;
  driver().capture_status(stream, &capture);
  if (capture != cuda::STREAM_CAPTURE_STATUS_NONE) {
    fail(EDGEGCN_INPUT_ERROR, "the stream is being captured; a call is already one CUDA graph");
  }
  const auto from = reinterpret_cast<cuda::Pointer>(fitted), to = reinterpret_cast<cuda::Pointer>(logits);
  if (has_enqueued_) driver().wait_for_event(stream, enqueued_, 0);
  for (size_t done = 0; done < count; done += max_batch) {
    const size_t clips = std::min(max_batch, count - done);
    const cuda::Handle network = graph(Memory::device, clips, persons);
    try {
      has_enqueued_ = true;
      driver().copy_on_device(device_keypoints, from + keypoint_bytes(done, persons), keypoint_bytes(clips, persons),
                              stream);
      driver().launch_graph(network, stream);
      driver().copy_on_device(to + logit_bytes(done), device_logits, logit_bytes(clips), stream);
    } catch (...) {
      driver().record_event.unchecked(enqueued_, stream);  // What was queued before the failure still runs.
      throw;
    }
    driver().record_event(enqueued_, stream);
  }
}

}  // namespace edgegcn::detail
