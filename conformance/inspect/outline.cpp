#include "conformance/inspect/outline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>

#include "reference/support/text.h"
#include "reference/torch/extent.h"

namespace ptspec::inspect {
namespace {

constexpr size_t kShortestRun = 3;
constexpr size_t kWidestNames = 30;
constexpr size_t kMostKeyParts = 16;
// A container with more entries than this first gets a few lines, so that it leaves some for
// others.
constexpr size_t kManyEntries = 12;
constexpr size_t kFewEntries = 4;

// A node, or the entries of a mapping whose dotted keys start alike.
struct Branch {
  std::string label;
  size_t node = 0;
  bool is_prefix = false;
  std::vector<size_t> children;
  size_t form = 0;  // A hash of all below it but plain values. Like branches have the same.
  uint64_t times = 1;
  uint64_t entries = 1;
  uint64_t tensors = 0;
  uint64_t bytes = 0;
  size_t shown = 0;  // How many of the children.
};

// A label around its first number: "layer", 12, "_bias".
struct Numbered {
  std::string before;
  uint64_t number = 0;
  std::string after;
};

std::optional<Numbered> split_at_number(std::string_view label) {
  const size_t start = std::min(label.find_first_of("0123456789"), label.size());
  Numbered parts{std::string(label.substr(0, start))};
  const char* end = label.data() + label.size();
  const auto [rest, error] = std::from_chars(label.data() + start, end, parts.number);
  parts.after.assign(rest, end);
  return error == std::errc() ? std::optional(parts) : std::nullopt;
}

std::string range_text(std::vector<uint64_t> numbers) {
  std::ranges::sort(numbers);
  if (numbers.back() - numbers.front() == numbers.size() - 1)
    return fmt::format("[{}-{}]", numbers.front(), numbers.back());
  if (numbers.size() <= 4) return fmt::format("[{}]", fmt::join(numbers, ","));
  return fmt::format("[{},{},..,{}]", numbers[0], numbers[1], numbers.back());
}

size_t mixed(size_t hash, std::string_view text) {
  return std::hash<std::string>()(fmt::format("{} {}", hash, text));
}

class Outliner {
 public:
  Outliner(const std::vector<Node>& nodes, bool hides_clutter) : nodes_(nodes) {
    branches_.resize(nodes.size());
    std::vector<bool> hidden(nodes.size());
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Node& node = nodes[i];
      branches_[i] = {
          .label = label_of(node), .node = i, .tensors = node.tensors, .bytes = node.bytes};
      hidden[i] = hides_clutter && node.parent && (hidden[*node.parent] || is_clutter(node));
      if (node.parent && !hidden[i]) branches_[*node.parent].children.push_back(i);
      visible_ += hidden[i] ? 0 : 1;
    }
  }

  std::vector<Line> folded_to(std::optional<size_t> most) && {
    if (most && visible_ > *most) {
      for (size_t i = nodes_.size(); i-- > 0;) fold(i);
      open_within(*most);
    } else {
      for (Branch& branch : branches_) branch.shown = branch.children.size();
    }
    return lines();
  }

  std::vector<Line> foldable() && {
    foldable_ = true;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const bool has_weights = nodes_[i].kind == NodeKind::Mapping && nodes_[i].tensors != 0;
      if (!has_weights || branches_[i].children.size() <= kManyEntries) continue;
      std::vector<size_t> groups = by_prefix(std::exchange(branches_[i].children, {}), 1);
      branches_[i].children = std::move(groups);
    }
    return std::move(*this).folded_to(std::nullopt);
  }

 private:
  std::vector<Line> lines() const {
    std::vector<Line> lines;
    std::vector<Place> pending = {{0, 0, "", 1}};
    while (!pending.empty()) {
      const Place place = std::move(pending.back());
      pending.pop_back();
      add_line(place, lines, pending);
    }
    return lines;
  }

  struct Place {
    size_t branch;
    size_t depth;
    std::string prefix;
    uint64_t times;
    bool rest = false;
  };

  // What every module has, such as its hooks and its kernel size, and a state_dict's _metadata.
  bool is_clutter(const Node& node) const {
    if (node.via == PathStep::Via::Member) return node.kind == NodeKind::Value;  // A bias of None.
    const bool from_root = node.via == PathStep::Via::Unnamed && node.parent == 0U;
    if (from_root && node.key.empty()) return node.tensors == 0;  // Such as dill's popped calls.
    if (node.via != PathStep::Via::Attribute || node.tensors != 0) return false;
    const Node& parent = nodes_[*node.parent];
    if (parent.kind != NodeKind::Module) return node.name.text == "_metadata";
    return parent.via == PathStep::Via::Member || node.name.text.starts_with('_') ||
           node.name.text == "training";
  }

  // Those below the node have been folded already.
  void fold(size_t index) {
    const Node& node = nodes_[index];
    std::vector<size_t> children = std::move(branches_[index].children);
    if (node.kind == NodeKind::Mapping && node.tensors != 0) children = by_prefix(children, 1);
    std::string what = node.type;
    if (node.tensor) {
      what += fmt::format(" {} {} {} {}", node.tensor->form, node.tensor->dtype, node.tensor->shape,
                          node.tensor->view);
    }
    adopt(index, children, mixed(node.same_as.has_value() ? 1 : 0, what));
  }

  void adopt(size_t index, const std::vector<size_t>& children, size_t form) {
    Branch& branch = branches_[index];
    branch.children = with_runs_folded(children);
    for (const size_t child : branch.children)
      form = mixed(form ^ branches_[child].form, branches_[child].label);
    branch.form = form;
  }

  // Gives a state_dict the tree of the module that it came from.
  std::vector<size_t> by_prefix(const std::vector<size_t>& entries, size_t part) {
    std::vector<std::vector<size_t>> groups;
    std::map<std::string, size_t> places;
    for (const size_t entry : entries) {
      const std::string& label = branches_[entry].label;
      const size_t dot = part < kMostKeyParts ? label.find('.') : label.npos;
      const size_t place =
          dot == label.npos ? groups.size()
                            : places.try_emplace(label.substr(0, dot), groups.size()).first->second;
      if (place == groups.size()) groups.emplace_back();
      groups[place].push_back(entry);
    }
    std::vector<size_t> branches;
    branches.reserve(groups.size());
    for (const std::vector<size_t>& group : groups)
      branches.push_back(group.size() == 1 ? group[0] : add_prefix(group, part));
    return branches;
  }

  size_t add_prefix(const std::vector<size_t>& group, size_t part) {
    const std::string& first = branches_[group[0]].label;
    Branch prefix{.label = first.substr(0, first.find('.') + 1),
                  .node = group[0],
                  .is_prefix = true,
                  .entries = group.size()};
    for (const size_t entry : group) {
      branches_[entry].label.erase(0, prefix.label.size());
      prefix.tensors += branches_[entry].tensors;
      prefix.bytes = saturating_sum(prefix.bytes, branches_[entry].bytes);
    }
    const std::vector<size_t> children = by_prefix(group, part + 1);
    branches_.push_back(std::move(prefix));
    adopt(branches_.size() - 1, children, 0);
    return branches_.size() - 1;
  }

  // Branches of one form, whose labels differ only in a number, become the first of them.
  std::vector<size_t> with_runs_folded(const std::vector<size_t>& siblings) {
    if (foldable_ || siblings.size() < kShortestRun) return siblings;
    struct Run {
      std::vector<size_t> places;
      std::vector<uint64_t> numbers;
    };
    std::map<std::tuple<size_t, std::string, std::string>, Run> runs;
    for (size_t i = 0; i < siblings.size(); ++i) {
      const Branch& branch = branches_[siblings[i]];
      if (const std::optional<Numbered> parts = split_at_number(branch.label)) {
        Run& run = runs[{branch.form, parts->before, parts->after}];
        run.places.push_back(i);
        run.numbers.push_back(parts->number);
      }
    }
    std::vector<bool> folded(siblings.size());
    for (const auto& [key, run] : runs) {
      if (run.places.size() < kShortestRun) continue;
      Branch& first = branches_[siblings[run.places[0]]];
      first.label = std::get<1>(key) + range_text(run.numbers) + std::get<2>(key);
      first.times = run.places.size();
      for (size_t i = 1; i < run.places.size(); ++i) folded[run.places[i]] = true;
    }
    std::vector<size_t> kept;
    for (size_t i = 0; i < siblings.size(); ++i) {
      if (!folded[i]) kept.push_back(siblings[i]);
    }
    return kept;
  }

  // The lines that a branch takes with so many of its children shown, each closed.
  static size_t lines_with(const Branch& branch, size_t shown) {
    if (shown == 0) return 1;
    return (branch.is_prefix ? 0 : 1) + shown + (shown < branch.children.size() ? 1 : 0);
  }

  // The first `count` children, taking those with tensors before the others.
  std::vector<size_t> chosen(const Branch& branch, size_t count) const {
    std::vector<size_t> places(branch.children.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_partition(
        places, [&](size_t place) { return branches_[branch.children[place]].tensors != 0; });
    places.resize(count);
    std::ranges::sort(places);
    for (size_t& place : places) place = branch.children[place];
    return places;
  }

  // Opens level by level, and within a level the largest first. What holds no tensor comes last.
  void open_within(size_t most) {
    lines_left_ = most - 1;
    const size_t at_top = branches_[0].children.size();
    show(branches_[0], at_top <= lines_left_ ? at_top : std::max<size_t>(lines_left_ * 2 / 3, 1));
    for (const bool with_tensors : {true, false}) {
      for (const size_t enough : {kFewEntries, most}) open_levels(with_tensors, enough);
    }
  }

  void open_levels(bool with_tensors, size_t enough) {
    for (std::vector<size_t> level = {0}; !level.empty();) {
      std::ranges::stable_sort(level, std::greater(), [&](size_t index) {
        return saturating_product(branches_[index].bytes, branches_[index].times);
      });
      std::vector<size_t> next;
      for (const size_t index : level) {
        Branch& branch = branches_[index];
        if (branch.tensors != 0 || !with_tensors) open(branch, with_tensors, enough);
        std::ranges::copy(chosen(branch, branch.shown), std::back_inserter(next));
      }
      level = std::move(next);
    }
  }

  void open(Branch& branch, bool with_tensors, size_t enough) {
    const size_t all = branch.children.size();
    const auto holders = static_cast<size_t>(std::ranges::count_if(
        branch.children, [&](size_t child) { return branches_[child].tensors != 0; }));
    size_t wanted = with_tensors && holders + kFewEntries <= all ? holders : all;
    if (wanted > kManyEntries) wanted = std::min(wanted, enough);
    const size_t room = lines_left_ + lines_with(branch, branch.shown);
    if (lines_with(branch, wanted) > room) {
      wanted = room - std::min<size_t>(room, branch.is_prefix ? 1 : 2);
      if (wanted < kFewEntries) return;
    }
    // Some entries of a container without tensors say no more than its closed line does.
    if (wanted > branch.shown && (wanted == all || branch.tensors != 0)) show(branch, wanted);
  }

  void show(Branch& branch, size_t count) {
    const size_t more = lines_with(branch, count) - lines_with(branch, branch.shown);
    lines_left_ -= std::min(more, lines_left_);
    branch.shown = count;
  }

  Line rest_line(const Place& place) const {
    const Branch& branch = branches_[place.branch];
    Line rest{Line::Kind::Rest, place.depth, place.prefix + "...", branch.node, place.times};
    std::vector<size_t> shown = chosen(branch, branch.shown);
    std::ranges::sort(shown);
    for (const size_t index : branch.children) {
      if (std::ranges::binary_search(shown, index)) continue;
      const Branch& child = branches_[index];
      if (rest.names.size() < kWidestNames) {
        rest.names += (rest.names.empty() ? "" : ", ") + child.label + (child.is_prefix ? "*" : "");
      } else if (!rest.names.ends_with(", ...")) {
        rest.names += ", ...";
      }
      rest.entries += child.entries * child.times;
      rest.tensors += child.tensors * child.times;
      rest.bytes = saturating_sum(rest.bytes, saturating_product(child.bytes, child.times));
    }
    return rest;
  }

  // An open prefix has no line. It goes before the labels of its entries, so these are whole keys.
  void add_line(const Place& place, std::vector<Line>& lines, std::vector<Place>& pending) const {
    if (place.rest) return lines.push_back(rest_line(place));
    const Branch& branch = branches_[place.branch];
    const std::string label = place.prefix + branch.label;
    const uint64_t times = place.times * branch.times;
    const bool closed = branch.shown == 0 && !branch.children.empty();
    Place below{place.branch, place.depth, label, times};
    if (branch.is_prefix && (closed || foldable_)) {
      lines.push_back({Line::Kind::Prefix, place.depth, label + "*", branch.node, times,
                       branch.entries, branch.tensors, branch.bytes});
      ++below.depth;
    } else if (!branch.is_prefix) {
      lines.push_back({closed ? Line::Kind::Closed : Line::Kind::Open, place.depth, label,
                       branch.node, times, 0, branch.tensors, branch.bytes});
      below = {place.branch, place.depth + 1, "", 1};
    }
    if (branch.shown == 0) return;
    if (branch.shown < branch.children.size())
      pending.push_back({place.branch, below.depth, below.prefix, below.times, true});
    const std::vector<size_t> children = chosen(branch, branch.shown);
    for (size_t i = children.size(); i-- > 0;)
      pending.push_back({children[i], below.depth, below.prefix, below.times});
  }

  const std::vector<Node>& nodes_;
  std::vector<Branch> branches_;  // One for each node, at its index, and then the prefixes.
  size_t visible_ = 0;
  size_t lines_left_ = 0;
  bool foldable_ = false;
};

}  // namespace

std::string label_of(const Node& node) {
  if (!node.parent) return "";
  if (node.key_is_plain && node.key.size() < node.name.text.size() + 24)
    return "[" + node.key + "]";
  return node.name.text.empty() ? "''" : printable(node.name.text);
}

std::vector<Line> outline(const std::vector<Node>& nodes, std::optional<size_t> most) {
  return Outliner(nodes, most.has_value()).folded_to(most);
}

std::vector<Line> foldable_outline(const std::vector<Node>& nodes, bool all) {
  return Outliner(nodes, !all).foldable();
}

}  // namespace ptspec::inspect
