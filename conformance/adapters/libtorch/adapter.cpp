// libtorch's pickle_load as a reader, and its pickle_save as a writer of the flat input. It is
// long-lived, and each request says which of the two is wanted.

#include <ATen/core/ivalue.h>
#include <ATen/ops/empty.h>
#include <torch/csrc/jit/serialization/pickle.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace {

using nlohmann::json;

void print(const json& line) {
  std::cout << line.dump(-1, ' ', false, json::error_handler_t::replace) << '\n' << std::flush;
}

std::string dtype_name(at::ScalarType type) { return std::string(c10::getDtypeNames(type).first); }

at::ScalarType dtype_named(const std::string& name) {
  for (int i = 0; i < static_cast<int>(at::ScalarType::Undefined); ++i) {
    if (dtype_name(static_cast<at::ScalarType>(i)) == name) return static_cast<at::ScalarType>(i);
  }
  throw std::runtime_error("libtorch has no dtype " + name);
}

void print_tensor(const at::Tensor& tensor, const json& path) {
  if (tensor.layout() != at::kStrided || tensor.is_quantized() || tensor.is_meta()) return;
  const at::Tensor plain = tensor.detach().resolve_conj().resolve_neg().contiguous();
  const auto* bytes = static_cast<const unsigned char*>(plain.const_data_ptr());
  std::string hex;
  for (size_t i = 0; i < plain.nbytes(); ++i) {
    for (const int digit : {bytes[i] / 16, bytes[i] % 16}) hex += "0123456789abcdef"[digit];
  }
  print({{"path", path},
         {"dtype", dtype_name(tensor.scalar_type())},
         {"shape", tensor.sizes().vec()},
         {"hex", hex}});
}

void walk(const c10::IValue& value, const json& path, std::vector<const void*> entered) {
  if (value.isTensor()) return print_tensor(value.toTensor(), path);
  if (!value.isGenericDict() && !value.isList() && !value.isTuple()) return;
  if (std::ranges::count(entered, value.internalToPointer()) > 0) return;
  entered.push_back(value.internalToPointer());
  const auto visit = [&](const json& step, const c10::IValue& item) {
    json longer = path;
    longer.push_back(step);
    walk(item, longer, entered);
  };
  if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) {
      if (entry.key().isString()) visit(entry.key().toStringRef(), entry.value());
      if (entry.key().isInt()) visit(entry.key().toInt(), entry.value());
    }
    return;
  }
  const auto items =
      value.isList() ? value.toListRef() : value.toTupleRef().elements().asArrayRef();
  for (size_t i = 0; i < items.size(); ++i) visit(i, items[i]);
}

void read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
  walk(torch::jit::pickle_load(bytes), json::array(), {});
}

void write(const std::string& description, const std::string& out) {
  const json input = json::parse(std::ifstream(description));
  c10::Dict<std::string, at::Tensor> tensors;
  for (const json& row : input.at("tensors")) {
    const at::Tensor tensor =
        at::empty(row.at("shape").get<std::vector<int64_t>>(), dtype_named(row.at("dtype")));
    const std::string hex = row.at("hex");
    auto* bytes = static_cast<unsigned char*>(tensor.data_ptr());
    for (size_t i = 0; i < tensor.nbytes(); ++i) {
      bytes[i] = static_cast<unsigned char>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
    }
    tensors.insert(row.at("name").get<std::string>(), tensor);
  }
  const std::vector<char> bytes = torch::jit::pickle_save(tensors);
  std::ofstream(out, std::ios::binary).write(bytes.data(), std::ssize(bytes));
}

json answer(const json& request) {
  try {
    request.contains("out") ? write(request["description"], request["out"]) : read(request["file"]);
    return {{"end", "ok"}};
  } catch (const c10::Error& error) {
    return {{"end", "refused"}, {"message", error.msg()}};
  } catch (const std::exception& error) {
    return {{"end", "refused"}, {"message", error.what()}};
  }
}

}  // namespace

int main() {
  print({{"ready", 1}});
  for (std::string line; std::getline(std::cin, line);) print(answer(json::parse(line)));
}
