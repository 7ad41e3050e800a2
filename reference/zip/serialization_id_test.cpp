#include "reference/zip/serialization_id.h"

#include <map>
#include <unordered_set>

#include "reference/load.h"
#include "reference/zip/string_hash.h"
#include "reference/zip/testing.h"

namespace ptspec::zip_testing {
namespace {

std::string varied_bytes(size_t size) {
  std::string bytes;
  for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(0xF1 + 37 * i);
  return bytes;
}

std::vector<std::string> storage_names(size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = "data/" + std::to_string(i);
  return names;
}

uint64_t hash_storage_names(Host host, size_t count) {
  const std::vector<std::string> names = storage_names(count);
  return hash_names(host, std::vector<std::string_view>(names.begin(), names.end()));
}

#if defined(_LIBCPP_VERSION)
constexpr Host kThisHost = Host::MacOS;
#else
constexpr Host kThisHost = Host::Linux;
#endif

TEST(SerializationId, AgreesWithThisMachinesLibrary) {
  for (size_t size = 0; size < 200; ++size) {
    const std::string text = varied_bytes(size);
    EXPECT_EQ(string_hash(kThisHost, text), std::hash<std::string>()(text)) << size;
  }
  for (const size_t count : {0, 1, 12, 13, 14, 29, 30, 128, 1110, 11000}) {
    std::unordered_set<std::string> set;
    for (const std::string& name : storage_names(count)) set.insert(name);
    uint64_t expected = 0;
    for (const std::string& name : set)
      expected = hash_combine(expected, set.hash_function()(name));
    EXPECT_EQ(hash_storage_names(kThisHost, count), expected) << count;
  }
}

// The values are from std::hash and std::unordered_set of libc++ 14.
TEST(SerializationId, AgreesWithLibcxx) {
  const std::map<size_t, uint64_t> by_length = {
      {0, 0x9AE16A3B2F90404F},   {1, 0x4824668825FACB1B},   {3, 0x58939EFCA6EDD7F6},
      {4, 0x7A9DDA5655A97FBC},   {8, 0xFE4964B830E260A6},   {9, 0xFB4B2060FE11EC31},
      {16, 0xF6F973CEF2A64FA5},  {17, 0xEF26F71FD19D85CA},  {32, 0x62E02A0889D65350},
      {33, 0x2D581C6C45AD161E},  {64, 0xB80C1BC2F59FA29F},  {65, 0x02207D1DE55C63DF},
      {128, 0x8CAE361EAE62A091}, {129, 0xFC695846493133CD}, {200, 0xBA07002BA1EAA06D}};
  for (const auto& [size, hash] : by_length) {
    EXPECT_EQ(string_hash(Host::MacOS, varied_bytes(size)), hash) << size;
  }
  const std::map<size_t, uint64_t> by_count = {
      {2, 0x330F3EA974623F5A},  {3, 0xE0B52E013AA2069A},   {6, 0x4C43D87D98111037},
      {12, 0xA793E605D89C28B6}, {100, 0x24D0332335C5208C}, {5000, 0x44A39356C6CBD796}};
  for (const auto& [count, hash] : by_count) {
    EXPECT_EQ(hash_storage_names(Host::MacOS, count), hash) << count;
  }
}

TEST(SerializationId, HashesWithFnvOnWindows) {
  EXPECT_EQ(string_hash(Host::Windows, "foobar"), 0x85944171F73967E8U);
}

std::optional<Host> host_of(const std::string& file) {
  return detect_host(*open_input(memory_blob(file), Repair::No).archive);
}

TEST(SerializationId, TellsEachHost) {
  NamedBytes records = {{"data.pkl", "N."}};
  for (const std::string& name : storage_names(600)) records.emplace_back(name, "x");
  for (const Host host : {Host::Linux, Host::MacOS, Host::Windows, Host::LinuxGcc9, Host::LinuxGcc8,
                          Host::LinuxS390x}) {
    EXPECT_EQ(host_of(zip_of(records, {.host = host})), host);
  }
}

TEST(SerializationId, TellsNoHostFromAnotherId) {
  for (const std::string& id : {std::string(40, '7'), std::string("short")}) {
    EXPECT_EQ(detect_host(Archive("archive", {{".data/serialization_id", memory_blob(id)}})),
              std::nullopt);
  }
  EXPECT_EQ(detect_host(Archive("archive", {})), std::nullopt);
}

}  // namespace
}  // namespace ptspec::zip_testing
