#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/features/features.h"
#include "reference/object/torch_values.h"
#include "reference/support/blob.h"
#include "reference/support/version.h"
#include "reference/torch/path_steps.h"
#include "reference/zip/host.h"

// What is in a file, as data. docs/schemas/inspect.schema.json explains each member.
namespace ptspec::inspect {

enum class NodeKind : uint8_t { Value, Mapping, Sequence, Set, Module, Object, Tensor, Reference };

struct TensorFacts {
  std::string form;  // "dense", "numpy", "sparse_coo", "storage"...
  std::string dtype;
  Dims shape;
  uint64_t elements = 0;
  uint64_t bytes = 0;
  std::optional<size_t> storage;  // Its place in Inspection::storages.
  bool view = false;
};

struct Node {
  std::optional<size_t> parent;  // Absent for the saved object.
  PathStep::Via via = PathStep::Via::Item;
  PathElement name;
  std::string key;            // In brief, where the name is one like "<value 0>".
  bool key_is_plain = false;  // Otherwise `key` is only its type, which other keys share.
  NodeKind kind = NodeKind::Value;
  std::string type;
  std::string value;  // In brief.
  std::optional<TensorFacts> tensor;
  // For a reference, the node that shows the object. For a tied tensor, the one it is tied to.
  std::optional<size_t> same_as;
  // Of this node and all below it. A tied tensor counts only at the node that it is tied to.
  uint64_t tensors = 0;
  uint64_t bytes = 0;
  Ref object;  // In the graph that load() gives.
};

struct Total {
  std::string form;
  std::string dtype;
  uint64_t tensors = 0;
  uint64_t elements = 0;
  uint64_t bytes = 0;
};

struct StorageUse {
  std::string device;
  uint64_t bytes = 0;
  uint64_t unused = 0;
  bool exact = true;  // Otherwise at least `unused` bytes are unused.
};

struct UnusedRecord {
  std::string name;
  uint64_t bytes = 0;
};

struct Writer {
  Version oldest;
  Version newest;
  std::optional<Host> host;
  int protocol = 2;
  bool python2 = false;
  bool big_endian = false;
  std::optional<std::string> pickler;  // "dill", "cloudpickle" or "pickle.py", where that shows.
};

struct Inspection {
  bool legacy = false;
  uint64_t file_bytes = 0;
  std::vector<Node> nodes;    // Each before those below it, which follow it directly.
  std::vector<Total> totals;  // The largest first.
  std::vector<StorageUse> storages;
  std::vector<UnusedRecord> unused_records;
  Writer writer;
  std::vector<std::string> globals;  // Sorted.
  tags::Features features;
  std::vector<std::string> notes;
};

// Whether a long list of plain values is one node, or has a node for each item.
enum class Lists : bool { Brief, Open };

// Reads the pickle and the headers, and no storage. Throws as load() does.
Inspection inspect_file(const BlobPtr& file, Lists lists = Lists::Brief);

// One line of JSON. `name` is the file's.
std::string to_json(const Inspection& inspection, std::string_view name);

}  // namespace ptspec::inspect
