#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "conformance/description/printer.h"
#include "conformance/description/sharing_index.h"
#include "reference/object/graph.h"

namespace ptspec::description {

// Prints values, each with its keys in the order in which Reader takes them, so that an id always
// comes before its refs.
class Describer {
 public:
  Describer(const Graph& graph, const SharingIndex& sharing, Printer& out)
      : graph_(graph), sharing_(sharing), out_(out) {}

  void value(Ref ref);
  void optional_value(std::string_view key, Ref ref);
  void global_name(const Global& global);

 private:
  void with_effects(Ref ref);
  void effects(std::string_view key, const std::vector<Effect>& side);
  bool plain_value(Ref ref);
  void values(const std::vector<Ref>& items);
  void entries(const std::vector<Entry>& items);

  // Each prints the keys of one tagged form.
  void form(Ref ref);
  void float_form(double number);
  void str_form(const Str& str);
  void global_form(Ref ref);
  void object_form(Ref ref);
  void torch_form(Ref ref);
  void form(const Tensor& tensor);
  void form(const MetaTensor& meta);
  void form(const SparseTensor& sparse);
  void form(const NestedTensor& nested);
  void form(const WrapperTensor& wrapper);
  void form(const Parameter& parameter);
  void form(const Subclassed& subclassed);
  void form(const TypedStorage& typed);
  void form(const Device& device);

  void storage_name(std::string_view key, Ref storage);
  void view(const std::optional<StorageView>& window);

  const Graph& graph_;
  const SharingIndex& sharing_;
  Printer& out_;
  std::unordered_map<uint32_t, int64_t> ids_;
  std::unordered_set<uint32_t> effects_printed_;
  size_t depth_ = 0;
};

}  // namespace ptspec::description
