// Printing a value, and the forms of Python's own.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "conformance/description/describer.h"
#include "conformance/description/numbers.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"

namespace ptspec::description {
namespace {

// Many JSON parsers hold every number as a double.
constexpr int64_t kLargestPlainInteger = (int64_t{1} << 53) - 1;

bool is_scalar(Kind kind) {
  return kind == Kind::None || kind == Kind::Bool || kind == Kind::Int || kind == Kind::Float ||
         kind == Kind::Str;
}

}  // namespace

void Describer::value(Ref ref) {
  const NestingGuard guard(depth_);
  if (graph_.effects(ref) != nullptr && effects_printed_.insert(ref.id).second)
    return with_effects(ref);
  const bool needs_id = sharing_.needs_id(ref);
  if (!needs_id && plain_value(ref)) return;
  out_.open('{');
  if (needs_id) {
    const auto [entry, first] = ids_.emplace(ref.id, ids_.size() + 1);
    out_.key(first ? "id" : "ref").integer(entry->second);
    if (first) form(ref);
  } else {
    form(ref);
  }
  out_.close();
}

void Describer::with_effects(Ref ref) {
  out_.open('{');
  out_.key("with_effects");
  value(ref);
  effects("before", graph_.effects(ref)->before);
  effects("after", graph_.effects(ref)->after);
  out_.close();
}

void Describer::effects(std::string_view key, const std::vector<Effect>& side) {
  if (side.empty()) return;
  out_.key(key).open('[', Lines::Many);
  for (const Effect& effect : side) {
    out_.open('{');
    optional_value("pop", effect.value);
    if (effect.late_items > 0)
      out_.key("late_items").integer(static_cast<int64_t>(effect.late_items));
    out_.flag("memoized", effect.memoized);
    out_.close();
  }
  out_.close();
}

void Describer::optional_value(std::string_view key, Ref ref) {
  if (!ref) return;
  out_.key(key);
  value(ref);
}

bool Describer::plain_value(Ref ref) {
  const auto* integer = graph_.get_if<Int>(ref);
  const auto* str = graph_.get_if<Str>(ref);
  if (graph_.kind(ref) == Kind::None) {
    out_.literal("null");
  } else if (const auto* flag = graph_.get_if<Bool>(ref)) {
    out_.literal(flag->value ? "true" : "false");
  } else if (integer != nullptr && integer->value >= -kLargestPlainInteger &&
             integer->value <= kLargestPlainInteger) {
    out_.integer(integer->value);
  } else if (str != nullptr && sharing_.passes_for_interned(*str) && is_utf8(str->text)) {
    out_.text(str->text);
  } else if (const auto* list = graph_.get_if<List>(ref)) {
    values(list->items);
  } else {
    return false;
  }
  return true;
}

void Describer::values(const std::vector<Ref>& items) {
  constexpr size_t kMostOnOneLine = 16;
  const bool brief = items.size() <= kMostOnOneLine && std::ranges::all_of(items, [&](Ref ref) {
                       return is_scalar(graph_.kind(ref));
                     });
  out_.open('[', brief ? Lines::One : Lines::Many);
  for (const Ref item : items) value(item);
  out_.close();
}

void Describer::entries(const std::vector<Entry>& items) {
  out_.open('[', Lines::Many);
  for (const Entry& entry : items) {
    out_.open('[');
    value(entry.key);
    value(entry.value);
    out_.close();
  }
  out_.close();
}

void Describer::form(Ref ref) {
  const auto sequence = [&](std::string_view tag, const std::vector<Ref>& items) {
    out_.key(tag);
    values(items);
  };
  switch (graph_.kind(ref)) {
    case Kind::Int:
    case Kind::BigInt:
      return out_.key("int").text(integer_text(graph_, ref));
    case Kind::Float:
      return float_form(graph_.get<Float>(ref).value);
    case Kind::Str:
      return str_form(graph_.get<Str>(ref));
    case Kind::Bytes:
      return out_.key("bytes").hex(graph_.get<Bytes>(ref).data);
    case Kind::ByteArray:
      return out_.key("bytearray").hex(graph_.get<ByteArray>(ref).data);
    case Kind::Tuple:
      return sequence("tuple", graph_.get<Tuple>(ref).items);
    case Kind::List:
      return sequence("list", graph_.get<List>(ref).items);
    case Kind::Set:
      return sequence("set", graph_.get<Set>(ref).items);
    case Kind::FrozenSet:
      return sequence("frozenset", graph_.get<FrozenSet>(ref).items);
    case Kind::Dict:
      out_.key("dict");
      return entries(graph_.get<Dict>(ref).entries);
    case Kind::Global:
      return global_form(ref);
    case Kind::Object:
      return object_form(ref);
    default:
      return torch_form(ref);
  }
}

void Describer::float_form(double number) {
  out_.key("float");
  std::string digits = fmt::format("{}", std::isnan(number) ? std::fabs(number) : number);
  if (std::isfinite(number)) {
    // Without the point, a parser may read -0 as the integer 0.
    if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
    return out_.literal(digits);
  }
  out_.text(digits);
  const auto bits = std::bit_cast<uint64_t>(number);
  if (std::isnan(number) && bits != kPythonNanBits)
    out_.key("bits").text(fmt::format("{:x}", bits));
}

void Describer::str_form(const Str& str) {
  const bool own = str.identity == StrIdentity::Own;
  out_.key(own ? "own_str" : sharing_.passes_for_interned(str) ? "interned_str" : "str");
  out_.text(str.text);
}

void Describer::global_name(const Global& global) {
  out_.key("global").open('[');
  out_.text(global.module);
  out_.text(global.name);
  out_.close();
}

void Describer::global_form(Ref ref) {
  const Global& global = graph_.get<Global>(ref);
  if (global.extension_code != 0) return out_.key("extension").integer(global.extension_code);
  if (const auto dtype = as_dtype(graph_, ref)) return out_.key("dtype").text(info(*dtype).name);
  global_name(global);
}

void Describer::object_form(Ref ref) {
  const Object& object = graph_.get<Object>(ref);
  if (graph_.is_ordered_dict(ref) && !object.keeps_args && object.listitems.empty() &&
      !object.state_setter && !object.source) {
    out_.key("ordered_dict");
    entries(object.dictitems);
    return optional_value("state", object.state);
  }
  optional_value("object", object.callable);
  out_.flag("new", object.how == Object::How::New);
  out_.flag("keeps_args", object.keeps_args);
  if (object.fresh_args != 0) {
    Dims places;
    for (uint32_t bits = object.fresh_args; bits != 0; bits &= bits - 1)
      places.push_back(std::countr_zero(bits));
    out_.key("fresh_args").dims(places);
  }
  out_.key("args");
  if (sharing_.needs_id(object.args)) {
    value(object.args);
  } else {
    values(graph_.get<Tuple>(object.args).items);
  }
  optional_value("kwargs", object.kwargs);
  if (!object.listitems.empty()) {
    out_.key("listitems");
    values(object.listitems);
  }
  if (!object.dictitems.empty()) {
    out_.key("dictitems");
    entries(object.dictitems);
  }
  optional_value("state_setter", object.state_setter);
  optional_value("state", object.state);
  optional_value("source_file", object.source_file);
  optional_value("source", object.source);
}

}  // namespace ptspec::description
