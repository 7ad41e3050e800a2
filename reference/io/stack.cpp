#include "reference/io/stack.h"

#include <pthread.h>

#include <utility>

#include "reference/support/limits.h"

namespace ptspec {

void guard_stack() {
#ifdef __linux__
  thread_local bool known = false;
  if (std::exchange(known, true)) return;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* end = nullptr;
  size_t size = 0;
  if (pthread_attr_getstack(&attributes, &end, &size) == 0) NestingGuard::set_stack_end(end);
  pthread_attr_destroy(&attributes);
#endif
}

}  // namespace ptspec
