#include "conformance/oracle/oracle.h"

#include <algorithm>

#include "conformance/oracle/modules.h"
#include "reference/support/error.h"
#include "reference/torch/release.h"

namespace ptspec::oracle {
namespace {

Version version_in(const std::string& text) {
  const std::optional<Version> version = parse_version(text);
  if (!version) throw Error::usage("cannot read the version '" + text + "'");
  return *version;
}

}  // namespace

std::string torch_version() { return file_calls().attr("versions")().items()[0].as_text(); }

Profile running_profile() {
  Profile profile = profile_for(std::min(version_in(torch_version()), kNewestTorch));
  profile.pickle.python = version_in(file_calls().attr("versions")().items()[1].as_text());
#ifdef __APPLE__
  profile.host = Host::MacOS;
#endif
  return profile;
}

bool keys_are_addresses(const Profile& profile) {
  return profile.container == Container::Legacy || !has(profile.torch, Feature::CountedKeys);
}

std::string torch_save(const py::Object& object, const Profile& profile) {
  const py::Object options = py::dict();
  const auto set = [&](const char* name, const auto& value) {
    options.set_item(py::str(name), py::convert(value));
  };
  set("zip", profile.container == Container::Zip);
  set("protocol", profile.pickle.protocol);
  set("pickle_py", profile.pickle.flavour == pickle::Flavour::Python);
  set("prefix", profile.prefix);
  set("crc", profile.crc);
  set("alignment", profile.alignment);
  set("skip_data", profile.skip_data);
  set("late_byteorder", profile.late_byteorder);
  return file_calls().attr("save")(object, options).as_bytes();
}

py::Object torch_load(std::string_view file, TorchLoadOptions options) {
  const py::Object load = file_calls().attr("load");
  return load(py::bytes(file), options.weights_only, options.mmap);
}

}  // namespace ptspec::oracle
