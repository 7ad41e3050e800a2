// `ptspec check`, led by a sentence for someone who has never heard of the format.

#include "conformance/check/judgement_text.h"
#include "conformance/web/jobs.h"
#include "reference/load.h"
#include "reference/support/text.h"

namespace ptspec::web {
namespace {

using rules::Standing;

struct PlainWords {
  const char* tone;
  const char* headline;
  std::string meaning;
};

// A file that loads and is invalid has damaged data, which nothing brings back.
bool can_be_copied(const File& file, const rules::Judgement& judgement) {
  if (judgement.checkpoint) return judgement.valid;
  try {
    load(file.bytes, {.repair = Repair::Yes, .read_storages = false});
    return true;
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    return false;
  }
}

std::string meaning_of_sound(const Profile& profile) {
  const bool has_checksums =
      profile.container == Container::Zip && profile.crc && !profile.skip_data;
  return std::string(has_checksums ? "Its checksums are right, and torch.load accepts it. "
                                   : "torch.load accepts it. It has no checksums, so a changed "
                                     "value would not show. ") +
         "If another program cannot read it, send that program's maintainer a neutral twin.";
}

PlainWords plain_words(const rules::Judgement& judgement, bool can_copy) {
  switch (rules::standing_of(judgement)) {
    case Standing::PastLimit:
      return {"doubt", "The file was not judged",
              "It is past one of the page's limits, which the command line can raise."};
    case Standing::Invalid:
      if (can_copy) {
        return {"bad", "The file is at fault, and can be repaired",
                "It is not a valid checkpoint, but it holds one. Download a repaired copy below."};
      }
      return {"bad", "The file is at fault",
              "It is not a valid checkpoint, and this page cannot repair it."};
    case Standing::TorchFails:
      return {"bad", "torch.load cannot load this file",
              "The values are there, and no option of torch.load helps. Often a copy does."};
    case Standing::TorchMisreads:
      return {"bad", "torch.load misreads this file",
              "The file is valid, but torch.load returns wrong values from it, with no error."};
    case Standing::ValuesInDoubt:
      return {"bad", "The values are not those that were saved",
              "The file is valid, but no reader gets the right values from it."};
    case Standing::Refused:
      return {"doubt", "The file is sound, but torch.load refuses it by default",
              "From torch 2.6, torch.load takes only what it knows to be safe."};
    case Standing::Sound:
      break;
  }
  return {"good", "The file is sound", meaning_of_sound(judgement.checkpoint->profile)};
}

Json finding_of(const rules::Remark& remark, const rules::Judgement& judgement) {
  return {{"rule", remark.rule},
          {"place", rules::clause_and_place(remark)},
          {"cause", printable(remark.message)},
          {"cure", printable(remark.advice)},
          {"steps", remark.offers_allowing ? rules::how_to_allow(judgement.torch_load.allow)
                                           : std::vector<std::string>()}};
}

}  // namespace

Json verdict(const File& file) {
  const rules::Judgement judgement = rules::check(file.bytes, file.name);
  const bool can_copy = can_be_copied(file, judgement);
  const PlainWords words = plain_words(judgement, can_copy);
  Json findings = Json::array();
  for (const rules::Remark& remark : judgement.findings)
    findings.push_back(finding_of(remark, judgement));
  Json facts = Json::array({Json::array({"verdict", rules::verdict_of(judgement)})});
  for (const rules::Fact& fact : rules::facts_of(judgement))
    facts.push_back(Json::array({fact.name, fact.text}));
  return {{"tone", words.tone},
          {"headline", words.headline},
          {"meaning", words.meaning},
          {"caution", rules::caution_of(judgement)},
          {"findings", findings},
          {"facts", facts},
          {"canCopy", can_copy},
          {"canTwin", judgement.checkpoint.has_value()},
          {"text", rules::to_text(judgement, file.name)},
          {"json", rules::to_json(judgement, file.name)}};
}

}  // namespace ptspec::web
