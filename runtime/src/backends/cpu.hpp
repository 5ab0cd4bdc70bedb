// What the CPU back ends share: the bundle's FP32 ONNX model, and how a batch is divided between threads.
#pragma once

#include <string>

#include "backends/backend.hpp"
#include "backends/workers.hpp"

namespace edgegcn::detail {

// Threads either share each operator of a clip, or take whole clips side by side. A tiny model always runs side by
// side, and a huge one always shares. The rest share only when whole clips would leave half of the threads idle.
class CpuBackend : public Backend {
 protected:
  CpuBackend(const Bundle& bundle, const Options& options);

  // Runs a few clips, either with every thread or on this one alone. Several threads may call it at once.
  virtual void run_part(const Batch& part, bool shared) = 0;

  const std::string file;
  const size_t threads;
  bool runs_shared, runs_alone;  // Which kinds of `run_part` can happen.
  size_t clips_a_run = 1;

 private:
  void run(const Batch& batch) override;

  Workers workers_;
};

}  // namespace edgegcn::detail
