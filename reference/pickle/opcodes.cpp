#include "reference/pickle/opcodes.h"

#include <array>

namespace ptspec::pickle {
namespace {

#define PTSPEC_ROW(name, code, argument, protocol) {Op::name, #name, Argument::argument, protocol},
constexpr Opcode kOpcodes[] = {PTSPEC_OPCODES(PTSPEC_ROW)};
#undef PTSPEC_ROW

constexpr auto kOpcodesByCode = [] {
  std::array<const Opcode*, 256> table{};
  for (const Opcode& row : kOpcodes) table[static_cast<uint8_t>(row.op)] = &row;
  return table;
}();

}  // namespace

std::span<const Opcode> opcodes() { return kOpcodes; }
const Opcode* find_opcode(uint8_t code) { return kOpcodesByCode[code]; }
const Opcode& opcode(Op op) { return *kOpcodesByCode[static_cast<uint8_t>(op)]; }

}  // namespace ptspec::pickle
