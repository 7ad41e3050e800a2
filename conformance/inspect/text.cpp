#include "conformance/inspect/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "conformance/inspect/brief.h"
#include "conformance/support/element_text.h"
#include "reference/support/text.h"
#include "reference/torch/profile.h"
#include "reference/torch/release.h"

namespace ptspec::inspect {
namespace {

constexpr size_t kScreenWidth = 100;
constexpr size_t kHeadingWidth = 12;
constexpr size_t kWidestLabel = 56;
constexpr size_t kDeepestIndent = 40;
constexpr size_t kExamples = 3;

std::string size_text(uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1000;
  const char* unit = "kMGTPE";
  while (size >= 999.5) {
    size /= 1000;
    ++unit;
  }
  return fmt::format("{:.{}f} {}B", size, size < 9.995 ? 2 : size < 99.95 ? 1 : 0, *unit);
}

std::string counted(uint64_t count, std::string_view one, std::string_view many = {}) {
  const std::string plural = many.empty() ? std::string(one) + "s" : std::string(many);
  return fmt::format("{} {}", with_commas(count), count == 1 ? one : plural);
}

std::string short_type(const Node& node) {
  return printable(std::string_view(node.type).substr(node.type.rfind('.') + 1));
}

std::string form_and_dtype(const std::string& form, const std::string& dtype) {
  return form == "dense" ? dtype : printable(form) + " " + dtype;
}

std::string releases_text(const Writer& writer) {
  if (writer.newest < writer.oldest) return "no single torch release fits";
  const std::string newest = to_string(writer.newest);
  if (writer.oldest == kOldestTorch) return fmt::format("torch {} or earlier", newest);
  if (writer.oldest == writer.newest) return "torch " + newest;
  return fmt::format("torch {} to {}", to_string(writer.oldest), newest);
}

std::string host_text(Host host) {
  if (host == Host::MacOS) return "macOS";
  if (host == Host::Windows) return "Windows";
  return host == Host::Linux ? "Linux" : fmt::format("Linux ({})", to_string(host));
}

std::string closed_text(const Node& node) {
  if (node.kind == NodeKind::Value) return node.value;
  if (node.kind == NodeKind::Mapping) return "{...}";
  return node.kind == NodeKind::Sequence ? "[...]" : short_type(node);
}

std::string holdings_text(const Line& line, const std::string& more = "") {
  return counted(line.tensors, more + "tensor") + ", " + size_text(line.bytes);
}

std::string entries_text(const Line& line, const std::string& more) {
  if (line.tensors == line.entries) return holdings_text(line, more);
  const std::string entries = counted(line.entries, more + "entry", more + "entries");
  return line.tensors == 0 ? entries : entries + " with " + holdings_text(line);
}

class Page {
 public:
  Page(const Inspection& inspection, std::optional<size_t> tree_lines)
      : file_(inspection),
        nodes_(inspection.nodes),
        tree_lines_(tree_lines),
        below_(nodes_.size()) {
    for (size_t i = 1; i < nodes_.size(); ++i) below_[nodes_[i].parent.value_or(0)].push_back(i);
  }

  std::string text(std::string_view name) && {
    out_ = fmt::format("{}: {}\n\n", printable(name), summary());
    add_tree();
    out_ += '\n';
    add_sections();
    for (auto& [heading, lines] : sections_) {
      for (const std::string& line : lines)
        out_ += fmt::format("{:<{}}{}\n", std::exchange(heading, ""), kHeadingWidth, line);
    }
    return std::move(out_);
  }

  Parts parts() && {
    wraps_ = false;
    add_sections();
    Parts parts{summary(), foldable_outline(nodes_, !tree_lines_), {}, std::move(sections_)};
    for (const Line& line : parts.tree) parts.descriptions.push_back(description(line));
    return parts;
  }

 private:
  std::string summary() const {
    return fmt::format("{} checkpoint, {}", file_.legacy ? "legacy" : "ZIP",
                       size_text(file_.file_bytes));
  }

  void add_sections() {
    add_totals();
    add_tied();
    add_views();
    add_unused();
    add_writer();
    add_globals();
    add_features();
    for (const std::string& note : file_.notes) section("Note", {printable(note)});
  }

  void add_tree() {
    const std::vector<Line> lines = outline(nodes_, tree_lines_);
    const auto label = [](const Line& line) {
      return std::string(2 * std::min(line.depth, kDeepestIndent), ' ') + line.label;
    };
    size_t width = 0;
    for (const Line& line : lines)
      width = std::max(width, std::min(label(line).size(), kWidestLabel));
    out_ += description(lines[0]) + '\n';
    for (size_t i = 1; i < lines.size(); ++i)
      out_ += fmt::format("{:<{}}  {}\n", label(lines[i]), width, description(lines[i]));
    const auto is_folded = [](const Line& line) {
      return line.kind != Line::Kind::Open || line.times > 1;
    };
    if (std::ranges::any_of(lines, is_folded))
      out_ += "(Folded to fit. --lines N shows more, and --all shows everything.)\n";
  }

  std::string description(const Line& line) const {
    if (line.times == 1) return one_entry(line);
    if (line.kind == Line::Kind::Open && nodes_[line.node].kind == NodeKind::Value)
      return fmt::format("{} values: {}, ...", with_commas(line.times), one_entry(line));
    const bool sized = line.bytes != 0 && line.kind != Line::Kind::Rest;
    return fmt::format("{} x {}{}", with_commas(line.times), one_entry(line), sized ? " each" : "");
  }

  std::string one_entry(const Line& line) const {
    if (line.kind == Line::Kind::Prefix) return entries_text(line, "");
    if (line.kind == Line::Kind::Rest) return entries_text(line, "more ") + ": " + line.names;
    const Node& node = nodes_[line.node];
    if (node.tensor) return tensor_text(node);
    if (node.kind == NodeKind::Value) return node.value;
    if (node.kind == NodeKind::Reference)
      return short_type(node) + (node.same_as ? ", the same as " + path_text(*node.same_as) : "");
    const std::string type = container_text(line.node);
    if (line.tensors != 0) return type + ": " + holdings_text(line);
    const bool has_preview = line.kind == Line::Kind::Closed && node.kind != NodeKind::Module;
    return has_preview ? type + ": " + preview(line.node) : type;
  }

  std::string container_text(size_t index) const {
    const Node& node = nodes_[index];
    if (node.kind == NodeKind::Module || node.kind == NodeKind::Object) return short_type(node);
    // A key that has a node of its own is no further entry.
    const auto entries = std::ranges::count_if(below_[index], [&](size_t child) {
      const Node& entry = nodes_[child];
      return entry.via == PathStep::Via::Item || !entry.key.empty() || node.kind == NodeKind::Set;
    });
    return fmt::format("{} of {}", short_type(node), with_commas(entries));
  }

  std::string preview(size_t index) const {
    std::string text;
    for (const size_t child : below_[index]) {
      const Node& node = nodes_[child];
      const std::string value = closed_text(node);
      const bool by_index = nodes_[index].kind == NodeKind::Sequence;
      const std::string entry = by_index ? value : label_of(node) + "=" + value;
      if (text.size() + entry.size() > kScreenWidth / 2)
        return text + (text.empty() ? "..." : ", ...");
      text += (text.empty() ? "" : ", ") + entry;
    }
    return text;
  }

  std::string tensor_text(const Node& node) const {
    const TensorFacts& tensor = node.tensor.value();
    std::string text = form_and_dtype(tensor.form, tensor.dtype) + " " + show_shape(tensor.shape);
    if (node.same_as) return text + ", the same as " + path_text(*node.same_as);
    if (tensor.form != "meta" && tensor.form != "wrapper") text += ", " + size_text(tensor.bytes);
    if (tensor.view && tensor.storage)
      text += ", a view of " + size_text(file_.storages[*tensor.storage].bytes);
    const bool is_subclass = !node.type.starts_with("torch._") && tensor.form != "numpy" &&
                             tensor.form != "storage" && short_type(node) != "Tensor" &&
                             short_type(node) != "Parameter";
    return is_subclass ? text + ", " + short_type(node) : text;
  }

  std::string path_text(size_t index) const {
    std::string text;
    for (const Node* node = &nodes_[index]; node->parent; node = &nodes_[*node->parent]) {
      if (text.size() > kScreenWidth) return "..." + text;
      text.insert(0, label_of(*node) + (text.empty() ? "" : "."));
    }
    return text.empty() ? "the saved object" : text;
  }

  void add_totals() {
    std::set<std::string> devices;
    for (const StorageUse& storage : file_.storages) devices.insert(printable(storage.device));
    std::vector<std::string> lines;
    size_t width = 0;
    for (const Total& total : file_.totals)
      width = std::max(width, form_and_dtype(total.form, total.dtype).size());
    lines.reserve(file_.totals.size());
    for (const Total& total : file_.totals) {
      lines.push_back(fmt::format("{:<{}}  {:>7}  {}, {}", form_and_dtype(total.form, total.dtype),
                                  width, size_text(total.bytes), counted(total.tensors, "tensor"),
                                  counted(total.elements, "element")));
    }
    section("Tensors", lines.empty() ? std::vector<std::string>{"none"} : lines);
    if (devices.size() > devices.count("cpu")) section("Devices", wrapped(devices));
  }

  // An optimiser or a hook that points at a weight does not tie it.
  void add_tied() {
    std::vector<std::string> lines;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const Node& node = nodes_[i];
      const bool is_name = node.via == PathStep::Via::Member ||
                           (node.via == PathStep::Via::Item && !node.name.is_integer);
      const bool is_weight = node.tensor || node.via == PathStep::Via::Member;
      if (!node.same_as || !is_name || !is_weight || nodes_[*node.same_as].tensors == 0) continue;
      const bool is_shown = !tree_lines_ || lines.size() <= kExamples;
      lines.push_back(is_shown ? path_text(i) + " = " + path_text(*node.same_as) : "");
    }
    section("Tied", with_few_examples(std::move(lines)));
  }

  void add_views() {
    size_t views = 0;
    std::set<size_t> storages;
    for (const Node& node : nodes_) {
      if (!node.tensor || !node.tensor->view || node.same_as) continue;
      ++views;
      storages.insert(node.tensor->storage.value());
    }
    if (views == 0) return;
    section("Views",
            {fmt::format("{} of {}", counted(views, "tensor is a view", "tensors are views"),
                         counted(storages.size(), "storage"))});
  }

  void add_unused() {
    uint64_t stored = 0;
    uint64_t unused = 0;
    bool exact = true;
    for (const StorageUse& storage : file_.storages) {
      stored += storage.bytes;
      unused += storage.unused;
      exact = exact && storage.exact;
    }
    const std::string all = size_text(stored) + " in " + counted(file_.storages.size(), "storage");
    if (unused != 0) {
      section("Stored", {fmt::format("{}, of which {}{} ({}%) is unused by any tensor", all,
                                     exact ? "" : "at least ", size_text(unused),
                                     static_cast<int>(100.0 * static_cast<double>(unused) /
                                                      static_cast<double>(stored)))});
      section("", with_few_examples(most_unused()));
      section("", {"A view is saved with its whole storage. Save view.clone() to drop the rest."});
    } else if (!file_.storages.empty()) {
      section("Stored", {all + (exact ? ", with no unused bytes" : "")});
    }
    std::vector<std::string> records;
    records.reserve(file_.unused_records.size());
    for (const UnusedRecord& record : file_.unused_records)
      records.push_back(fmt::format("record {}, {}", repr(record.name), size_text(record.bytes)));
    section("Unused", with_few_examples(std::move(records)));
  }

  std::vector<std::string> most_unused() const {
    std::map<size_t, size_t> first_users;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const std::optional<TensorFacts>& tensor = nodes_[i].tensor;
      if (tensor && tensor->storage && file_.storages[*tensor->storage].unused != 0)
        first_users.try_emplace(*tensor->storage, i);
    }
    std::vector<std::pair<size_t, size_t>> worst(first_users.begin(), first_users.end());
    std::ranges::stable_sort(worst, std::greater(),
                             [&](const auto& pair) { return file_.storages[pair.first].unused; });
    std::vector<std::string> lines;
    lines.reserve(worst.size());
    for (const auto& [storage, node] : worst) {
      lines.push_back(fmt::format("{} unused in the storage of {}",
                                  size_text(file_.storages[storage].unused), path_text(node)));
    }
    return lines;
  }

  void add_writer() {
    const Writer& writer = file_.writer;
    std::vector<std::string> parts = {releases_text(writer)};
    parts.push_back(writer.host ? "on " + host_text(*writer.host) : "host unknown");
    if (writer.big_endian) parts.emplace_back("big-endian");
    if (writer.python2) parts.emplace_back("Python 2");
    parts.push_back(fmt::format("pickle protocol {}", writer.protocol));
    if (writer.pickler) {
      parts.push_back(
          "with " + *writer.pickler +
          (writer.pickler == "pickle.py" ? " or a pickler built on it, such as dill" : ""));
    }
    section("Written by", wrapped(parts));
  }

  void add_globals() {
    std::vector<std::string> names = file_.globals;
    for (std::string& name : names) name = printable(name);
    section("Globals", names.empty() ? std::vector<std::string>{"none"} : wrapped(names));
  }

  // The highest tier first, as the likeliest reason for a refusal.
  void add_features() {
    std::vector<std::string> lines;
    for (const tags::Tier tier : {tags::Tier::Exotic, tags::Tier::Extended, tags::Tier::Core}) {
      std::vector<std::string> names;
      for (const std::string& name : file_.features) {
        const tags::Tag& tag = *tags::find_tag(name);
        if (tag.tier != tier) continue;
        names.push_back(name);
        if (!tree_lines_)
          lines.push_back(fmt::format("{} ({}): {}", name, to_string(tier), tag.meaning));
      }
      if (names.empty() || !tree_lines_) continue;
      names[0].insert(0, fmt::format("{}: ", to_string(tier)));
      std::ranges::move(wrapped(names), std::back_inserter(lines));
    }
    section("Features", lines);
  }

  std::vector<std::string> with_few_examples(std::vector<std::string> lines) const {
    if (!tree_lines_ || lines.size() <= kExamples + 1) return lines;
    lines[kExamples] = fmt::format("and {} more", with_commas(lines.size() - kExamples));
    lines.resize(kExamples + 1);
    return lines;
  }

  template <class Words>
  std::vector<std::string> wrapped(const Words& words) const {
    std::vector<std::string> lines;
    for (const std::string& word : words) {
      if (!lines.empty()) lines.back() += ',';
      if (lines.empty() ||
          (wraps_ && kHeadingWidth + lines.back().size() + word.size() + 2 > kScreenWidth)) {
        lines.push_back(word);
      } else {
        lines.back() += " " + word;
      }
    }
    return lines;
  }

  // Without a heading, the lines go on with the last section.
  void section(std::string_view heading, const std::vector<std::string>& lines) {
    if (lines.empty()) return;
    if (!heading.empty()) sections_.push_back({std::string(heading)});
    std::ranges::copy(lines, std::back_inserter(sections_.back().lines));
  }

  const Inspection& file_;
  const std::vector<Node>& nodes_;
  std::optional<size_t> tree_lines_;
  std::vector<std::vector<size_t>> below_;
  std::vector<Section> sections_;
  bool wraps_ = true;
  std::string out_;
};

}  // namespace

std::string to_text(const Inspection& inspection, std::string_view name,
                    std::optional<size_t> tree_lines) {
  return Page(inspection, tree_lines).text(name);
}

Parts to_parts(const Inspection& inspection, bool all) {
  return Page(inspection, all ? std::nullopt : std::optional(SIZE_MAX)).parts();
}

}  // namespace ptspec::inspect
