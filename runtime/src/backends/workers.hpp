// Threads that wait between batches, since starting one costs a good part of what a small model takes for a clip.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace edgegcn::detail {

class Workers {
 public:
  Workers();
  ~Workers();

  // Runs `work` on this thread, and on up to `helpers` others. Each call of `work` must take tasks until none is left,
  // because there may be no helpers: they can be slow to wake, or busy with another thread's batch.
  void share(size_t helpers, const std::function<void()>& work);

 private:
  struct State {
    std::mutex in_use, mutex;
    std::condition_variable wanted, finished;
    std::vector<std::thread> threads;
    const std::function<void()>* work = nullptr;
    size_t openings = 0, running = 0;
    std::exception_ptr error;
    bool closing = false;
  };

  static void help(State& state);

  const pid_t process_;  // A forked child has none of the threads.
  std::unique_ptr<State> state_ = std::make_unique<State>();
};

}  // namespace edgegcn::detail
