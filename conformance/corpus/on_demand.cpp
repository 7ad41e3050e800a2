#include "conformance/corpus/on_demand.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "conformance/corpus/verify.h"
#include "reference/io/file.h"
#include "reference/save.h"
#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

void write_extents(const Case& item, const Answer& answer, OutputFile& file) {
  uint64_t written = 0;
  for (const auto& [offset, hex] : answer.extents) {
    const auto bytes = from_hex(hex);
    if (!bytes || offset < written || offset > item.size || bytes->size() > item.size - offset) {
      throw Error::io(printable(item.json.string()) + ": an extent is malformed or out of place");
    }
    file.skip(offset - written);
    file.write(*bytes);
    written = offset + bytes->size();
  }
  file.skip(item.size - written);
}

// torch.arange(first, first + length), in float32.
Ref add_arange(Graph& graph, uint64_t first, uint64_t length) {
  std::string data;
  data.reserve(length * sizeof(float));
  for (uint64_t value = first; value < first + length; ++value)
    data += little_endian(std::bit_cast<uint32_t>(static_cast<float>(value)), sizeof(float));
  return graph.add(Tensor{.storage = graph.add(Storage{memory_blob(std::move(data))}),
                          .size = {static_cast<int64_t>(length)},
                          .stride = {1}});
}

// The expressions of corpus/cases/growth.py. Each unit of `count` takes some bytes of the file.
Checkpoint checkpoint_of_series(const Case& item, const Series& series) {
  constexpr uint64_t kShort = 4;
  Checkpoint checkpoint;
  Graph& graph = checkpoint.graph;
  std::vector<Entry> entries;
  const auto add = [&](Ref tensor) {
    entries.push_back({graph.str(fmt::format("w{}", entries.size())), tensor});
  };
  const uint64_t count = std::min(series.count, item.size);
  if (series.name == "tensors") {
    for (uint64_t i = 0; i < count; ++i) add(add_arange(graph, i + 1, kShort));
  } else if (series.name == "memo-entries") {
    const Ref first = add_arange(graph, 1, kShort);
    const Ref second = add_arange(graph, 2, kShort);
    for (uint64_t i = 0; i < count; ++i) add(2 * i < count ? first : second);
  } else if (series.name == "elements") {
    add(add_arange(graph, 1, count));
  } else {
    throw Error::io(fmt::format("{}: this ptspec cannot make the series {}; use a newer one",
                                item.id, repr(series.name)));
  }
  checkpoint.root = graph.dict(std::move(entries));
  return checkpoint;
}

}  // namespace

MadeCase make_on_demand(const Case& item, const std::filesystem::path& path) {
  MadeCase made{item, item.read_answer()};
  made.item.file = path;
  OutputFile file(path);
  if (!item.series) {
    write_extents(item, made.answer, file);
    file.commit();
    return made;
  }
  save(checkpoint_of_series(item, *item.series), file);
  file.commit();
  // The checksum is that of the file that torch wrote.
  if (const auto problems = verify(made.item, /*has_file=*/true); !problems.empty())
    throw Error::io(fmt::format("cannot make {}: {}", item.id, problems[0]));
  made.answer = case_of_file(path, item.id, Detail::Rows).answer;
  return made;
}

}  // namespace ptspec::corpus
