#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "reference/object/graph.h"
#include "reference/pickle/dialect.h"
#include "reference/pickle/edge.h"
#include "reference/pickle/framer.h"
#include "reference/pickle/reduction.h"
#include "reference/support/limits.h"

namespace ptspec::pickle {

// Writes protocols 1 to 5. The methods have the names and the order of those in pickle.py, so that
// the two can be read side by side. Where the C pickler differs, there is a branch on `c_flavour_`.
class Pickler {
 public:
  Pickler(const Graph& graph, Sink& sink, const Dialect& dialect, Observer* observer = nullptr);
  virtual ~Pickler() = default;

  void dump(Ref obj);

 protected:
  // The id that stands for `obj` in the stream; absent to pickle it as usual.
  virtual Ref persistent_id(Ref obj);
  // For an object that is not in the dispatch table.
  virtual Reduction reduce_ex(Ref obj);
  // The very strings that a global gives as its __module__ and its __qualname__.
  virtual Ref module_of(Ref global);
  virtual Ref qualname_of(Ref global);

  // The caller's objects, and on top of them those that pickling creates.
  Graph& graph() { return graph_; }

 private:
  using Method = void (Pickler::*)(Ref obj);
  static Method dispatch(Kind kind);

  void memoize(Ref obj);
  void put(uint32_t idx);
  void get(uint32_t idx);
  void save(Ref obj, const Edge& edge = {}, bool save_persistent_id = true);
  void watch_for_repeats(Ref obj);
  void save_pers(Ref pid);
  void save_reduce(const Reduction& rv, Ref obj = {});
  void save_newobj_ex(const std::vector<Ref>& args);
  void save_newobj(const std::vector<Ref>& args);
  void save_state(const Reduction& rv, Ref obj);

  void save_none(Ref obj);
  void save_bool(Ref obj);
  void save_long(Ref obj);
  void save_float(Ref obj);
  void save_bytes(Ref obj);
  void save_bytearray(Ref obj);
  void save_str(Ref obj);
  void save_tuple(Ref obj);
  void save_list(Ref obj);
  void batch_appends(std::span<const Ref> items, bool exact_list);
  void save_dict(Ref obj);
  void batch_setitems(std::span<const Entry> items, bool exact_dict);
  void save_set(Ref obj);
  void save_frozenset(Ref obj);
  void save_global(Ref obj);
  void save_extension(uint32_t code);
  void save_nested_global(const Global& global);
  void save_toplevel_by_name(std::string_view module_name, std::string_view name);
  void save_type(Ref obj);

  // In pickler_effects.cpp
  void find_effects(Ref root);
  void save_with_effects(Ref obj);
  void save_effect(const Effect& effect, const Edge& edge);
  std::span<const Entry> without_late_items(Ref dict) const;
  void require_effects_saved() const;

  // What Python has in its syntax, or has no need of.
  void save_each(std::span<const Ref> items, size_t start, size_t count);
  void save_call(Ref obj, std::string_view module, std::string_view name, std::vector<Ref> args);
  Ref latin1_text(std::string_view data);
  void forget_from(size_t first_temporary);
  bool in_memo(Ref obj) const { return obj.id < memo_.size() && memo_[obj.id] != 0; }
  uint32_t memo_index(Ref obj) const { return memo_[obj.id] - 1; }
  InStep step(std::string_view name, std::string_view detail = {}) {
    if (observer_ == nullptr) return {};
    return {observer_, {name, detail}};
  }
  InStep save_step(Ref obj, const Edge& edge);
  void note(std::string_view name, std::string_view detail, Ref obj);

  Graph graph_;
  Framer framer_;
  Observer* observer_;
  int proto_;
  bool c_flavour_;
  bool dill_flavour_;
  Version python_;
  std::vector<uint32_t> memo_;  // By Ref: the memo index plus one.
  uint32_t memo_size_ = 0;
  std::set<Ref> effects_due_;
  std::map<Ref, size_t> late_items_;
  std::pair<Ref, std::string_view> latin1_;  // See latin1_text().
  size_t depth_ = 0;
  std::vector<bool> begun_;  // By Ref, but for temporaries.
  bool repeats_ = false;
  Budget budget_;
};

}  // namespace ptspec::pickle
