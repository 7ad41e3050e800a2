#include "conformance/shrink/shrink.h"

#include "conformance/random/series.h"
#include "conformance/shrink/simplify.h"

namespace ptspec::shrink {

Checkpoint shrink(Checkpoint failing, const random::Features& allowed,
                  const std::function<bool(const Checkpoint&)>& fails, size_t most_tries) {
  std::vector<Simplification> steps = simplifications(failing);
  // After a success the search goes on from the same place in the new list, since the steps before
  // it have just been in vain. It ends when a whole round is.
  size_t next = 0;
  for (size_t in_vain = 0; in_vain < steps.size() && most_tries > 0;) {
    next %= steps.size();
    Checkpoint simpler = failing;
    steps[next](simpler);
    const bool tried = random::is_within(simpler, allowed);
    most_tries -= tried ? 1 : 0;
    if (tried && fails(simpler)) {
      failing = std::move(simpler);
      const size_t before = std::exchange(steps, simplifications(failing)).size();
      next = steps.size() * 2 < before ? 0 : next;
      in_vain = 0;
    } else {
      ++next;
      ++in_vain;
    }
  }
  return failing;
}

}  // namespace ptspec::shrink
