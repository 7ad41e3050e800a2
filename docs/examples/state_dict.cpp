#include <ptspec.h>

#include <iostream>

int main() {
  using namespace ptspec;
  const float values[] = {1, 2, 3, 4, 5, 6};
  const std::string bytes(reinterpret_cast<const char*>(values), sizeof values);

  Checkpoint model;
  const Ref weight = make_tensor(model.graph, DType::Float32, {2, 3}, bytes);
  model.root = model.graph.ordered_dict({{model.graph.intern("fc.weight"), weight}});
  save(model, "model.pt");

  const Checkpoint loaded = load("model.pt");
  for (const FoundTensor& tensor : list_tensors(loaded.graph, loaded.root)) {
    std::cout << dotted(tensor.path) << ": " << summary(loaded.graph, tensor.ref) << ", "
              << read_values(loaded.graph, *tensor.dense).size() << " bytes\n";
  }
}
