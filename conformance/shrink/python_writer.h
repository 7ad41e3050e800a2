#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "conformance/description/sharing_index.h"
#include "conformance/shrink/python.h"

namespace ptspec::shrink {

// Writes each value as an expression, and gives a variable to one that is used again. Python makes
// one object of equal constants, so in a program a value that must be an object of its own is
// computed.
class PythonWriter {
 public:
  // With a Detail it writes one line, and without one a program.
  PythonWriter(const Checkpoint& checkpoint, std::optional<Detail> line);

  // python.cpp
  std::string expression(Ref ref);
  std::string program(const Sample& sample, std::string_view file);

 private:
  // What a class that the program defines needs, to be saved alike and to load again.
  struct ClassPlan {
    std::string base;
    bool lenient = false;  // A load gives it what a class with that base alone would refuse.
  };

  std::string assign(Ref ref, const std::string& source);
  std::string of_kind(Ref ref, bool empty);
  std::string of_str(const Str& value);
  std::string joined(const std::vector<Ref>& refs);
  std::string mapping(const std::vector<Entry>& entries);
  void fill(Ref ref);
  void save(const Profile& profile, std::string_view file);

  // python_objects.cpp
  void plan_classes(const Checkpoint& checkpoint);
  std::string of_global(Ref ref);
  std::string of_object(Ref ref, bool empty);
  std::string object_in_short(const Object& object);
  std::optional<std::string> of_array(Ref ref);
  void fill_object(Ref ref);

  // python_tensors.cpp
  std::string of_torch(Ref ref);
  std::string of_tensor(const Tensor& tensor);
  std::string of_quantized(const Tensor& tensor);
  std::string of_other_form(Ref ref);
  std::string of_storage(Ref storage, DType dtype);
  std::string typed_storage(Ref storage, DType dtype);

  const Graph& graph_;
  std::optional<Detail> line_;
  description::SharingIndex sharing_;
  bool is_deep_;      // Too deep for one expression.
  bool fills_later_;  // Each container is made empty, and filled by a later statement.
  size_t depth_ = 0;
  std::map<Ref, int> uses_;
  std::map<std::string, int> tuples_;  // How many have this summary.
  std::map<Ref, std::string> names_;
  std::set<Ref> open_;
  std::deque<Ref> unfilled_;
  std::map<Ref, ClassPlan> classes_;
  std::map<Ref, DType> storage_dtypes_;
  std::set<Ref> calls_;  // Objects that the program's Call stands for.
  std::set<std::string, std::greater<>> imports_ = {"import torch"};
  std::set<std::string_view> helpers_;
  std::vector<std::string> lines_;
  std::vector<std::string> locations_;
};

}  // namespace ptspec::shrink
