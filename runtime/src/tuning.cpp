// The C interface of edgegcn_tuning.h.
#include <algorithm>
#include <cmath>

#include "backends/loaded_plan.hpp"
#include "c_boundary.hpp"
#include "edgegcn_tuning.h"

using namespace edgegcn::detail;

struct edgegcn_timer {
  SealedFolder folder;
  cuda::Session session;  // It keeps the GPU's context alive between runs, each of which has a session of its own.
};

namespace {

constexpr int kRunsAGraph = 16, kIntervals = 3;

// The graph's shortest time. Its launches are queued back to back, so no interval includes a wait for the host.
float shortest_milliseconds(cuda::Session& session, cuda::Handle graph) {
  static const cuda::Entry<float*, cuda::Handle, cuda::Handle> elapsed{"cuEventElapsedTime"};
  const cuda::Driver& driver = cuda::driver();
  cuda::Handle events[kIntervals + 1];
  for (cuda::Handle& event : events) {
    driver.create_event(&event, 0);
    session.on_close([event, &driver] { driver.destroy_event.unchecked(event); });
    driver.launch_graph(graph, session.stream);
    driver.record_event(event, session.stream);
  }
  session.wait();
  float shortest = INFINITY;
  for (int index = 0; index < kIntervals; ++index) {
    float milliseconds = 0;
    elapsed(&milliseconds, events[index], events[index + 1]);
    shortest = std::min(shortest, milliseconds);
  }
  return shortest;
}

void require_match(const Plan& plan, const edgegcn_buffer* buffers, size_t count) {
  const auto matches = [](const edgegcn_buffer& given, size_t bytes) { return given.data && given.bytes == bytes; };
  if (!count || count > plan.scratch.size() || !std::equal(buffers, buffers + count, plan.scratch.begin(), matches)) {
    fail(EDGEGCN_INPUT_ERROR, "expected buffers with the sizes of the plan's first scratch buffers");
  }
}

}  // namespace

edgegcn_status edgegcn_timer_open(const char* bundle, int device, edgegcn_timer** timer) {
  return guarded([&] {
    *required(timer, "timer") = nullptr;
    *timer = new edgegcn_timer{SealedFolder(required(bundle, "bundle")), cuda::Session(cuda::Gpu(device))};
  });
}

edgegcn_status edgegcn_timer_run(edgegcn_timer* timer, const char* plan, size_t clips, size_t persons,
                                 const edgegcn_buffer* buffers, size_t count, double* microseconds) {
  return guarded([&] {
    const cuda::Gpu& gpu = required(timer, "timer")->session.gpu;
    const Choice choice{Plan(timer->folder, required(plan, "plan")), gpu.sm};
    require_match(choice.plan, required(buffers, "buffers"), count);
    if (!clips || !persons || clips > choice.most_clips(persons)) {
      fail(EDGEGCN_INPUT_ERROR, "one launch cannot take ", clips, " clips of ", persons, " persons");
    }
    cuda::Session session(gpu);
    const cuda::Session::Current current(session);
    const size_t rows = clips * persons;
    const LoadedPlan loaded(session, timer->folder, choice, rows);
    const auto run = [&](cuda::Queue& queue) { loaded.launch(queue, clips, persons, loaded.scratch[0], 0); };

    cuda::StreamQueue stream(session.stream);
    for (size_t index = 0; index < count; ++index) {
      const auto [data, bytes] = buffers[index];
      for (size_t row = 0; row < rows; ++row) stream.copy_in(loaded.scratch[index] + row * bytes, data, bytes);
    }
    run(stream);
    const edgegcn_buffer& result = buffers[count - 1];
    stream.copy_out(result.data, loaded.scratch[count - 1] + (rows - 1) * result.bytes, result.bytes);
    session.wait();

    const cuda::Handle graph = session.build_graph([&](cuda::Queue& queue) {
      for (int repeat = 0; repeat < kRunsAGraph; ++repeat) run(queue);
    });
    *required(microseconds, "microseconds") = 1000.0 * shortest_milliseconds(session, graph) / kRunsAGraph;
  });
}

void edgegcn_timer_close(edgegcn_timer* timer) { delete timer; }
