#include "backends/workers.hpp"

#include <unistd.h>

#include <utility>

namespace edgegcn::detail {
namespace {

std::exception_ptr attempt(const std::function<void()>& work) try {
  work();
  return nullptr;
} catch (...) {
  return std::current_exception();
}

}  // namespace

Workers::Workers() : process_(getpid()) {}

Workers::~Workers() {
  if (getpid() != process_) {
    state_.release();  // Destroying it would wait for ever for the parent's threads.
    return;
  }
  {
    const std::lock_guard lock(state_->mutex);
    state_->closing = true;
  }
  state_->wanted.notify_all();
  for (std::thread& thread : state_->threads) thread.join();
}

void Workers::share(size_t helpers, const std::function<void()>& work) {
  State& state = *state_;
  std::unique_lock mine(state.in_use, std::defer_lock);
  if (!helpers || getpid() != process_ || !mine.try_lock()) return work();
  while (state.threads.size() < helpers) state.threads.emplace_back(help, std::ref(state));

  std::unique_lock lock(state.mutex);
  state.work = &work;
  state.openings = helpers;
  lock.unlock();
  state.wanted.notify_all();
  const std::exception_ptr error = attempt(work);

  lock.lock();
  state.openings = 0;
  state.finished.wait(lock, [&] { return !state.running; });
  const std::exception_ptr theirs = std::exchange(state.error, nullptr);
  if (error || theirs) std::rethrow_exception(error ? error : theirs);
}

void Workers::help(State& state) {
  std::unique_lock lock(state.mutex);
  while (true) {
    state.wanted.wait(lock, [&] { return state.openings || state.closing; });
    if (state.closing) return;
    --state.openings;
    ++state.running;
    lock.unlock();
    const std::exception_ptr error = attempt(*state.work);
    lock.lock();
    if (error) state.error = error;
    if (!--state.running) state.finished.notify_one();
  }
}

}  // namespace edgegcn::detail
