#include "reference/torch/profile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "reference/support/error.h"
#include "reference/support/text.h"
#include "reference/torch/release.h"

namespace ptspec {
namespace {

// In the order of the enum.
constexpr std::string_view kHostNames[] = {"linux",      "macos",      "windows",
                                           "linux-gcc9", "linux-gcc8", "linux-s390x"};
constexpr std::string_view kSettingNames =
    "torch, python, host, container, protocol, pickler, prefix, crc, alignment, skip_data and "
    "late_byteorder";

[[noreturn]] void refuse_value(std::string_view key, std::string_view value,
                               std::string_view wanted) {
  throw Error::usage(fmt::format("the profile's {} must be {}, not {}", key, wanted, repr(value)));
}

std::optional<Host> host_named(std::string_view name) {
  const auto* found = std::ranges::find(kHostNames, name);
  if (found == std::end(kHostNames)) return std::nullopt;
  return static_cast<Host>(found - kHostNames);
}

Host to_host(std::string_view value) {
  if (const auto host = host_named(value)) return *host;
  refuse_value("host", value, fmt::format("one of {}", fmt::join(kHostNames, ", ")));
}

pickle::Flavour to_flavour(std::string_view value) {
  using enum pickle::Flavour;
  for (const pickle::Flavour flavour : {C, Python, Dill}) {
    if (value == to_string(flavour)) return flavour;
  }
  refuse_value("pickler", value, "c, python or dill");
}

bool is_second(std::string_view key, std::string_view value, std::string_view first,
               std::string_view second) {
  if (value != first && value != second)
    refuse_value(key, value, fmt::format("{} or {}", first, second));
  return value == second;
}

bool to_switch(std::string_view key, std::string_view value) {
  if (value == "true" || value == "false") return value == "true";
  return is_second(key, value, "off", "on");
}

template <class Integer>
Integer to_number(std::string_view key, std::string_view value) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error != std::errc() || end != value.data() + value.size())
    refuse_value(key, value, "a number");
  return number;
}

Version to_version(std::string_view key, std::string_view value) {
  if (const auto version = parse_version(value)) return *version;
  refuse_value(key, value, key == "torch" ? "a release such as 2.14" : "a release such as 3.13");
}

// The machine and the user's own choices stay; what a release brings with it does not.
void set_release(Profile& profile, Version torch) {
  Profile fresh = profile_for(torch);
  fresh.host = profile.host;
  fresh.prefix = std::move(profile.prefix);
  fresh.pickle.protocol = profile.pickle.protocol;
  fresh.pickle.flavour = profile.pickle.flavour;
  profile = std::move(fresh);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

using Setting = std::pair<std::string_view, std::string_view>;

Setting to_setting(std::string_view word) {
  if (const size_t equals = word.find('='); equals != word.npos) {
    return {trimmed(word.substr(0, equals)), trimmed(word.substr(equals + 1))};
  }
  if (host_named(word)) return {"host", word};
  if (word == "zip" || word == "legacy") return {"container", word};
  if (word.starts_with("torch-")) return {"torch", word.substr(6)};
  if (parse_version(word)) return {"torch", word};
  throw Error::usage(
      fmt::format("{} is not part of a profile. The words are a release such as 2.14, zip, legacy, "
                  "{}; and NAME=VALUE for {}. An example is 2.6,macos,protocol=4",
                  repr(word), fmt::join(kHostNames, ", "), kSettingNames));
}

}  // namespace

Profile profile_for(Version torch) {
  Profile profile{.torch = torch};
  profile.pickle.python = default_python(torch);
  // The ZIP container was optional until the release that gave it its present layout.
  if (!has(torch, Feature::VersionThreeLast)) profile.container = Container::Legacy;
  return profile;
}

Profile parse_profile(std::string_view settings, Profile base) {
  std::vector<Setting> all;
  for (size_t start = 0; start < settings.size();) {
    const size_t end = std::min(settings.find(',', start), settings.size());
    const std::string_view word = trimmed(settings.substr(start, end - start));
    if (!word.empty()) all.push_back(to_setting(word));
    start = end + 1;
  }
  // The release goes first wherever it stands, since it resets the others.
  std::ranges::stable_partition(all,
                                [](const Setting& setting) { return setting.first == "torch"; });
  for (const auto& [key, value] : all) set_profile_option(base, key, value);
  return base;
}

void set_profile_option(Profile& profile, std::string_view key, std::string_view value) {
  if (key == "torch") {
    set_release(profile, to_version(key, value));
  } else if (key == "python") {
    profile.pickle.python = to_version(key, value);
  } else if (key == "host") {
    profile.host = to_host(value);
  } else if (key == "container") {
    profile.container = is_second(key, value, "zip", "legacy") ? Container::Legacy : Container::Zip;
  } else if (key == "protocol") {
    profile.pickle.protocol = to_number<int>(key, value);
  } else if (key == "pickler") {
    profile.pickle.flavour = to_flavour(value);
  } else if (key == "prefix") {
    profile.prefix = value;
  } else if (key == "crc") {
    profile.crc = to_switch(key, value);
  } else if (key == "alignment") {
    profile.alignment = to_number<uint64_t>(key, value);
  } else if (key == "skip_data") {
    profile.skip_data = to_switch(key, value);
  } else if (key == "late_byteorder") {
    profile.late_byteorder = to_switch(key, value);
  } else {
    throw Error::usage(
        fmt::format("a profile has no setting {}; it has {}", repr(key), kSettingNames));
  }
}

std::string to_string(const Profile& profile) {
  const Profile usual = profile_for(profile.torch);
  const pickle::Dialect& dialect = profile.pickle;
  std::string text = fmt::format("{},{}", to_string(profile.torch), to_string(profile.host));
  if (profile.container == Container::Legacy) text += ",legacy";
  if (profile.container == Container::Zip && usual.container != Container::Zip) text += ",zip";
  if (dialect.python != usual.pickle.python) text += ",python=" + to_string(dialect.python);
  if (dialect.protocol != usual.pickle.protocol)
    text += fmt::format(",protocol={}", dialect.protocol);
  if (dialect.flavour != usual.pickle.flavour)
    text += fmt::format(",pickler={}", to_string(dialect.flavour));
  if (!profile.crc) text += ",crc=off";
  if (profile.alignment != usual.alignment) text += fmt::format(",alignment={}", profile.alignment);
  if (profile.skip_data) text += ",skip_data=on";
  if (profile.late_byteorder) text += ",late_byteorder=on";
  return text;
}

std::string_view to_string(Host host) { return kHostNames[static_cast<size_t>(host)]; }

void validate(const Profile& profile) {
  const Version torch = profile.torch;
  if (torch < kOldestTorch || torch > kNewestTorch) {
    refuse_value("release", to_string(torch),
                 fmt::format("from {} to {}", to_string(kOldestTorch), to_string(kNewestTorch)));
  }
  validate(profile.pickle);
  if (profile.container == Container::Legacy) return;  // The other options are the archive's.

  require(torch, Feature::Zip);
  const std::string prefix = profile.prefix.value_or("archive");
  if (prefix.empty() || prefix.find_first_of({"/\0", 2}) != std::string::npos) {
    refuse_value("prefix", prefix, "the name of one folder");
  }
  if (profile.alignment == 0 || profile.alignment > kLargestAlignment) {
    refuse_value("alignment", std::to_string(profile.alignment),
                 fmt::format("from 1 to {}", kLargestAlignment));
  }
  if (profile.alignment != Profile().alignment) require(torch, Feature::AlignmentOption);
  if (!profile.crc) require(torch, Feature::CrcOption);
  if (profile.skip_data) require(torch, Feature::SkipData);
  if (profile.late_byteorder) require(torch, Feature::ByteOrderAndId);
}

}  // namespace ptspec
