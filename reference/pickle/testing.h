#pragma once

#include <algorithm>
#include <sstream>
#include <string>

#include "reference/pickle/framer.h"
#include "reference/pickle/scanner.h"
#include "reference/support/error.h"

// Pickles as words, so that tests can be read: "PROTO 2 BINUNICODE 'key GLOBAL 'torch 'Size STOP".
// A payload or a line is one word after a quote.
namespace ptspec::pickle_testing {

inline bool is_number(pickle::Argument argument) {
  return argument > pickle::Argument::None && argument <= pickle::Argument::F64;
}

inline std::string assemble(const std::string& listing) {
  using pickle::Argument;
  StringSink sink;
  pickle::Framer framer(sink, nullptr);
  std::istringstream words(listing);
  const auto word = [&] {
    std::string next;
    words >> next;
    return next;
  };
  for (std::string name = word(); !name.empty(); name = word()) {
    const auto all = pickle::opcodes();
    const auto found = std::ranges::find(all, name, &pickle::Opcode::name);
    if (found == all.end()) throw std::invalid_argument("no opcode " + name);
    if (found->argument == Argument::None || is_number(found->argument)) {
      framer.write(found->op, found->argument == Argument::None ? 0 : std::stoll(word()));
      continue;
    }
    std::string bytes = word().substr(1);
    if (found->argument == Argument::TwoLines) bytes += '\n' + word().substr(1);
    framer.write(found->op, width(found->argument) == 0 ? bytes + '\n' : bytes);
  }
  framer.commit_frame(true);
  return sink.bytes;
}

inline std::string disassemble(const std::string& bytes) {
  const BlobPtr blob = memory_blob(bytes);
  std::string listing;
  for (pickle::Scanner scanner(*blob); scanner.remaining() > 0;) {
    const pickle::Instruction instruction = scanner.next();
    const pickle::Opcode& opcode = pickle::opcode(instruction.op);
    listing += (listing.empty() ? "" : " ") + std::string(opcode.name);
    if (is_number(opcode.argument)) {
      listing += " " + std::to_string(instruction.number);
    } else if (opcode.argument != pickle::Argument::None) {
      listing += " '" + std::string(instruction.bytes.substr(0, 40));
    }
    if (opcode.argument == pickle::Argument::TwoLines)
      listing += " '" + std::string(instruction.second);
  }
  return listing;
}

}  // namespace ptspec::pickle_testing
