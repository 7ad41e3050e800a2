#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace ptspec::pickle {

// How an opcode's argument is laid out. Integers are little-endian.
enum class Argument : uint8_t {
  None,
  U8,
  U16,
  U32,
  U64,
  I32,
  F64,  // Big-endian.
  Line,
  TwoLines,  // Each ends in a newline.
  BytesU8,
  BytesU32,
  BytesI32,
  BytesU64,  // A length, then that many bytes.
};

// The bytes of an argument's number, or of the length that precedes its payload.
constexpr size_t width(Argument argument) {
  using enum Argument;
  if (argument == U8 || argument == BytesU8) return 1;
  if (argument == U16) return 2;
  if (argument == U32 || argument == I32 || argument == BytesU32 || argument == BytesI32) return 4;
  if (argument == U64 || argument == F64 || argument == BytesU64) return 8;
  return 0;
}

// X(name, code, argument, first protocol)
// clang-format off
#define PTSPEC_OPCODES(X)                     \
  X(MARK,             0x28, None,     0)      \
  X(STOP,             0x2e, None,     0)      \
  X(POP,              0x30, None,     0)      \
  X(POP_MARK,         0x31, None,     1)      \
  X(DUP,              0x32, None,     0)      \
  X(FLOAT,            0x46, Line,     0)      \
  X(INT,              0x49, Line,     0)      \
  X(BININT,           0x4a, I32,      1)      \
  X(BININT1,          0x4b, U8,       1)      \
  X(LONG,             0x4c, Line,     0)      \
  X(BININT2,          0x4d, U16,      1)      \
  X(NONE,             0x4e, None,     0)      \
  X(PERSID,           0x50, Line,     0)      \
  X(BINPERSID,        0x51, None,     1)      \
  X(REDUCE,           0x52, None,     0)      \
  X(STRING,           0x53, Line,     0)      \
  X(BINSTRING,        0x54, BytesI32, 1)      \
  X(SHORT_BINSTRING,  0x55, BytesU8,  1)      \
  X(UNICODE,          0x56, Line,     0)      \
  X(BINUNICODE,       0x58, BytesU32, 1)      \
  X(APPEND,           0x61, None,     0)      \
  X(BUILD,            0x62, None,     0)      \
  X(GLOBAL,           0x63, TwoLines, 0)      \
  X(DICT,             0x64, None,     0)      \
  X(EMPTY_DICT,       0x7d, None,     1)      \
  X(APPENDS,          0x65, None,     1)      \
  X(GET,              0x67, Line,     0)      \
  X(BINGET,           0x68, U8,       1)      \
  X(INST,             0x69, TwoLines, 0)      \
  X(LONG_BINGET,      0x6a, U32,      1)      \
  X(LIST,             0x6c, None,     0)      \
  X(EMPTY_LIST,       0x5d, None,     1)      \
  X(OBJ,              0x6f, None,     1)      \
  X(PUT,              0x70, Line,     0)      \
  X(BINPUT,           0x71, U8,       1)      \
  X(LONG_BINPUT,      0x72, U32,      1)      \
  X(SETITEM,          0x73, None,     0)      \
  X(TUPLE,            0x74, None,     0)      \
  X(EMPTY_TUPLE,      0x29, None,     1)      \
  X(SETITEMS,         0x75, None,     1)      \
  X(BINFLOAT,         0x47, F64,      1)      \
  X(PROTO,            0x80, U8,       2)      \
  X(NEWOBJ,           0x81, None,     2)      \
  X(EXT1,             0x82, U8,       2)      \
  X(EXT2,             0x83, U16,      2)      \
  X(EXT4,             0x84, I32,      2)      \
  X(TUPLE1,           0x85, None,     2)      \
  X(TUPLE2,           0x86, None,     2)      \
  X(TUPLE3,           0x87, None,     2)      \
  X(NEWTRUE,          0x88, None,     2)      \
  X(NEWFALSE,         0x89, None,     2)      \
  X(LONG1,            0x8a, BytesU8,  2)      \
  X(LONG4,            0x8b, BytesI32, 2)      \
  X(BINBYTES,         0x42, BytesU32, 3)      \
  X(SHORT_BINBYTES,   0x43, BytesU8,  3)      \
  X(SHORT_BINUNICODE, 0x8c, BytesU8,  4)      \
  X(BINUNICODE8,      0x8d, BytesU64, 4)      \
  X(BINBYTES8,        0x8e, BytesU64, 4)      \
  X(EMPTY_SET,        0x8f, None,     4)      \
  X(ADDITEMS,         0x90, None,     4)      \
  X(FROZENSET,        0x91, None,     4)      \
  X(NEWOBJ_EX,        0x92, None,     4)      \
  X(STACK_GLOBAL,     0x93, None,     4)      \
  X(MEMOIZE,          0x94, None,     4)      \
  X(FRAME,            0x95, U64,      4)      \
  X(BYTEARRAY8,       0x96, BytesU64, 5)      \
  X(NEXT_BUFFER,      0x97, None,     5)      \
  X(READONLY_BUFFER,  0x98, None,     5)
// clang-format on

#define PTSPEC_ENUMERATOR(name, code, argument, protocol) name = (code),
enum class Op : uint8_t { PTSPEC_OPCODES(PTSPEC_ENUMERATOR) };
#undef PTSPEC_ENUMERATOR

struct Opcode {
  Op op;
  std::string_view name;
  Argument argument;
  int protocol;
};

std::span<const Opcode> opcodes();
const Opcode* find_opcode(uint8_t code);  // Null for a byte that is none.
const Opcode& opcode(Op op);

}  // namespace ptspec::pickle
