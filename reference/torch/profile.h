#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/pickle/dialect.h"
#include "reference/support/version.h"
#include "reference/zip/host.h"

namespace ptspec {

enum class Container : uint8_t { Zip, Legacy };

// Above this, the length of the padding no longer fits its field.
inline constexpr uint64_t kLargestAlignment = 65536;

// The third pickle of a legacy file. No reader uses it.
struct SysInfo {
  // Before Python 3.6, dicts had no fixed order.
  std::vector<std::string> order = {"protocol_version", "little_endian", "type_sizes"};
  std::vector<std::string> size_order = {"short", "int", "long"};
  bool little_endian = true;

  friend bool operator==(const SysInfo&, const SysInfo&) = default;
};

// All that decides the bytes of a file, besides the object.
struct Profile {
  Version torch{2, 14};
  pickle::Dialect pickle;
  Host host = Host::Linux;
  Container container = Container::Zip;

  // The top folder of the archive. Absent, it comes from the destination as it does in torch.
  std::optional<std::string> prefix;
  bool crc = true;
  uint64_t alignment = 64;
  bool skip_data = false;
  bool late_byteorder = false;  // What _disable_byteorder_record really does.

  SysInfo sys_info;

  friend bool operator==(const Profile&, const Profile&) = default;
};

// The defaults of a release, with the Python that it is tested with.
Profile profile_for(Version torch);

// Applies settings such as "2.6,macos,protocol=4,crc=off" to `base`. The words are a release, a
// host (linux, macos, windows, linux-gcc9, linux-gcc8, linux-s390x), a container (zip, legacy), and
// KEY=VALUE for torch, python, host, container, protocol, pickler, prefix, crc, alignment,
// skip_data and late_byteorder. Naming a release also restores that release's container and
// options.
Profile parse_profile(std::string_view settings, Profile base = {});
void set_profile_option(Profile& profile, std::string_view key, std::string_view value);

// The settings that give `profile`, less its prefix and sys_info: "2.14,linux".
std::string to_string(const Profile& profile);
std::string_view to_string(Host host);

// Throws if the release lacks one of the options.
void validate(const Profile& profile);

}  // namespace ptspec
