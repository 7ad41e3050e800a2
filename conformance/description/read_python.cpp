// The tagged forms of Python's own values.

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "conformance/description/numbers.h"
#include "conformance/description/reader.h"
#include "reference/pickle/reduction.h"

namespace ptspec::description {
namespace {

Ref read_int(Reader& reader, const Json& object) {
  const Json number = object.at("int");
  const std::string text = number.is(JsonType::String) ? number.string() : number.digits();
  const auto ref = number.blame([&] { return parse_integer(reader.graph, text); });
  if (!ref) number.fail_expecting("decimal digits, or 0x and hex digits");
  return *ref;
}

Float read_float(Reader& /*reader*/, const Json& object) {
  const double value = object.at("float").real();
  const auto bits = object.find("bits");
  if (!bits) return {value};
  const std::string digits = bits->string();
  uint64_t pattern = 0;
  const char* end = digits.data() + digits.size();
  const bool whole = std::from_chars(digits.data(), end, pattern, 16).ptr == end;
  if (!whole || !std::isnan(value) || !std::isnan(std::bit_cast<double>(pattern))) {
    bits->fail("\"bits\" goes with \"nan\", and is the 16 hex digits of a NaN");
  }
  return {std::bit_cast<double>(pattern)};
}

Str read_str(Reader& /*reader*/, const Json& object) { return {object.at("str").python_text()}; }

Ref read_interned_str(Reader& reader, const Json& object) {
  return reader.interned(object.at("interned_str").python_text());
}

Ref read_own_str(Reader& reader, const Json& object) {
  return reader.graph.own_str(object.at("own_str").python_text());
}

Ref read_bytes(Reader& reader, const Json& object) {
  std::string data = object.at("bytes").hex()->read_all();
  if (data.size() <= 1 && !object.find("id")) return reader.short_bytes(data);
  return reader.graph.add(Bytes{std::move(data)});
}

ByteArray read_bytearray(Reader& /*reader*/, const Json& object) {
  return {object.at("bytearray").hex()->read_all()};
}

Tuple read_tuple(Reader& reader, const Json& object) { return {reader.values(object.at("tuple"))}; }
List read_list(Reader& reader, const Json& object) { return {reader.values(object.at("list"))}; }
Dict read_dict(Reader& reader, const Json& object) { return {reader.entries(object.at("dict"))}; }
Set read_set(Reader& reader, const Json& object) { return {reader.set_items(object.at("set"))}; }

FrozenSet read_frozenset(Reader& reader, const Json& object) {
  return {reader.set_items(object.at("frozenset"))};
}

Object read_ordered_dict(Reader& reader, const Json& object) {
  return {.callable = reader.graph.global("collections", "OrderedDict"),
          .args = reader.graph.tuple({}),
          .dictitems = reader.entries(object.at("ordered_dict")),
          .state = reader.optional_value(object, "state")};
}

Ref read_extension(Reader& reader, const Json& object) {
  const Json code = object.at("extension");
  if (code.integer() < 1 || code.integer() > INT32_MAX) code.fail("a code is 1 to 2147483647");
  return reader.graph.add(Global{.extension_code = static_cast<uint32_t>(code.integer())});
}

Ref read_args(Reader& reader, const Json& object) {
  const auto args = object.find("args");
  if (!args) return reader.graph.tuple({});
  if (args->is(JsonType::Array)) return reader.graph.tuple(reader.values(*args));
  return reader.value(*args, {Kind::Tuple}, "an array of arguments, or a tuple");
}

uint32_t read_fresh_args(const Graph& graph, const Object& object, const Json& places) {
  if (object.keeps_args) places.fail(R"("fresh_args" and "keeps_args" exclude each other)");
  const std::vector<Ref> args = pickle::counted_args(graph, object);
  uint32_t bits = 0;
  for (const Json& place : places.items()) {
    const int64_t index = place.integer();
    if (index < 0 || index >= std::ssize(args))
      place.fail("this is not the place of one of the first 32 arguments");
    bits |= 1U << index;
  }
  return bits;
}

Object read_object(Reader& reader, const Json& object) {
  Object result;
  result.how = object.flag("new") ? Object::How::New : Object::How::Call;
  result.keeps_args = object.flag("keeps_args");
  result.callable = reader.callable(object.at("object"));
  result.args = read_args(reader, object);
  if (const auto kwargs = object.find("kwargs")) {
    if (result.how != Object::How::New) kwargs->fail("\"kwargs\" needs \"new\": true");
    result.kwargs = reader.value(*kwargs, {Kind::Dict}, "a dict");
  }
  if (const auto places = object.find("fresh_args"))
    result.fresh_args = read_fresh_args(reader.graph, result, *places);
  if (const auto items = object.find("listitems")) result.listitems = reader.values(*items);
  if (const auto items = object.find("dictitems")) result.dictitems = reader.entries(*items);
  // A pickle has the setter before the state, and so must ids and their refs.
  if (const auto setter = object.find("state_setter"))
    result.state_setter = reader.callable(*setter);
  result.state = reader.optional_value(object, "state");
  if (result.state_setter && !result.state) object.fail("\"state_setter\" needs a \"state\"");
  result.source_file = reader.optional_value(object, "source_file");
  result.source = reader.optional_value(object, "source");
  if (!result.source != !result.source_file)
    object.fail(R"("source" and "source_file" go together)");
  return result;
}

std::vector<Effect> read_effects(Reader& reader, const Json& object, std::string_view key) {
  std::vector<Effect> effects;
  const auto side = object.find(key);
  if (!side) return effects;
  for (const Json& item : side->items()) {
    item.allow_only("pop late_items memoized");
    Effect effect{.value = reader.value(item.at("pop")), .memoized = item.flag("memoized")};
    if (const auto late = item.find("late_items")) {
      if (late->integer() < 1)
        late->fail("this counts the last items of the dict, and is 1 or more");
      effect.late_items = static_cast<size_t>(late->integer());
    }
    effects.push_back(effect);
  }
  return effects;
}

Ref read_with_effects(Reader& reader, const Json& object) {
  const Ref ref = reader.value(object.at("with_effects"));
  if (reader.graph.kind(ref) <= Kind::Bool || reader.graph.effects(ref) != nullptr) {
    object.fail("effects go with one object, once, and that is not None or a bool");
  }
  Effects effects{read_effects(reader, object, "before"), read_effects(reader, object, "after")};
  if (effects.before.empty() && effects.after.empty()) object.fail(R"(give "before" or "after")");
  reader.graph.edit_effects(ref) = std::move(effects);
  return ref;
}

constexpr auto kPythonForms = std::to_array<Form>({
    {"dict", new_object<read_dict>},
    {"ordered_dict state", new_object<read_ordered_dict>},
    {"list", new_object<read_list>},
    {"tuple", new_object<read_tuple>},
    {"set", new_object<read_set>},
    {"frozenset", new_object<read_frozenset>},
    {"int", any_object<read_int>},
    {"float bits", new_object<read_float>},
    {"str", new_object<read_str>},
    {"interned_str", any_object<read_interned_str>},
    {"own_str", any_object<read_own_str>},
    {"bytes", any_object<read_bytes>},
    {"bytearray", new_object<read_bytearray>},
    {"global", any_object<read_global>},
    {"with_effects before after", any_object<read_with_effects>},
    {"extension", any_object<read_extension>},
    {"object args new kwargs keeps_args fresh_args listitems dictitems state state_setter "
     "source_file source",
     new_object<read_object>},
});

}  // namespace

std::span<const Form> python_forms() { return kPythonForms; }

Ref read_global(Reader& reader, const Json& object) {
  const Json json = object.at("global");
  std::string module;
  std::string name;
  if (json.is(JsonType::Array) && json.items().size() == 2) {
    module = json.items()[0].string();
    name = json.items()[1].string();
  } else if (json.is(JsonType::String)) {
    name = json.string();
    const size_t dot = name.rfind('.');
    if (dot != std::string::npos) module = name.substr(0, dot);
    name.erase(0, module.size() + 1);
  }
  if (module.empty() || name.empty())
    json.fail(R"(a global is ["module", "name"] or "module.name")");
  return reader.graph.global(module, name);
}

}  // namespace ptspec::description
