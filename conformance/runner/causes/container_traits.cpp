#include "conformance/runner/causes/container_traits.h"

#include <set>

#include "reference/pickle/unpickler.h"

namespace ptspec::runner {
namespace {

using pickle::Op;

// Only the containers of tensors count, since a reader passes a file whatever it makes of the rest.
class ContainerWatcher final : public pickle::LoadObserver {
 public:
  explicit ContainerWatcher(Traits& traits) : traits_(traits) {}

  void note_storage(Ref storage) { last_storage_ = storage; }
  void expect_storage_keys() { lists_keys_ = true; }

  void before(const pickle::Instruction& now, const pickle::Stack& stack) override {
    const std::span<const Ref> all = stack.all();
    if (!all.empty() && stack.is_fetched(all.size() - 1)) {
      fetched_.insert(all.back());
      if (of_tensors_.contains(all.back())) note_twice();
    }
    const bool is_list = now.op == Op::APPEND || now.op == Op::APPENDS;
    if (!is_list && now.op != Op::SETITEM && now.op != Op::SETITEMS) return;
    const size_t items = now.op == Op::APPEND ? 1 : now.op == Op::SETITEM ? 2 : stack.size();
    if (items < all.size()) fill(all[all.size() - items - 1], is_list);
  }

 private:
  void fill(Ref container, bool is_list) {
    if (of_tensors_.contains(container)) {
      note(is_list ? "a list of tensors or storage keys that is filled in several batches"
                   : "a dict of tensors that is filled in several batches");
    }
    // Objects are numbered as they are made, and a container is made before its items.
    if (!lists_keys_ && (!last_storage_ || last_storage_.id < container.id)) return;
    of_tensors_.insert(container);
    if (fetched_.contains(container)) note_twice();
  }

  void note_twice() { note("a list or a dict of tensors that occurs twice"); }
  void note(const char* phrase) { traits_.insert({Trait::Kind::Form, phrase}); }

  Traits& traits_;
  Ref last_storage_;
  bool lists_keys_ = false;
  std::set<Ref> of_tensors_;
  std::set<Ref> fetched_;
};

}  // namespace

void add_container_traits(const Blob& bytes, uint64_t start, Traits& traits) {
  Graph graph;
  ContainerWatcher watcher(traits);
  const pickle::PersistentLoad stand_in = [&](Ref /*pid*/) {
    const Ref storage = graph.add(Storage{});
    watcher.note_storage(storage);
    return storage;
  };
  pickle::Scanner scanner(bytes, start, pickle::Scanner::Payloads::Head);
  const auto load = [&] {
    pickle::History history;
    pickle::Unpickler(graph, scanner, stand_in, history, watcher, ptspec::Budget(bytes.size()))
        .load();
  };
  load();
  if (start == 0) return;
  // In a legacy file, the next pickle lists the storages.
  watcher.expect_storage_keys();
  load();
}

}  // namespace ptspec::runner
