// The methods of the pickler's dispatch table.
#include <algorithm>
#include <bit>

#include "reference/object/integer.h"
#include "reference/pickle/pickler.h"
#include "reference/pickle/python2_names.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::pickle {
namespace {

constexpr Version kBytearrayMemoisedSince{3, 10};

void require_short_length(size_t size, int proto) {
  if (size <= UINT32_MAX || proto >= 4) return;
  throw Error::unsaveable("pickle.protocol", "a value of 4 GiB or more needs protocol 4");
}

}  // namespace

void Pickler::save_none(Ref /*obj*/) {
  const InStep in = step("save_none");
  framer_.write(Op::NONE);
}

void Pickler::save_bool(Ref obj) {
  const InStep in = step("save_bool");
  const bool value = graph_.get<Bool>(obj).value;
  if (proto_ >= 2) return framer_.write(value ? Op::NEWTRUE : Op::NEWFALSE);
  framer_.write(Op::INT, value ? "01\n" : "00\n");
}

void Pickler::save_long(Ref obj) {
  const InStep in = step("save_long");
  if (const auto* small = graph_.get_if<Int>(obj)) {
    const int64_t value = small->value;
    if (0 <= value && value <= UINT8_MAX) return framer_.write(Op::BININT1, value);
    if (0 <= value && value <= UINT16_MAX) return framer_.write(Op::BININT2, value);
    if (INT32_MIN <= value && value <= INT32_MAX) return framer_.write(Op::BININT, value);
  }
  if (proto_ < 2) return framer_.write(Op::LONG, to_decimal(graph_, obj) + "L\n");
  const std::string encoded = encode_long(graph_, obj);
  framer_.write(encoded.size() < 256 ? Op::LONG1 : Op::LONG4, encoded);
}

void Pickler::save_float(Ref obj) {
  const InStep in = step("save_float");
  framer_.write(Op::BINFLOAT, std::bit_cast<uint64_t>(graph_.get<Float>(obj).value));
}

void Pickler::save_bytes(Ref obj) {
  const InStep in = step("save_bytes");
  const std::string& data = graph_.get<Bytes>(obj).data;
  if (proto_ < 3) {
    // There is no opcode for bytes yet, so they travel as Latin-1 text.
    if (data.empty()) return save_call(obj, "builtins", "bytes", {});
    const Ref text = latin1_text(data);
    return save_call(obj, "_codecs", "encode", {text, graph_.intern("latin1")});
  }
  require_short_length(data.size(), proto_);
  const Op long_form = data.size() <= UINT32_MAX ? Op::BINBYTES : Op::BINBYTES8;
  framer_.write(data.size() <= UINT8_MAX ? Op::SHORT_BINBYTES : long_form, data);
  memoize(obj);
}

void Pickler::save_bytearray(Ref obj) {
  const InStep in = step("save_bytearray");
  const std::string& data = graph_.get<ByteArray>(obj).data;
  if (proto_ < 5) {
    if (data.empty()) return save_call(obj, "builtins", "bytearray", {});
    return save_call(obj, "builtins", "bytearray", {graph_.add(Bytes{data})});
  }
  framer_.write(Op::BYTEARRAY8, data);
  if (c_flavour_ || python_ >= kBytearrayMemoisedSince) memoize(obj);
}

void Pickler::save_str(Ref obj) {
  const InStep in = step("save_str");
  const std::string& text = graph_.get<Str>(obj).text;
  if (!is_utf8(text, Surrogates::Allow)) {
    throw Error::unsaveable("pickle.str", "the string " + repr(text) + " is not UTF-8");
  }
  const std::string_view latin1 = obj == latin1_.first ? std::exchange(latin1_, {}).second : "";
  const size_t size = latin1.empty() ? text.size() : utf8_size_of_latin1(latin1);
  require_short_length(size, proto_);
  const Op long_form = size <= UINT32_MAX ? Op::BINUNICODE : Op::BINUNICODE8;
  const Op op = proto_ >= 4 && size <= UINT8_MAX ? Op::SHORT_BINUNICODE : long_form;
  latin1.empty() ? framer_.write(op, text) : framer_.write_latin1(op, latin1, size);
  memoize(obj);
}

void Pickler::save_tuple(Ref obj) {
  const InStep in = step("save_tuple");
  const std::vector<Ref>& items = graph_.get<Tuple>(obj).items;
  const size_t n = items.size();
  if (n == 0) return framer_.write(Op::EMPTY_TUPLE);

  const bool marked = n > 3 || proto_ < 2;
  if (marked) framer_.write(Op::MARK);
  save_each(items, 0, n);

  // A tuple exists only after its items. If they led back to it, it was made there: drop them.
  if (in_memo(obj)) {
    for (size_t i = 0; i < (marked ? 1 : n); ++i) framer_.write(marked ? Op::POP_MARK : Op::POP);
    return get(memo_index(obj));
  }
  constexpr Op kBySize[] = {Op::TUPLE1, Op::TUPLE2, Op::TUPLE3};
  framer_.write(marked ? Op::TUPLE : kBySize[n - 1]);
  memoize(obj);
}

void Pickler::save_list(Ref obj) {
  const InStep in = step("save_list");
  framer_.write(Op::EMPTY_LIST);
  memoize(obj);
  batch_appends(graph_.get<List>(obj).items, /*exact_list=*/true);
}

void Pickler::batch_appends(std::span<const Ref> items, bool exact_list) {
  const InStep in = step("batch_appends");
  // The C pickler's own loop for a true list marks even a last batch of one.
  const bool always_marked = c_flavour_ && exact_list && items.size() > 1;
  for (size_t start = 0; start < items.size(); start += kBatchSize) {
    const size_t n = std::min(kBatchSize, items.size() - start);
    const bool marked = n > 1 || always_marked;
    if (marked) framer_.write(Op::MARK);
    save_each(items, start, n);
    framer_.write(marked ? Op::APPENDS : Op::APPEND);
  }
}

void Pickler::save_dict(Ref obj) {
  const InStep in = step("save_dict");
  framer_.write(Op::EMPTY_DICT);
  memoize(obj);
  batch_setitems(without_late_items(obj), /*exact_dict=*/true);
}

void Pickler::batch_setitems(std::span<const Entry> items, bool exact_dict) {
  const InStep in = step("batch_setitems");
  // The C pickler's own loop for a true dict marks every batch, and stops only after one that is
  // not full. So it ends 1,000 items with an empty batch.
  const bool c_loop = c_flavour_ && exact_dict && items.size() > 1;
  const size_t end = c_loop ? items.size() + 1 : items.size();
  for (size_t start = 0; start < end; start += kBatchSize) {
    const size_t n = std::min(kBatchSize, items.size() - start);
    const bool marked = n > 1 || c_loop;
    if (marked) framer_.write(Op::MARK);
    for (size_t i = start; i < start + n; ++i) {
      save(items[i].key, {".keys()", i});
      save(items[i].value, {.key = items[i].key});
    }
    framer_.write(marked ? Op::SETITEMS : Op::SETITEM);
  }
}

void Pickler::save_set(Ref obj) {
  const InStep in = step("save_set");
  const std::vector<Ref>& items = graph_.get<Set>(obj).items;
  if (proto_ < 4) return save_call(obj, "builtins", "set", {graph_.list(items)});

  framer_.write(Op::EMPTY_SET);
  memoize(obj);
  // As with a dict, the C pickler follows a full last batch with an empty one.
  const size_t end = c_flavour_ && !items.empty() ? items.size() + 1 : items.size();
  for (size_t start = 0; start < end; start += kBatchSize) {
    framer_.write(Op::MARK);
    save_each(items, start, std::min(kBatchSize, items.size() - start));
    framer_.write(Op::ADDITEMS);
  }
}

void Pickler::save_frozenset(Ref obj) {
  const InStep in = step("save_frozenset");
  const std::vector<Ref>& items = graph_.get<FrozenSet>(obj).items;
  if (proto_ < 4) return save_call(obj, "builtins", "frozenset", {graph_.list(items)});

  framer_.write(Op::MARK);
  save_each(items, 0, items.size());
  if (in_memo(obj)) {
    framer_.write(Op::POP_MARK);
    return get(memo_index(obj));
  }
  framer_.write(Op::FROZENSET);
  memoize(obj);
}

void Pickler::save_global(Ref obj) {
  const InStep in = step("save_global");
  const auto& global = graph_.get<Global>(obj);
  if (global.extension_code != 0) return save_extension(global.extension_code);
  if (dill_flavour_ && dill_leaves_unmemoised(global.module, global.name)) {
    return framer_.write(Op::GLOBAL, global.module + '\n' + global.name + '\n');
  }

  if (proto_ >= 4) {
    save(module_of(obj), {".__module__"});
    save(qualname_of(obj), {".__qualname__"});
    framer_.write(Op::STACK_GLOBAL);
  } else if (global.name.find('.') != std::string::npos) {
    save_nested_global(global);
  } else {
    save_toplevel_by_name(global.module, global.name);
  }
  memoize(obj);
}

void Pickler::save_extension(uint32_t code) {
  if (proto_ < 2) throw Error::unsaveable("pickle.protocol", "an extension code needs protocol 2");
  framer_.write(code <= UINT8_MAX ? Op::EXT1 : code <= UINT16_MAX ? Op::EXT2 : Op::EXT4, code);
}

// GLOBAL takes no dotted name, so Outer.Inner becomes getattr(Outer, 'Inner').
void Pickler::save_nested_global(const Global& global) {
  const std::string& name = global.name;
  if (python_ < kInlineGetattrSince) {
    const size_t dot = name.rfind('.');
    const Ref parent = graph_.global(global.module, name.substr(0, dot));
    return save_call({}, "builtins", "getattr", {parent, graph_.str(name.substr(dot + 1))});
  }
  // Later versions spell the calls out, and memoise neither the outer class nor the arguments.
  for (auto dots = std::ranges::count(name, '.'); dots > 0; --dots) {
    save(graph_.global("builtins", "getattr"), {".func"});
    if (proto_ < 2) framer_.write(Op::MARK);
  }
  size_t dot = name.find('.');
  save_toplevel_by_name(global.module, name.substr(0, dot));
  while (dot != std::string::npos) {
    const size_t start = dot + 1;
    dot = name.find('.', start);
    save(graph_.str(name.substr(start, dot - start)), {".__name__"});
    framer_.write(proto_ < 2 ? Op::TUPLE : Op::TUPLE2);
    framer_.write(Op::REDUCE);
  }
}

void Pickler::save_toplevel_by_name(std::string_view module_name, std::string_view name) {
  const GlobalName spelt =
      proto_ < 3 ? to_python2({module_name, name}, python_) : GlobalName{module_name, name};
  const std::string lines = std::string(spelt.module) + '\n' + std::string(spelt.name) + '\n';
  const bool ascii = std::ranges::all_of(lines, [](unsigned char c) { return c < 0x80; });
  if (std::ranges::count(lines, '\n') != 2 || (proto_ < 3 && !ascii)) {
    throw Error::unsaveable("pickle.global", "protocol " + std::to_string(proto_) +
                                                 " cannot spell the global " + repr(lines));
  }
  framer_.write(Op::GLOBAL, lines);
}

// A graph does not tell a class from a function or a dtype, as no byte depends on it. So every
// global takes the way of a class.
void Pickler::save_type(Ref obj) {
  const InStep in = step("save_type");
  save_global(obj);
}

}  // namespace ptspec::pickle
