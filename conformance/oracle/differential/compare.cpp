#include "conformance/oracle/differential/compare.h"

#include "conformance/compare/compare.h"
#include "conformance/oracle/modules.h"
#include "conformance/random/generate.h"
#include "conformance/trace/locate.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/save.h"
#include "reference/support/error.h"
#include "reference/torch/release.h"

namespace ptspec::oracle {
namespace {

Mismatch about(const std::string& subject, const Mismatch& mismatch) {
  return mismatch ? Mismatch(subject + ": " + *mismatch) : std::nullopt;
}

// A frame's length comes before the bytes that changed it, so the message goes on to those.
std::string locate(const Checkpoint& checkpoint, const std::string& ours, std::string theirs) {
  std::optional<trace::Difference> found =
      trace::first_difference(checkpoint, *memory_blob(theirs));
  std::string message = to_string(found.value());
  if (found->opcode != pickle::Op::FRAME) return message;
  while (found && found->opcode == pickle::Op::FRAME && found->offset < theirs.size()) {
    theirs[found->offset] = ours[found->offset];
    found = trace::first_difference(checkpoint, *memory_blob(theirs));
  }
  return found ? message + "; then at " + to_string(*found) : message;
}

Checkpoint without_coalesced_flags(Checkpoint checkpoint) {
  for (const Ref ref : reachable(checkpoint.graph, checkpoint.root)) {
    if (checkpoint.graph.kind(ref) != Kind::SparseTensor) continue;
    checkpoint.graph.edit<SparseTensor>(ref).coalesced = false;
  }
  return checkpoint;
}

Mismatch unless_refused(const Checkpoint& checkpoint, const py::Error& refusal) {
  try {
    NullSink sink;
    save(checkpoint, sink);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Unsaveable) return std::nullopt;
    return std::string("torch refuses it, and the reference fails otherwise: ") + error.what();
  }
  return std::string("the reference saves what torch refuses with ") + refusal.what();
}

std::vector<Ref> storages_of(const Checkpoint& checkpoint) {
  std::vector<Ref> refs = reachable(checkpoint.graph, checkpoint.root);
  std::erase_if(refs, [&](Ref ref) { return checkpoint.graph.kind(ref) != Kind::Storage; });
  return refs;
}

// A reduction may make a storage anew at each call, so only the file knows its address.
Checkpoint with_keys_of(const Checkpoint& loaded, Checkpoint captured) {
  if (!keys_are_addresses(captured.profile)) return captured;
  const std::vector<Ref> theirs = storages_of(loaded);
  const std::vector<Ref> ours = storages_of(captured);
  for (size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    captured.graph.edit<Storage>(ours[i]).key = loaded.graph.get<Storage>(theirs[i]).key;
  }
  return captured;
}

Mismatch difference_of_capture_or_load(Checkpoint captured, const std::string& file) {
  Checkpoint loaded;
  try {
    loaded = load(memory_blob(file));
  } catch (const Error& error) {
    return std::string("the reference cannot load torch's file: ") + error.what();
  }
  const Mismatch mismatch = difference_from(with_keys_of(loaded, std::move(captured)), file);
  return mismatch ? about("the capture", mismatch)
                  : about("torch's file, loaded", difference_from(loaded, file));
}

SaveComparison compare_with(const py::Object& object, const Profile& profile,
                            const Checkpoint* source) {
  std::string file;
  try {
    file = torch_save(object, profile);
  } catch (const py::Error& refusal) {
    return {unless_refused(source != nullptr ? *source : capture(object, profile), refusal), true};
  }
  const Mismatch mismatch = source != nullptr ? difference_from(*source, file) : std::nullopt;
  return {mismatch ? about("the graph", mismatch)
                   : difference_of_capture_or_load(capture(object, profile), file)};
}

}  // namespace

void start_quietly() {
  file_calls();
  fixtures();
  py::import("warnings").attr("simplefilter")("ignore");
  // torch's own objects are many, and the collector would go through them again and again.
  py::import("gc").attr("freeze")();
}

Mismatch difference_from(const Checkpoint& checkpoint, const std::string& file) {
  try {
    const std::string ours = save_to_string(checkpoint);
    return ours == file ? std::nullopt : Mismatch(locate(checkpoint, ours, file));
  } catch (const Error& error) {
    return std::string("the reference cannot save it: ") + error.what();
  }
}

SaveComparison compare_saves(const py::Object& object, const Profile& profile) {
  return compare_with(object, profile, nullptr);
}

SaveComparison compare_saves(Checkpoint checkpoint) {
  const py::Object object = materialise(checkpoint);
  return compare_with(object, checkpoint.profile,
                      random::is_exact(checkpoint) ? &checkpoint : nullptr);
}

Mismatch compare_loaded(Checkpoint checkpoint, TorchLoadOptions options) {
  const std::string file = save_to_string(checkpoint);
  try {
    // At protocol 4 no value is captured as the stand-in that an older protocol needs for it.
    Checkpoint loaded = capture(torch_load(file, options), parse_profile("protocol=4"));
    if (!has(checkpoint.profile.torch, Feature::CoalescedFlag)) {  // The file does not say.
      checkpoint = without_coalesced_flags(std::move(checkpoint));
      loaded = without_coalesced_flags(std::move(loaded));
    }
    const auto difference = ptspec::compare(checkpoint, loaded, Sameness::Layout);
    return difference ? Mismatch("saved against loaded: " + to_string(*difference)) : std::nullopt;
  } catch (const py::Error& error) {
    return std::string("torch.load fails with ") + error.what();
  }
}

}  // namespace ptspec::oracle
