#include "conformance/runner/pool.h"

#include <algorithm>
#include <exception>
#include <future>
#include <mutex>
#include <vector>

#include "reference/io/stack.h"
#include "reference/support/limits.h"

namespace ptspec::runner {

size_t run_tasks(const Implementation& implementation, const Pace& pace, size_t count,
                 const std::function<bool(Adapter&, size_t)>& task,
                 std::vector<AdapterFault>* faults) {
  const Clock::time_point start = Clock::now();
  std::mutex mutex;
  size_t started = 0;
  size_t done = 0;
  bool stopped = false;
  std::exception_ptr error;

  const auto has_time = [&] {
    return !pace.time_limit ||
           Clock::now() - start < std::chrono::duration<double>(*pace.time_limit);
  };
  const auto work = [&, limits = LimitScope::current()] {
    const LimitScope scope(limits);
    guard_stack();
    try {
      Adapter adapter(implementation);
      std::unique_lock lock(mutex);
      while (!stopped && started < count && has_time()) {
        const size_t index = started++;
        lock.unlock();
        const bool go_on = task(adapter, index);
        lock.lock();
        stopped = stopped || !go_on;
        ++done;
        if (pace.progress) pace.progress(done, count);
      }
      lock.unlock();
      const std::vector<AdapterFault> own = adapter.finish();
      lock.lock();
      for (const AdapterFault& fault : own) {
        if (faults != nullptr && std::ranges::count(*faults, fault) == 0) faults->push_back(fault);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!error) error = std::current_exception();
      stopped = true;
    }
  };
  {
    std::vector<std::future<void>> threads;  // Each waits for its thread as it is destroyed.
    for (size_t job = 1; job < std::min(pace.jobs, count); ++job) {
      threads.push_back(std::async(std::launch::async, work));
    }
    work();
  }
  if (error) std::rethrow_exception(error);
  return done;
}

}  // namespace ptspec::runner
