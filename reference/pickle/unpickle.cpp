#include "reference/pickle/unpickle.h"

#include "reference/pickle/effects.h"
#include "reference/pickle/hashable.h"
#include "reference/pickle/lift_builtins.h"
#include "reference/pickle/unpickler.h"

namespace ptspec::pickle {

Unpickled unpickle(Graph& graph, const Blob& source, uint64_t start,
                   const PersistentLoad& persistent_load, Budget budget) {
  Unpickled result;
  Scanner scanner(source, start, Scanner::Payloads::Head);
  DialectDetector detector(graph);
  result.root = Unpickler(graph, scanner, persistent_load, result.history, detector, budget).load();
  result.end = scanner.position();
  result.dialect = detector.finish(result.history);

  // Each of these needs to know what is shared, which only the end of the pickle tells.
  require_calls_in_order(graph, result.history);
  result.omission = keep_effects(graph, result.root, result.history);
  lift_builtins(graph, result);
  require_hashable_keys(graph);
  return result;
}

}  // namespace ptspec::pickle
