#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reference/support/observer.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::rules {

// What the canonical writer makes of a checkpoint, less the headers and the storages' bytes. With
// it a file can be held against each rule, and not only up to its first differing byte.
class ExpectedFile final : private Observer {
 public:
  // Throws what save() throws.
  ExpectedFile(const Checkpoint& checkpoint, uint64_t likely_pickle_size);

  // data.pkl, or the five pickles of a legacy file.
  const BlobPtr& pickle() const { return whole_pickle_; }
  // The object that was being saved at this offset of pickle().
  std::string path_at(uint64_t offset) const;
  bool in_tensor_at(uint64_t offset) const { return span_at(offset).in_tensor; }

  const std::vector<std::string>& record_names() const { return record_names_; }
  // The contents of the records that are neither the pickle nor a storage.
  const std::map<std::string, std::string>& small_records() const { return small_records_; }

 private:
  struct Edge {
    size_t parent = 0;
    std::string text;
  };
  struct Scope {
    size_t edge = 0;
    bool in_tensor = false;
    std::string* kept_in = nullptr;
  };
  struct Span {
    uint64_t start = 0;
    size_t edge = 0;
    bool in_tensor = false;
  };

  void enter(const Step& step) override;
  void leave() noexcept override { scopes_.pop_back(); }
  void wrote(const Write& write) override;
  std::string* start_record(std::string_view name);
  const Span& span_at(uint64_t offset) const;

  const Graph& graph_;
  std::string pickle_;  // While it is being written.
  BlobPtr whole_pickle_;
  int pickles_left_;
  std::vector<std::string> record_names_;
  std::map<std::string, std::string> small_records_;

  // Paths share their beginnings, so they are kept as a tree, whose root is the first edge.
  std::vector<Edge> edges_{1};
  std::vector<Span> spans_{1};
  std::vector<Scope> scopes_;
};

}  // namespace ptspec::rules
