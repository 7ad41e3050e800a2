// The pickler's choices of an opcode, on both sides of each edge, and its Python 2 names.

#include <gmock/gmock.h>

#include <string>

#include "conformance/oracle/differential/testing.h"
#include "reference/pickle/python2_names.h"

namespace ptspec::oracle {
namespace {

void expect_torchs_bytes(const std::string& source, std::initializer_list<int> protocols) {
  const py::Object object = evaluate(source);
  for (const int protocol : protocols) {
    for (const std::string pickler : {"c", "python"}) {
      const std::string settings = "pickler=" + pickler + ",protocol=" + std::to_string(protocol);
      const Profile profile = parse_profile(settings, running_profile());
      const Mismatch mismatch =
          difference_from(capture(object, profile), torch_save(object, profile));
      EXPECT_FALSE(mismatch) << settings << ": " << *mismatch;
    }
  }
}

TEST(WidthEdges, OfInts) {
  expect_torchs_bytes(
      "value = [sign * 2**bits + step for bits in (0, 8, 16, 31, 32, 63, 64, 8 * 255 - 1)\n"
      "         for sign in (1, -1) for step in (-1, 0, 1)]",
      {1, 2});
}

TEST(WidthEdges, OfStringsAndBytes) {
  expect_torchs_bytes(
      "value = [make(n) for n in (0, 1, 2, 255, 256, 65535, 65536)\n"
      "         for make in (lambda n: 'x' * n, lambda n: b'y' * n, lambda n: bytearray(b'z' * "
      "n))]",
      {2, 3, 4, 5});
}

TEST(WidthEdges, OfTuplesAndBatches) {
  expect_torchs_bytes(
      "value = [make(range(n)) for n in (0, 1, 2, 3, 4, 999, 1000, 1001, 1002)\n"
      "         for make in (tuple, list, set, dict.fromkeys, collections.OrderedDict.fromkeys)]",
      {1, 2, 4});
}

TEST(WidthEdges, OfMemoIndices) {
  expect_torchs_bytes("lists = [[] for _ in range(260)]; value = lists + lists", {2, 4});
}

// A frame has a header from 4 bytes, and is closed from 65,536.
TEST(WidthEdges, OfFrames) {
  for (const char* source : {"value = 1", "value = 256"}) expect_torchs_bytes(source, {4});
  for (int length = 65525; length <= 65529; ++length) {
    expect_torchs_bytes("value = ['x' * " + std::to_string(length) + ", None]", {4});
  }
}

TEST(WidthEdges, OfExtensionCodes) {
  expect_torchs_bytes(R"(
import colorsys, copyreg
codes = dict(zip(colorsys.__all__, (1, 255, 256, 65535, 65536, 2**31 - 1)))
for name, code in codes.items():
    copyreg.add_extension('colorsys', name, code)
value = [getattr(colorsys, name) for name in codes])",
                      {2, 4});
}

// Each row is a module and a name, and what the live Python's tables make of them. The names are
// all that any of the four tables mentions, on either side.
py::Object renamings(const std::string& prefix) {
  return evaluate("prefix = '" + prefix + R"('
import _compat_pickle as tables
names, modules = getattr(tables, prefix + 'NAME_MAPPING'), getattr(tables, prefix + 'IMPORT_MAPPING')
known = {pair for table in (tables.NAME_MAPPING, tables.REVERSE_NAME_MAPPING)
         for row in table.items() for pair in row}
known |= {(module, 'anything') for table in (tables.IMPORT_MAPPING, tables.REVERSE_IMPORT_MAPPING)
          for row in table.items() for module in row}
value = [[*pair, *names.get(pair, (modules.get(pair[0], pair[0]), pair[1]))] for pair in sorted(known)])");
}

void expect_renamings(const py::Object& rows, pickle::GlobalName (*rename)(pickle::GlobalName)) {
  EXPECT_GT(rows.items().size(), 200);
  for (const py::Object& row : rows.items()) {
    std::vector<std::string> texts;
    for (const py::Object& text : row.items()) texts.push_back(text.as_text());
    const pickle::GlobalName ours = rename({texts[0], texts[1]});
    EXPECT_EQ(std::pair(ours.module, ours.name),
              std::pair(std::string_view(texts[2]), std::string_view(texts[3])))
        << texts[0] << " " << texts[1];
  }
}

TEST(Python2Names, AreThoseOfTheLivePython) {
  expect_renamings(renamings(""), [](pickle::GlobalName name) {
    const pickle::GlobalName ours = pickle::to_python3(name);
    // A load cannot know the Python, and follows the newest. Only this one row depends on it.
    const bool is_older = running_profile().pickle.python < Version{3, 13};
    return is_older && ours.module == "Tix" ? pickle::GlobalName{"tkinter.tix", ours.name} : ours;
  });
  expect_renamings(renamings("REVERSE_"), [](pickle::GlobalName name) {
    return pickle::to_python2(name, running_profile().pickle.python);
  });
  expect_torchs_bytes("value = [FileNotFoundError, ModuleNotFoundError, range]", {2, 3});
}

}  // namespace
}  // namespace ptspec::oracle
