#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "reference/object/graph.h"
#include "reference/pickle/machine.h"

namespace ptspec::pickle {

// A graph shows the objects as they are at STOP. Python runs each call at once, on the objects as
// they are then, and runs it even if the result is popped. This remembers what tells the two apart.
// An offset in the pickle serves as the time.
class History {
 public:
  struct Call {
    Ref object;
    uint64_t offset = 0;
  };

  struct Change {
    uint64_t offset = 0;    // Of the last.
    bool fetched = false;   // It was fetched to be changed, and not still being written.
    size_t late_items = 0;  // Those that were added so.
    bool popped = false;    // After which it was popped, and changed no more.
  };

  struct Drop {
    Ref value;
    uint64_t offset = 0;
    Ref replacement;  // What was fetched in its place, if anything was.
  };

  // One place in the stream at which values were popped, and the objects that were made just
  // before and just after it, if it has such neighbours.
  struct Gap {
    std::vector<Drop> drops;
    Ref below;
    Ref above;
  };

  void call(Ref object, uint64_t offset) { calls_.push_back({object, offset}); }
  void share(Ref object);
  void change(const Stack& stack, size_t items, uint64_t offset);  // Of the object on top.
  void drop(const std::vector<Ref>& popped, const Stack& stack, uint64_t offset);
  void stop(const Stack& stack, uint64_t offset);
  void follow(const Stack& stack) {  // After each instruction.
    if (!open_.empty()) follow_gaps(stack);
  }

  const std::vector<Call>& calls() const { return calls_; }  // So arguments come before their call.
  const std::vector<Gap>& gaps() const { return gaps_; }
  bool is_shared(Ref ref) const { return ref.id < shared_.size() && shared_[ref.id]; }

  // Null unless the object was changed after it was shared, or after a pop.
  const Change* last_change(Ref ref) const;
  bool changed_after(Ref ref, uint64_t offset) const;
  bool has_late_changes() const { return has_late_changes_; }  // To an object that was fetched.
  uint64_t last_change_in_cycle() const { return last_change_in_cycle_; }

 private:
  // A gap whose neighbour above is still to come, or still being written.
  struct OpenGap {
    size_t index = 0;
    size_t height = 0;
    Ref under;
    bool covered = false;
  };

  void follow_gaps(const Stack& stack);

  std::vector<Call> calls_;
  std::vector<bool> shared_;  // By Ref.
  std::unordered_map<uint32_t, Change> changes_;
  std::vector<Gap> gaps_;
  std::vector<OpenGap> open_;
  bool has_late_changes_ = false;
  uint64_t last_change_in_cycle_ = 0;
};

}  // namespace ptspec::pickle
