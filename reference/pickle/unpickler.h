#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reference/object/walk.h"
#include "reference/pickle/machine.h"
#include "reference/pickle/scanner.h"
#include "reference/pickle/unpickle.h"
#include "reference/support/text.h"

namespace ptspec::pickle {

// The stack machine behind unpickle(). Its load_* methods are named after those of pickle.py.
class Unpickler {
 public:
  Unpickler(Graph& graph, const Blob& source, uint64_t start, const PersistentLoad& persistent_load)
      : graph_(graph), scanner_(source, start), persistent_load_(persistent_load) {}

  Unpickled load();

 private:
  // Against limits::kObjects. A call or a global takes the memory of several plain values.
  static constexpr uint64_t kCostOfCall = 3;

  // In unpickler.cpp
  void step();
  void dispatch();
  void load_proto();
  void load_frame();
  void load_persid(Ref pid);
  void load_int();
  void load_long();
  void load_python2_str(std::string_view bytes);
  void load_readonly_buffer();
  void load_pop();
  void load_mark();
  void push(Ref value);
  void put(int64_t index);
  void fetch(Ref value);
  Ref str(std::string_view text);
  Ref decimal(std::string_view text);
  int64_t decimal_index();
  void need_protocol(int protocol);
  void spend(uint64_t cost);
  [[noreturn]] void fail(const char* rule, const std::string& cause) const;

  // In unpickler_calls.cpp
  Ref find_class(std::string_view module, std::string_view name);
  void load_stack_global();
  void load_ext();
  void load_obj();
  void instantiate(Ref cls, std::vector<Ref> args);
  void load_newobj(Ref kwargs);
  void load_reduce();
  void check_newobj(Ref func, Ref args);
  void expect_callable(Ref ref) const;
  Ref nested_global(Ref func, Ref args);
  void push_call(Object call);
  void keep_state_setter(Ref popped);
  void load_build(Ref state);
  bool note_repeated_state(Ref earlier, Ref state);

  // In unpickler_containers.cpp
  void load_appends(const std::vector<Ref>& items);
  void load_setitems(const std::vector<Entry>& items);
  void load_additems(const std::vector<Ref>& items);
  std::vector<Entry> pairs(const std::vector<Ref>& items) const;
  void note_lone_item(size_t size_before);
  void note_batch(size_t size);

  template <class T>
  const T& expect(Ref ref, const char* rule, std::string_view what) const {
    if (const T* value = graph_.get_if<T>(ref)) return *value;
    fail(rule, "expected " + std::string(what) + ", found " + summary(graph_, ref));
  }

  template <class T>
  T parsed(std::optional<T> value, const char* rule) const {
    if (!value) fail(rule, "the argument " + repr(now_.bytes) + " is malformed");
    return std::move(*value);
  }

  Graph& graph_;
  Scanner scanner_;
  const PersistentLoad& persistent_load_;
  Stack stack_;
  Memo memo_;
  Instruction now_;
  Op previous_ = Op::STOP;
  Op before_previous_ = Op::STOP;
  uint64_t spent_ = 0;
  std::map<int64_t, Ref> extensions_;
  std::set<Ref> ending_full_;
  Unpickled result_;
};

}  // namespace ptspec::pickle
