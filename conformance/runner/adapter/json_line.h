#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ptspec::runner {

// Python's json writes two things that the library's tree cannot hold: lone surrogates, and
// integers outside 64 bits. They become U+FFFD and {"int": "DIGITS"}. Text that is not JSON gives a
// discarded value.
nlohmann::json parse_json_line(std::string line);

}  // namespace ptspec::runner
