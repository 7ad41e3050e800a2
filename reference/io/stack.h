#pragma once

namespace ptspec {

// Tells NestingGuard where this thread's stack ends. Only the first call on a thread costs
// anything.
void guard_stack();

}  // namespace ptspec
