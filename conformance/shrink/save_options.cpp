// Towards what torch.save of the newest release writes by default.

#include <algorithm>

#include "conformance/shrink/neutral.h"
#include "conformance/shrink/passes.h"
#include "conformance/shrink/slots.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"
#include "reference/torch/release.h"

namespace ptspec::shrink {
namespace {

void use_newest_release(Profile& profile) {
  profile.torch = Profile{}.torch;
  profile.pickle.python = Profile{}.pickle.python;
}

void add_profile_moves(const Profile& profile, std::vector<Move>& moves) {
  const auto reset = [&](Trait trait, const char* text, void (*edit)(Profile&)) {
    Profile plainer = profile;
    edit(plainer);
    if (plainer == profile) return;
    moves.push_back({{trait, text}, [edit](Sample& sample) { edit(sample.checkpoint.profile); }});
  };
  reset(Trait::Release, "save with the newest torch", use_newest_release);
  reset(Trait::Container, "save as a ZIP file", [](Profile& p) {
    if (!has(p.torch, Feature::Zip)) use_newest_release(p);
    p.container = Container::Zip;
    p.sys_info = {};
  });
  reset(Trait::Container, "save the usual sys_info", [](Profile& p) { p.sys_info = {}; });
  reset(Trait::Protocol, "save with protocol 2", [](Profile& p) { p.pickle.protocol = 2; });
  reset(Trait::Spelling, "save with the C pickler",
        [](Profile& p) { p.pickle.flavour = pickle::Flavour::C; });
  reset(Trait::Prefix, "call the top folder 'archive'", [](Profile& p) { p.prefix.reset(); });
  reset(Trait::SaveOption, "save on Linux", [](Profile& p) { p.host = Host::Linux; });
  reset(Trait::SaveOption, "save with CRCs", [](Profile& p) { p.crc = true; });
  reset(Trait::SaveOption, "save with the usual alignment",
        [](Profile& p) { p.alignment = Profile{}.alignment; });
  reset(Trait::SaveOption, "save with a smaller alignment",
        [](Profile& p) { p.alignment = std::min(p.alignment, 2 * Profile{}.alignment); });
  reset(Trait::SaveOption, "save the data", [](Profile& p) { p.skip_data = false; });
  reset(Trait::SaveOption, "save the byteorder record in its usual place",
        [](Profile& p) { p.late_byteorder = false; });
}

void add_encoding_moves(const Encoding& encoding, std::vector<Move>& moves) {
  for (const auto& entry : encoding.quirks) {
    const QuirkInfo& facts = quirk_info(entry.first);
    moves.push_back({{facts.trait, "undo this: " + std::string(facts.text)},
                     [&facts](Sample& sample) { sample.encoding.quirks.erase(facts.quirk); }});
  }
  for (const ExtraRecord& record : encoding.extra_records) {
    moves.push_back(
        {{Trait::ZipLayout, "remove the record " + repr(record.name)},
         [record](Sample& sample) { std::erase(sample.encoding.extra_records, record); }});
  }
  for (const std::string& name : encoding.omitted_records) {
    moves.push_back({{Trait::ZipLayout, "add the record " + repr(name)},
                     [name](Sample& sample) { sample.encoding.omitted_records.erase(name); }});
  }
}

// What a file records beside its values.
void add_graph_moves(const Checkpoint& checkpoint, std::vector<Move>& moves) {
  const auto at_each = [&](Step step, auto applies, void (*edit)(Graph&, Ref)) {
    std::vector<Ref> refs = reachable(checkpoint.graph, checkpoint.root);
    std::erase_if(refs, [&](Ref ref) { return !applies(ref); });
    if (refs.empty()) return;
    moves.push_back({std::move(step), [refs, edit](Sample& sample) {
                       for (const Ref ref : refs) edit(sample.checkpoint.graph, ref);
                     }});
  };
  const Graph& graph = checkpoint.graph;
  const auto is_storage = [&](Ref ref) { return graph.kind(ref) == Kind::Storage; };
  at_each(
      {Trait::StorageKeys, "give the storages keys in the order of their use"},
      [&](Ref ref) { return is_storage(ref) && !graph.get<Storage>(ref).key.empty(); },
      [](Graph& edited, Ref ref) { edited.edit<Storage>(ref).key.clear(); });
  at_each(
      {Trait::Device, "save from the CPU"},
      [&](Ref ref) { return is_storage(ref) && graph.get<Storage>(ref).location != "cpu"; },
      [](Graph& edited, Ref ref) {
        edited.edit<Storage>(ref).location = "cpu";
        edited.edit<Storage>(ref).location_interned.reset();
      });
  at_each(
      {Trait::Class, "leave out the source of the classes"},
      [&](Ref ref) { return static_cast<bool>(source_of(graph, ref).text); },
      [](Graph& edited, Ref ref) { set_source(edited, ref, {}); });
}

std::vector<Move> option_moves(const Sample& sample) {
  std::vector<Move> moves;
  add_encoding_moves(sample.encoding, moves);
  add_graph_moves(sample.checkpoint, moves);
  add_profile_moves(sample.checkpoint.profile, moves);
  return moves;
}

}  // namespace

void reset_save_options(Search& search) {
  const std::vector<Move> moves = option_moves(*search.best());
  if (moves.size() > 2) {
    search.attempt({Trait::Item, "save with the defaults"}, [&](Sample& sample) {
      for (const Move& move : moves) move.edit(sample);
    });
  }
  search.take_in_turn(option_moves);

  constexpr int64_t kShortestField = 8;
  for (const std::shared_ptr<const Sample> base = search.best();
       const auto& entry : base->encoding.quirks) {
    const auto lengths = neutral_numbers_below(static_cast<int64_t>(entry.second), kShortestField);
    search.take_boldest(
        {Trait::ZipLayout, "shorten this: " + std::string(quirk_info(entry.first).text)},
        lengths.size(),
        [&](Sample& sample, size_t i) { sample.encoding.quirks[entry.first] = lengths[i]; });
  }
}

}  // namespace ptspec::shrink
