#include "reference/save.h"

#include "reference/format/legacy_checkpoint.h"
#include "reference/format/zip_checkpoint.h"
#include "reference/io/file.h"
#include "reference/io/stack.h"

namespace ptspec {
namespace {

void save_to(const Checkpoint& checkpoint, const std::filesystem::path* path, Sink& sink,
             Observer* observer) {
  guard_stack();
  const Profile& profile = checkpoint.profile;
  validate(profile);
  if (checkpoint.omission) throw Error(Error::Kind::Unsaveable, *checkpoint.omission);
  if (profile.container == Container::Legacy) return save_legacy(checkpoint, sink, observer);
  const std::string prefix = profile.prefix    ? *profile.prefix
                             : path != nullptr ? prefix_for(path->string(), profile.torch)
                                               : "archive";
  save_zip(checkpoint, prefix, sink, observer);
}

}  // namespace

void save(const Checkpoint& checkpoint, const std::filesystem::path& path) {
  OutputFile file(path);
  save_to(checkpoint, &path, file, nullptr);
  file.commit();
}

void save(const Checkpoint& checkpoint, Sink& sink, Observer* observer) {
  save_to(checkpoint, nullptr, sink, observer);
}

std::string save_to_string(const Checkpoint& checkpoint, Observer* observer) {
  StringSink sink;
  save(checkpoint, sink, observer);
  return std::move(sink.bytes);
}

}  // namespace ptspec
