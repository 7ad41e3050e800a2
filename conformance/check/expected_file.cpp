#include "conformance/check/expected_file.h"

#include <algorithm>

#include "reference/pickle/opcodes.h"
#include "reference/save.h"

namespace ptspec::rules {
namespace {

bool is_rebuilt_by_torch(Kind kind) {
  return kind == Kind::Tensor || kind == Kind::MetaTensor || kind == Kind::SparseTensor ||
         kind == Kind::NestedTensor || kind == Kind::WrapperTensor || kind == Kind::Parameter ||
         kind == Kind::Subclassed;
}

}  // namespace

ExpectedFile::ExpectedFile(const Checkpoint& checkpoint, uint64_t likely_pickle_size)
    : graph_(checkpoint.graph) {
  pickle_.reserve(likely_pickle_size);
  const bool legacy = checkpoint.profile.container == Container::Legacy;
  pickles_left_ = legacy ? 5 : 1;
  scopes_.push_back({.kept_in = legacy ? &pickle_ : nullptr});
  NullSink sink;
  save(checkpoint, sink, this);
  whole_pickle_ = memory_blob(std::move(pickle_));
}

const ExpectedFile::Span& ExpectedFile::span_at(uint64_t offset) const {
  return *(std::ranges::upper_bound(spans_, offset, {}, &Span::start) - 1);
}

std::string ExpectedFile::path_at(uint64_t offset) const {
  std::string path;
  for (size_t edge = span_at(offset).edge; edge != 0; edge = edges_[edge].parent) {
    path.insert(0, edges_[edge].text);
  }
  return path;
}

void ExpectedFile::enter(const Step& step) {
  Scope scope = scopes_.back();
  // An object past the graph's end is one that the pickler made.
  if (step.object && *step.object < graph_.size()) {
    scope.in_tensor |= is_rebuilt_by_torch(graph_.kind(Ref{*step.object}));
  }
  if (step.kind == StepKind::Record) scope.kept_in = start_record(step.detail);
  if (step.kind == StepKind::LocalHeader || step.kind == StepKind::Descriptor)
    scope.kept_in = nullptr;
  if (!step.edge.empty()) {
    edges_.push_back({scope.edge, std::string(step.edge)});
    scope.edge = edges_.size() - 1;
  }
  scopes_.push_back(scope);
}

std::string* ExpectedFile::start_record(std::string_view name) {
  record_names_.emplace_back(name);
  if (name == "data.pkl") return &pickle_;
  return name.starts_with("data/") ? nullptr : &small_records_[record_names_.back()];
}

void ExpectedFile::wrote(const Write& write) {
  const Scope& scope = scopes_.back();
  if (scope.kept_in == &pickle_) {
    if (pickles_left_ == 0) return;
    if (write.kind == WriteKind::Opcode &&
        static_cast<pickle::Op>(write.bytes[0]) == pickle::Op::STOP)
      --pickles_left_;
    if (spans_.back().edge != scope.edge) {
      spans_.push_back({pickle_.size(), scope.edge, scope.in_tensor});
    }
  }
  if (scope.kept_in != nullptr) scope.kept_in->append(write.bytes);
}

}  // namespace ptspec::rules
