// What the GPU back ends share: pinned buffers, and a CUDA graph for each shape of batch.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "backends/backend.hpp"
#include "backends/cuda_session.hpp"

namespace edgegcn::detail {

// All memory is taken at load. Calls share it, so they take turns: on the host by a lock, on the GPU by an event.
class GraphedBackend : public Backend {
 public:
  void enqueue(const float* fitted, size_t count, size_t persons, float* logits, void* stream) override;

 protected:
  GraphedBackend(const Bundle& bundle, const cuda::Gpu& gpu, size_t max_batch, const Options& options);
  ~GraphedBackend() override;

  // Queues the work from `device_keypoints` to `device_logits`.
  virtual void launch(cuda::Queue& queue, size_t clips, size_t persons) = 0;
  // The size of batch whose graph runs this many clips. Its extra rows are computed and dropped.
  virtual size_t padded(size_t clips) const { return clips; }
  // For work that cannot be built from nodes. A graph that has not been recorded is built when it is first needed.
  void record_graphs(size_t clips, size_t persons);

  cuda::Session session;
  cuda::Pointer device_keypoints, device_logits;

 private:
  enum class Memory { host, device };

  void run(const Batch& batch) override;
  cuda::Handle graph(Memory memory, size_t clips, size_t persons);
  void queue_call(cuda::Queue& queue, Memory memory, size_t clips, size_t persons);
  void wait_for_enqueued();
  size_t keypoint_bytes(size_t clips, size_t persons) const;
  size_t logit_bytes(size_t clips) const;

  const bool spin_;
  // Where a graph finds the host's clips. An integrated GPU reads the pinned buffers directly, so nothing is copied.
  const Memory host_memory_;
  std::mutex mutex_;
  std::map<std::tuple<Memory, size_t, size_t>, cuda::Handle> graphs_;
  float *pinned_keypoints_, *pinned_logits_;
  cuda::Handle enqueued_;  // Follows the latest work on a caller's stream.
  bool has_enqueued_ = false;
};

}  // namespace edgegcn::detail
