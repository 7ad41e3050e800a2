#pragma once

namespace ptspec {

// Removes the hidden files of unfinished saves, for a program that is about to die of a signal. It
// is safe to call from a handler.
void remove_named_drafts() noexcept;

}  // namespace ptspec
