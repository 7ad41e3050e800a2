#pragma once

#include <set>

#include "reference/object/graph.h"
#include "reference/pickle/dialect.h"
#include "reference/pickle/history.h"
#include "reference/pickle/machine.h"
#include "reference/pickle/scanner.h"

namespace ptspec::pickle {

// Follows a load. What it is shown may yet prove to be a fault.
class LoadObserver {
 public:
  virtual ~LoadObserver() = default;
  virtual void before(const Instruction& instruction, const Stack& stack) = 0;
};

// What a stream gives away about the pickler that wrote it. No value depends on it.
struct DialectEvidence {
  int protocol = 1;         // A stream without PROTO does not say whether it is 0 or 1.
  int needed_protocol = 1;  // The lowest that can write it all again; it may declare less.
  Flavour flavour = Flavour::C;
  bool unmemoised_bytearray = false;
  bool inline_getattr = false;
  bool python2 = false;
};

// Changes in `dialect` what the evidence contradicts.
void adjust(Dialect& dialect, const DialectEvidence& evidence);

class DialectDetector final : public LoadObserver {
 public:
  explicit DialectDetector(const Graph& graph) : graph_(graph), first_(graph.size()) {}

  void before(const Instruction& instruction, const Stack& stack) override;
  DialectEvidence finish(const History& history);

 private:
  void after_previous(Op op, const Stack& stack);
  void note_lone_item(const Stack& stack, size_t width);
  void note_batch(const Stack& stack, size_t width);
  void note_state(Ref object, Ref state);
  void note_global(const Global& global);
  void note_call(const Object& call);
  void need(int protocol);
  void need(Flavour flavour);

  const Graph& graph_;
  size_t first_;  // The objects before it are another pickle's.
  DialectEvidence evidence_;
  Op previous_ = Op::STOP;
  std::set<Ref> ending_full_;
};

}  // namespace ptspec::pickle
