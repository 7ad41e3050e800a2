#include "reference/torch/tensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>

#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/support/markup.h"
#include "conformance/support/sha256.h"
#include "reference/load.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/numpy.h"
#include "reference/torch/tensor_finder.h"
#include "reference/torch/values.h"

namespace ptspec::cli {
namespace {

struct TensorsOptions {
  std::string file;
  bool objects = false;
  bool long_lived = false;
};

TensorListing find_rows(const Checkpoint& checkpoint, bool objects, uint64_t file_bytes) {
  const TensorScope scope = objects ? TensorScope::Objects : TensorScope::Containers;
  TensorListing listing =
      list_tensors_within_limit(checkpoint.graph, checkpoint.root, scope, file_bytes);
  ObjectTensors& found = listing.tensors;
  // A row is only text, so it can also name a dtype that torch lacks.
  for (const FoundTensor& other : found.others) {
    if (as_numpy_array(found.graph, other.ref)) found.rows.push_back(other);
  }
  return listing;
}

std::optional<Finding> expansion_refusal(const Graph& graph, std::span<const Tensor* const> tensors,
                                         uint64_t file_bytes) {
  try {
    check_expansion(graph, tensors, file_bytes);
    return std::nullopt;
  } catch (const Error& error) {
    return error.finding();
  }
}

// Drops the tensors that expand their storages the most, until the others are within the limit.
void keep_within_limit(const Graph& graph, std::vector<const Tensor*>& tensors,
                       uint64_t file_bytes) {
  std::ranges::stable_sort(tensors, {}, [&](const Tensor* tensor) {
    return logical_size(*tensor) / (graph.get<Storage>(tensor->storage).data->size() + 1);
  });
  size_t allowed = 0;
  for (size_t refused = tensors.size(); refused - allowed > 1;) {
    const size_t middle = std::midpoint(allowed, refused);
    (expansion_refusal(graph, std::span(tensors).first(middle), file_bytes) ? refused : allowed) =
        middle;
  }
  tensors.resize(allowed);
}

// A file can have millions of rows, so their digests lie side by side.
class Digests {
 public:
  Digests(const Graph& graph, const std::vector<FoundTensor>& rows, uint64_t file_bytes) {
    for (const FoundTensor& row : rows) tensors_.push_back(row.dense);
    std::ranges::sort(tensors_);
    tensors_.erase(std::ranges::unique(tensors_).begin(), tensors_.end());
    digests_.resize(tensors_.size());
    std::vector<const Tensor*> wanted = in_order_of(rows);
    refusal = expansion_refusal(graph, wanted, file_bytes);
    if (refusal) keep_within_limit(graph, wanted, file_bytes);
    StorageCache cache;
    for (const Tensor* tensor : wanted) {
      Sha256 hash;
      stream_values(graph, *tensor, [&](std::string_view chunk) { hash.update(chunk); }, &cache);
      std::ranges::copy(hash.hex_digest(), digests_[place_of(tensor)].begin());
    }
  }

  // Empty for a tensor that is past the limit.
  std::string_view of(const Tensor* tensor) const { return digests_[place_of(tensor)].data(); }

  std::optional<Finding> refusal;

 private:
  size_t place_of(const Tensor* tensor) const {
    return static_cast<size_t>(std::ranges::lower_bound(tensors_, tensor) - tensors_.begin());
  }

  // Each once, however many paths lead to it. Neighbours often share a storage.
  std::vector<const Tensor*> in_order_of(const std::vector<FoundTensor>& rows) const {
    std::vector<const Tensor*> order;
    std::vector<bool> seen(tensors_.size());
    for (const FoundTensor& row : rows) {
      const size_t place = place_of(row.dense);
      if (!seen[place]) order.push_back(row.dense);
      seen[place] = true;
    }
    return order;
  }

  std::vector<const Tensor*> tensors_;
  std::vector<std::array<char, 65>> digests_;
};

Error refusal_of(const std::vector<std::string>& paths, Finding refusal) {
  constexpr size_t kMostNamed = 10;
  const size_t named = std::min(paths.size(), kMostNamed);
  std::string which = fmt::to_string(fmt::join(std::span(paths).first(named), ", "));
  if (paths.size() > named) which += fmt::format(" and {} more", paths.size() - named);
  refusal.message =
      fmt::format("no row for {}: {}", which.empty() ? "the tensor" : which, refusal.message);
  return {Error::Kind::Limit, std::move(refusal)};
}

void print_tensor_row(const Graph& graph, const FoundTensor& row, std::string_view digest) {
  std::vector<std::string> path;
  path.reserve(row.path.size());
  for (const PathElement& element : row.path) {
    path.push_back(element.is_integer ? element.text : json_quote(element.text));
  }
  const std::optional<NumpyArray> array = as_numpy_array(graph, row.ref);
  fmt::print(R"({{"path": [{}], "dtype": "{}", "shape": [{}], "sha256": "{}"}}{})",
             fmt::join(path, ", "), array ? array->dtype : to_string(row.dense->dtype),
             fmt::join(array ? array->size : row.dense->size, ", "), digest, '\n');
}

struct Unlisted {
  size_t in_objects = 0;
  size_t arrays = 0;
  size_t not_dense = 0;
};

Unlisted count_unlisted(const Checkpoint& checkpoint, const std::vector<FoundTensor>& rows) {
  const Graph& graph = checkpoint.graph;
  std::vector<bool> listed(graph.size());
  for (const FoundTensor& row : rows) listed[row.ref.id] = true;
  Unlisted count;
  for (const Ref ref : distinct_tensors(graph, checkpoint.root)) {
    if (listed[ref.id]) continue;
    const Ref inner = unwrap_tensor(graph, ref);
    const auto* tensor = graph.get_if<Tensor>(inner);
    const bool dense = tensor != nullptr && !is_quantized(tensor->dtype);
    ++(!inner ? count.arrays : dense ? count.in_objects : count.not_dense);
  }
  return count;
}

std::string unlisted_text(const Unlisted& count) {
  const auto some = [](size_t number, std::string_view one, std::string_view many) {
    return fmt::format("{} {}", number, number == 1 ? one : many);
  };
  std::vector<std::string> with_flag;
  if (count.in_objects != 0)
    with_flag.push_back(
        some(count.in_objects, "tensor inside an object", "tensors inside objects"));
  if (count.arrays != 0) with_flag.push_back(some(count.arrays, "numpy array", "numpy arrays"));
  std::vector<std::string> parts;
  if (!with_flag.empty())
    parts.push_back(fmt::format("--objects lists {}", fmt::join(with_flag, " and ")));
  if (count.not_dense != 0) {
    parts.push_back("`ptspec inspect` shows " + some(count.not_dense, "tensor that is not dense",
                                                     "tensors that are not dense"));
  }
  if (parts.empty()) return "";
  return fmt::format("not listed: {} more; {}", count.in_objects + count.arrays + count.not_dense,
                     fmt::join(parts, "; "));
}

// Or a whole pickled module would seem to be empty.
void tell_of_unlisted(const std::string& file, const Checkpoint& checkpoint,
                      const std::vector<FoundTensor>& rows) {
  std::string text;
  try {
    text = unlisted_text(count_unlisted(checkpoint, rows));
  } catch (const Error& error) {
    // The rows that were asked for are complete, so this is no failure.
    if (error.kind() != Error::Kind::Limit) throw;
    text = "the objects were not searched for more tensors: " + error.finding().message;
  }
  if (text.empty()) return;
  std::fflush(stdout);
  fmt::print(stderr, "ptspec: {}: {}\n", printable(file), text);
}

// Nothing is printed until the whole file has proved sound.
void tell_of_unknown_tensors(const std::string& file, const LoadReport& report) {
  for (const Finding& finding : report.findings) {
    if (finding.rule != "tensor.unknown") continue;
    fmt::print(stderr, "ptspec: {}: {}\n", printable(file),
               Error(Error::Kind::Invalid, finding).what());
  }
}

int print_tensors(const TensorsOptions& options) {
  return about_file(options.file, [&] {
    LoadReport report;
    const BlobPtr file = open_checkpoint_file(options.file, show_progress);
    const Checkpoint checkpoint = load(file, {.report = &report});
    const auto [found, cut_short] = find_rows(checkpoint, options.objects, file->size());
    const Digests digests(found.graph, found.rows, file->size());
    verify_storages(checkpoint);
    std::vector<std::string> left_out;
    for (const FoundTensor& row : found.rows) {
      const std::string_view digest = digests.of(row.dense);
      if (digest.empty()) {
        left_out.push_back(to_string(row.path));
      } else {
        print_tensor_row(found.graph, row, digest);
      }
    }
    if (!cut_short) tell_of_unlisted(options.file, checkpoint, found.rows);
    tell_of_unknown_tensors(options.file, report);
    if (left_out.empty() && !cut_short) return kExitFine;
    if (!cut_short) throw refusal_of(left_out, digests.refusal.value());
    if (!left_out.empty()) {
      fmt::print(stderr, "ptspec: {}: {}\n", printable(options.file),
                 refusal_of(left_out, digests.refusal.value()).what());
    }
    Finding refusal = *cut_short;
    refusal.message.insert(0, "some rows are left out: ");
    throw Error(Error::Kind::Limit, std::move(refusal));
  });
}

// The long-lived mode of the adapter protocol.
int serve_tensors(TensorsOptions options) {
  using nlohmann::ordered_json;
  const auto say = [](const ordered_json& line) {
    fmt::print("{}\n",
               line.dump(-1, ' ', /*ensure_ascii=*/true, ordered_json::error_handler_t::replace));
    std::fflush(stdout);
  };
  say({{"ready", 1}});
  for (std::string line; std::getline(std::cin, line);) {
    const auto request = ordered_json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!request.contains("file") || !request["file"].is_string()) {
      throw Error::usage(R"(a request is a line such as {"file": "model.pt"}, not )" + repr(line));
    }
    options.file = request["file"];
    try {
      print_tensors(options);
      say({{"end", "ok"}});
    } catch (const Error& error) {
      if (!error.blames_input()) throw;
      say({{"end", "refused"}, {"message", error.what()}});
    }
  }
  return kExitFine;
}

int run_tensors(const TensorsOptions& options) {
  if (options.long_lived != options.file.empty())
    throw Error::usage("give a FILE or --long-lived; see --help");
  return options.long_lived ? serve_tensors(options) : print_tensors(options);
}

}  // namespace

void add_tensors(Command& ptspec) {
  const auto options = std::make_shared<TensorsOptions>();
  ptspec
      .subcommand("tensors",
                  "Print the path, dtype, shape and SHA-256 of each tensor, as JSON lines",
                  "ptspec tensors model.pt")
      .option("file", "FILE", options->file, "The checkpoint")
      .flag("--objects", options->objects,
            "Also list numpy arrays, and tensors inside modules and other objects")
      .flag("--long-lived", options->long_lived,
            "Act as a long-lived adapter, which reads requests from standard input")
      .action([options] { return run_tensors(*options); });
}

}  // namespace ptspec::cli
