#include "conformance/cli/large_stack.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include <algorithm>
#include <future>

#include "reference/io/stack.h"
#include "reference/support/limits.h"

// The main thread changes its stack. A new thread would allocate more slowly, and a higher
// RLIMIT_STACK would pass to the adapters and hide their overflows.
namespace ptspec::cli {
namespace {

constexpr uint64_t kStackBytesPerLevel = 1536;
constexpr uint64_t kLargestStack = 4096 * limits::kMiB;

uint64_t soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

// Pages that are never touched cost nothing, except under a cap on the address space.
uint64_t wanted_stack_bytes() {
  const uint64_t levels = std::min(most_nesting(), kLargestStack / kStackBytesPerLevel);
  return std::min(levels * kStackBytesPerLevel, soft_limit(RLIMIT_AS) / 10);
}

std::packaged_task<int()>* task_to_start = nullptr;  // makecontext() can pass no pointer.

}  // namespace

int on_large_stack(const std::function<int()>& command) {
  guard_stack();
  const uint64_t bytes = wanted_stack_bytes();
  if (bytes <= soft_limit(RLIMIT_STACK)) return command();
  void* stack = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return command();

  std::packaged_task<int()> task(command);
  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack, .ss_size = bytes};
  callee.uc_link = &caller;
  makecontext(&callee, [] { (*task_to_start)(); }, 0);
  NestingGuard::set_stack_end(stack);
  task_to_start = &task;
  swapcontext(&caller, &callee);
  task_to_start = nullptr;
  munmap(stack, bytes);
  return task.get_future().get();
}

}  // namespace ptspec::cli
