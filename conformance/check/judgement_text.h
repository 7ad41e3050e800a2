#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "conformance/check/checker.h"

// A judgement in words and as JSON, for the command line and for the page.
namespace ptspec::rules {

// The worst that can be said of a file.
enum class Standing : uint8_t {
  PastLimit,
  Invalid,
  TorchFails,     // Whatever its options.
  TorchMisreads,  // With no error.
  ValuesInDoubt,
  Refused,  // By the default torch.load alone.
  Sound,
};

Standing standing_of(const Judgement& judgement);
std::string verdict_of(const Judgement& judgement);  // "valid and canonical"

struct Fact {
  std::string name;  // "mmap"
  std::string text;  // "yes"
};

// What the verdict leaves unsaid of a valid file.
std::vector<Fact> facts_of(const Judgement& judgement);

// What follows the name of the rule: " (reader MUST) at offset 71 (0x47) in ['w']".
std::string clause_and_place(const Remark& remark);

// For a remark that offers allowing: lines of prose, and indented lines of Python.
std::vector<std::string> how_to_allow(const std::vector<std::string>& names);

// A last word on an invalid file that torch.load takes. Empty for any other.
std::string caution_of(const Judgement& judgement);

std::string to_text(const Judgement& judgement, const std::string& file);
std::string to_json(const Judgement& judgement, const std::string& file);  // One line.

}  // namespace ptspec::rules
