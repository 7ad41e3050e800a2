#include "reference/torch/rebuild.h"

#include <algorithm>
#include <set>

#include "reference/object/walk.h"
#include "reference/pickle/effects.h"
#include "reference/torch/container_calls.h"
#include "reference/torch/lift_values.h"
#include "reference/torch/numpy.h"
#include "reference/torch/rebuilder.h"
#include "reference/torch/reduce.h"
#include "reference/torch/release.h"

namespace ptspec {
namespace {

// The function of a call that we do not know, if it seems to make a tensor: one that torch added
// after this was written, one of a backend, or a name that was damaged.
Ref unknown_rebuild_function(const Graph& graph, const Object& call) {
  const std::vector<Ref>& given = graph.get<Tuple>(call.args).items;
  const RebuildFunction* outer = find_rebuild_function(graph, call.callable);
  const bool wraps = outer != nullptr && outer->which >= Rebuild::FromType;
  const Ref func = wraps ? given[0] : call.callable;
  const std::vector<Ref>& args = wraps ? graph.get<Tuple>(given[2]).items : given;
  const auto* global = graph.get_if<Global>(func);
  if (global == nullptr || call.how != Object::How::Call) return {};
  const bool takes_view = args.size() >= 4 && (graph.kind(args[0]) == Kind::TypedStorage ||
                                               graph.kind(args[0]) == Kind::Storage);
  const bool seems_one = takes_view || global->module == "torch._utils";
  return seems_one && find_rebuild_function(graph, func) == nullptr ? func : Ref{};
}

// Python 2 gave an array its data as a str. If that happens to be UTF-8 and is saved again as text,
// it has fewer characters than the array has bytes.
void keep_array_data_as_bytes(Graph& graph, Ref call, const pickle::History& history) {
  auto array = as_numpy_array(graph, call);
  if (!array) array = as_numpy_scalar(graph, call);
  const auto* text = array ? graph.get_if<Str>(array->data) : nullptr;
  if (text == nullptr || history.is_shared(array->data)) return;
  const bool ascii = std::ranges::all_of(text->text, [](unsigned char c) { return c < 0x80; });
  if (!ascii) graph.replace(array->data, Bytes{text->text});
}

// Forgets what the profile writes anyway, so that the graph can also be saved under another.
void drop_defaults(Graph& graph, Ref ref, const Profile& profile, const pickle::History& history) {
  if (const auto* subclassed = graph.get_if<Subclassed>(ref)) {
    const auto* dict = graph.get_if<Dict>(subclassed->state);
    const bool empty_dict =
        dict != nullptr && dict->entries.empty() && !history.is_shared(subclassed->state);
    if (empty_state_is_none(profile) ? subclassed->state == Graph::none() : empty_dict) {
      graph.edit<Subclassed>(ref).state = {};
    }
    ref = subclassed->tensor;
  }
  if (!has(profile.torch, Feature::DroppedHooks)) return;
  if (graph.kind(ref) == Kind::Tensor) graph.edit<Tensor>(ref).hooks = {};
  if (graph.kind(ref) == Kind::Parameter) graph.edit<Parameter>(ref).hooks = {};
}

class CallRunner {
 public:
  CallRunner(Checkpoint& checkpoint, const pickle::History& history)
      : checkpoint_(checkpoint), graph_(checkpoint.graph), history_(history) {}

  std::vector<Finding> run_all() {
    for (const pickle::History::Call& call : history_.calls()) {
      try {
        if (graph_.kind(call.object) == Kind::Object) run(call);
      } catch (Error& error) {
        error.set_place(place_of(call));
        throw;
      }
    }
    return std::move(findings_);
  }

 private:
  void run(const pickle::History::Call& call) {
    const Ref callable = graph_.get<Object>(call.object).callable;
    // A call that gave what is called here has run by now, if it is one that we know.
    if (graph_.kind(callable) != Kind::Global && graph_.kind(callable) != Kind::Object) {
      throw Error::invalid("pickle.reduce", summary(graph_, callable) + " cannot be called");
    }
    if (const RebuildFunction* function = find_rebuild_function(graph_, callable)) {
      rebuilder_.run(call, *function);
    } else if (dtype_of_tensor_class(graph_, callable) || is_variable_class(graph_, callable)) {
      rebuilder_.setstate(call);
    } else {
      containers_.check(call);
      keep_array_data_as_bytes(graph_, call.object, history_);
      lift_torch_value(graph_, call.object, history_);
    }
    if (graph_.kind(call.object) == Kind::Object) note_if_unknown(call);
  }

  void note_if_unknown(const pickle::History::Call& call) {
    constexpr size_t kMostFindings = 8;  // Each searches the graph for its path.
    const Ref func = unknown_rebuild_function(graph_, graph_.get<Object>(call.object));
    if (!func || findings_.size() == kMostFindings || !unknown_.insert(func).second) return;
    findings_.push_back(
        {"tensor.unknown",
         summary(graph_, func) + " seems to make a tensor, but is no function of torch " +
             to_string(kNewestTorch) + ", so what it makes has no values here",
         place_of(call), "load it with the newer torch or the backend that has this function"});
  }

  Place place_of(const pickle::History::Call& call) const {
    return {call.offset, path_to(graph_, checkpoint_.root, call.object)};
  }

  const Checkpoint& checkpoint_;
  Graph& graph_;
  const pickle::History& history_;
  Rebuilder rebuilder_{graph_, history_, Budget(checkpoint_.file_bytes)};
  ContainerCalls containers_{graph_, history_};
  std::set<Ref> unknown_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> rebuild(Checkpoint& checkpoint, const pickle::History& history) {
  std::vector<Finding> findings = CallRunner(checkpoint, history).run_all();
  for (const pickle::History::Call& call : history.calls()) {
    drop_defaults(checkpoint.graph, call.object, checkpoint.profile, history);
  }
  nesting_of(checkpoint.graph,
             checkpoint.root);  // Refuses deep nesting once, for every later walk.
  if (!checkpoint.omission)
    checkpoint.omission = pickle::stranded_effect(checkpoint.graph, checkpoint.root);
  return findings;
}

}  // namespace ptspec
