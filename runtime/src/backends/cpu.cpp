#include "backends/cpu.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <atomic>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

// Below this, a model's operators are so short that sharing them between threads costs more than it gains.
constexpr double kTinyModelFlops = 1e8;
// Whole clips scale better than shared operators, but each thread may need a copy of the model. These must fit in this.
constexpr size_t kCopiesBytes = 256 << 20;
constexpr char kWork[] = "work.json";

size_t usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace

CpuBackend::CpuBackend(const Bundle& bundle, const Options& options)
    : Backend(bundle),
      file(bundle.file_of("onnxruntime", "graph")),
      threads(options.threads ? options.threads : usable_cores()) {
  utsname system{};
  uname(&system);
  device = concat(system.machine, " CPU");
  max_batch = options.max_batch ? options.max_batch : SIZE_MAX;
  const bool tiny = bundle.folder.lists(kWork) && bundle.folder.json(kWork)["flops"].number() < kTinyModelFlops;
  runs_shared = threads > 1 && !tiny;
  runs_alone = !runs_shared || bundle.folder.size_of(file) <= kCopiesBytes / threads;
}

void CpuBackend::run(const Batch& batch) {
  const size_t count = batch.clips.size();
  const bool shared = runs_shared && (2 * count <= threads || !runs_alone);
  if (count == 1) return run_part(batch, shared);
  const size_t side_by_side = shared ? 1 : std::min(threads, count);
  // Several runs a thread, so that the threads finish together.
  const size_t size = side_by_side > 1 ? std::clamp<size_t>(count / (4 * side_by_side), 1, clips_a_run) : clips_a_run;
  std::atomic<size_t> taken{0};
  workers_.share(side_by_side - 1, [&] {
    for (size_t start; (start = taken.fetch_add(size)) < count;) run_part(batch.part(start, size), shared);
  });
}

}  // namespace edgegcn::detail
