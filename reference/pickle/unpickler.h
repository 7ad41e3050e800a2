#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reference/object/walk.h"
#include "reference/pickle/history.h"
#include "reference/pickle/machine.h"
#include "reference/pickle/scanner.h"
#include "reference/pickle/unpickle.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::pickle {

// The stack machine. Its methods have the names and the order of those in pickle.py's _Unpickler.
// The scanner has read each opcode's argument, so many of them differ only in name.
class Unpickler {
 public:
  Unpickler(Graph& graph, Scanner& scanner, const PersistentLoad& persistent_load, History& history,
            LoadObserver& observer, Budget budget)
      : graph_(graph),
        scanner_(scanner),
        persistent_load_(persistent_load),
        history_(history),
        observer_(observer),
        budget_(budget) {}

  Ref load();

 private:
  using Method = void (Unpickler::*)();
  static const std::array<Method, 256> kDispatch;

  Ref persistent_load(Ref pid);
  void load_proto();
  void load_frame();
  void load_persid();
  void load_binpersid();
  void load_none();
  void load_false();
  void load_true();
  void load_int();
  void load_binint();
  void load_binint1();
  void load_binint2();
  void load_long();
  void load_long1();
  void load_long4();
  void load_float();
  void load_binfloat();
  Ref decode_string(std::string bytes);
  void load_string();
  void load_binstring();
  void load_binbytes();
  void load_unicode();
  void load_binunicode();
  void load_binunicode8();
  void load_binbytes8();
  void load_bytearray8();
  void load_next_buffer();
  void load_readonly_buffer();
  void load_short_binstring();
  void load_short_binbytes();
  void load_short_binunicode();
  void load_tuple();
  void load_empty_tuple();
  void load_tuple1();
  void load_tuple2();
  void load_tuple3();
  void load_empty_list();
  void load_empty_dictionary();
  void load_empty_set();
  void load_frozenset();
  void load_list();
  void load_dict();
  void instantiate(Ref klass, std::vector<Ref> args);
  void load_inst();
  void load_obj();
  void load_newobj();
  void load_newobj_ex();
  void load_global();
  void load_stack_global();
  void load_ext1();
  void load_ext2();
  void load_ext4();
  void get_extension(int64_t code);
  Ref find_class(std::string_view module, std::string_view name);
  void load_reduce();
  void load_pop();
  void load_pop_mark();
  void load_dup();
  void load_get();
  void load_binget();
  void load_long_binget();
  void load_put();
  void load_binput();
  void load_long_binput();
  void load_memoize();
  void load_append();
  void load_appends();
  void load_setitem();
  void load_setitems();
  void load_additems();
  void load_build();
  void load_mark();
  void load_stop();

  // In unpickler_objects.cpp: where Python runs a call or a method, these record it in the graph.
  void call(Object recipe);
  void check_newobj(Ref func, Ref args);
  void expect_callable(Ref ref) const;
  Ref nested_global(Ref func, Ref args);
  bool take_as_state_setter(Ref popped);
  Ref change_top(size_t items);
  void extend(const std::vector<Ref>& items);
  void update(const std::vector<Entry>& items);
  void set_state(Ref state);
  bool is_repeat(Ref earlier, Ref state);
  std::vector<Entry> pairs(const std::vector<Ref>& items) const;

  // What Python has in its syntax, or has no need of.
  void append(Ref value);
  void fetch(Ref value);
  void put(int64_t index);
  std::string payload() const { return scanner_.payload(now_); }
  Ref str(std::string text);
  Ref decimal(std::string_view text);
  int64_t decimal_index();
  void spend(uint64_t cost) { budget_.spend(cost); }
  [[noreturn]] void fail(const char* rule, const std::string& cause) const;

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

  // A call or a global takes the memory of several plain values.
  static constexpr uint64_t kCostOfCall = 3;

  Graph& graph_;
  Scanner& scanner_;
  const PersistentLoad& persistent_load_;
  History& history_;
  LoadObserver& observer_;
  Budget budget_;
  Stack stack_;
  Memo memo_;
  int proto_ = 0;
  std::map<int64_t, Ref> extension_cache_;
  Ref value_;  // What STOP gives.

  const Instruction& now_ = scanner_.current();
  Op previous_ = Op::STOP;
  Op before_previous_ = Op::STOP;
};

}  // namespace ptspec::pickle
