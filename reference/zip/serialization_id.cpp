#include "reference/zip/serialization_id.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "reference/zip/string_hash.h"

namespace ptspec {
namespace {

// libstdc++ takes its bucket counts from a list of primes, starting where its version says.
constexpr std::array<size_t, 22> kGcc10Buckets = {
    13,    29,    59,     127,    257,    541,     1109,    2357,    5087,     10273,    20753,
    42043, 85229, 172933, 351061, 712697, 1447153, 2938679, 5967347, 12117689, 24607243, 49969847};
constexpr std::array<size_t, 24> kGcc9Buckets = {
    2,      5,      11,      23,      47,      97,      199,      409,
    823,    1741,   3739,    7517,    15173,   30727,   62233,    126271,
    256279, 520241, 1056323, 2144977, 4355707, 8844859, 17961079, 36473443};
constexpr std::array<size_t, 23> kGcc8Buckets = {
    3,      7,      17,      37,      79,      167,      337,     709,
    1493,   3209,   6427,    12983,   26267,   53201,    107897,  218971,
    444487, 902483, 1832561, 3721303, 7556579, 15345007, 31160981};

size_t prime_from(size_t number) {
  for (;; ++number) {
    size_t divisor = 2;
    while (divisor * divisor <= number && number % divisor != 0) ++divisor;
    if (divisor * divisor > number) return number;
  }
}

size_t next_bucket_count(Host host, size_t count) {
  if (host == Host::MacOS) return prime_from(std::max<size_t>(2, 2 * count + 1));
  if (host == Host::Windows) return count < 512 ? std::max<size_t>(8, 8 * count) : 2 * count;
  std::span<const size_t> counts = kGcc10Buckets;
  if (host == Host::LinuxGcc9) counts = kGcc9Buckets;
  if (host == Host::LinuxGcc8) counts = kGcc8Buckets;
  const auto next = std::upper_bound(counts.begin(), counts.end(), count);
  if (next == counts.end()) throw Error::limit("too many records for a serialization id");
  return *next;
}

// The order of a std::unordered_set. Each library keeps one list, in which the members of a bucket
// lie together and a newcomer goes before them. They differ in where a new bucket goes.
class HashOrder {
 public:
  explicit HashOrder(Host host) : host_(host) {}

  void insert(uint64_t hash) {
    const size_t count = nodes_.size() - 1;
    if (count + (host_ == Host::LinuxGcc8 ? 2 : 1) > first_.size()) rehash();
    place(hash, host_ == Host::Windows);
  }

  std::vector<uint64_t> order() const {
    std::vector<uint64_t> hashes;
    hashes.reserve(nodes_.size());
    for (uint32_t at = nodes_[kEnd].next; at != kEnd; at = nodes_[at].next) {
      hashes.push_back(nodes_[at].hash);
    }
    return hashes;
  }

 private:
  // The list is a ring in an array, closed by node 0.
  static constexpr uint32_t kEnd = 0;

  struct Node {
    uint64_t hash = 0;
    uint32_t previous = kEnd;
    uint32_t next = kEnd;
  };

  size_t bucket(uint64_t hash) const { return hash % first_.size(); }

  uint32_t link_before(uint32_t next, uint64_t hash) {
    const auto added = static_cast<uint32_t>(nodes_.size());
    const uint32_t previous = std::exchange(nodes_[next].previous, added);
    nodes_[previous].next = added;
    nodes_.push_back({hash, previous, next});
    return added;
  }

  void place(uint64_t hash, bool new_bucket_goes_last) {
    uint32_t& first = first_[bucket(hash)];
    first = link_before(first != kEnd || new_bucket_goes_last ? first : nodes_[kEnd].next, hash);
  }

  void rehash() {
    const std::vector<uint64_t> old = order();
    nodes_.assign(1, {});
    first_.assign(next_bucket_count(host_, first_.size()), kEnd);
    const bool libcxx = host_ == Host::MacOS;
    for (const uint64_t hash : old) {
      // libc++ does not move a member that already follows the others of its bucket.
      const uint32_t last = nodes_[kEnd].previous;
      if (libcxx && last != kEnd && bucket(hash) == bucket(nodes_[last].hash)) {
        link_before(kEnd, hash);
      } else {
        place(hash, libcxx || host_ == Host::Windows);
      }
    }
  }

  Host host_;
  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::vector<uint32_t> first_;  // Of each bucket; kEnd if it is empty.
};

}  // namespace

uint64_t hash_names(Host host, std::span<const std::string_view> names_in_file_order) {
  HashOrder set(host);
  for (const std::string_view name : names_in_file_order) set.insert(string_hash(host, name));
  uint64_t combined = 0;
  for (const uint64_t hash : set.order()) combined = hash_combine(combined, hash);
  return combined;
}

std::string format_serialization_id(uint64_t name_hash, uint64_t crc_hash) {
  return fmt::format("{:020}{:020}", name_hash, crc_hash);
}

std::optional<Host> detect_host(const Archive& archive) {
  constexpr size_t kHalf = 20;
  const Record* id = archive.find(".data/serialization_id");
  if (id == nullptr || id->fault || id->data->size() != 2 * kHalf) return std::nullopt;
  const std::string claimed = id->data->read(0, kHalf);

  std::vector<std::string_view> names;
  for (const Record& record : archive.records()) {
    if (&record != id) names.emplace_back(record.name);
  }
  for (const Host host : {Host::Linux, Host::MacOS, Host::Windows, Host::LinuxGcc9, Host::LinuxGcc8,
                          Host::LinuxS390x}) {
    if (format_serialization_id(hash_names(host, names), 0).starts_with(claimed)) return host;
  }
  return std::nullopt;
}

}  // namespace ptspec
