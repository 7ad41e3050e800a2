// The one function that the page calls.

#include <fmt/format.h>

#include <exception>
#include <new>

#include "conformance/support/limit_options.h"
#include "conformance/web/jobs.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::web {
namespace {

// A browser gives WebAssembly a small call stack, and C++ can neither measure nor enlarge it. The
// size of a frame changes as the browser optimises the code, and 1,000 levels fit only on some
// runs.
constexpr uint64_t kNesting = 400;

std::string how_to_raise(std::string_view name) {
  if (name != kNestingLimit.name) return parse_limit_options({}).how_to_raise(name);
  return fmt::format("a browser has room for no more; the command line takes {} levels",
                     limits::kNesting);
}

Json do_job(const std::string& job, const File& file, const Json& request) {
  if (job == "verdict") return verdict(file);
  if (job == "contents") return contents(file, request.at("all"));
  if (job == "trace") return trace_page(file, request);
  if (job == "copy") return copy(file, request.at("output"), request.at("profile"));
  if (job == "twin") return twin(file, request.at("output"));
  throw Error::usage("there is no job " + repr(job));
}

Json answer(const char* text) try {
  const Json request = Json::parse(text);
  const std::string job = request.at("job");
  if (job == "explain") return explain(request.at("rule"), request.at("cases"));
  const LimitScope scope({.nesting = kNesting, .how_to_raise = how_to_raise});
  const File file = chosen_file(request.at("name"), request.at("size"));
  return about_file(file.name, [&] { return do_job(job, file, request); });
} catch (const Error& error) {
  return {{"error", error.what()}};
} catch (const std::bad_alloc&) {
  return {{"error", "out of memory: a page has 4 GiB at most, so use the command line"}};
} catch (const std::exception& error) {
  return {{"error", printable(error.what())}};
}

}  // namespace
}  // namespace ptspec::web

// JSON in and out. The answer lasts until the next call.
extern "C" const char* ptspec_answer(const char* request) {
  using ptspec::web::Json;
  static std::string text;
  text = ptspec::web::answer(request).dump(-1, ' ', false, Json::error_handler_t::replace);
  return text.c_str();
}
