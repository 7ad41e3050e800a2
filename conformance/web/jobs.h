#pragma once

#include <nlohmann/json.hpp>

#include "conformance/web/host.h"

// What the page can ask. page/types.d.ts has the form of each request and answer.
namespace ptspec::web {

using Json = nlohmann::json;

Json verdict(const File& file);
Json contents(const File& file, bool all);
Json explain(const std::string& rule, const Json& cases);

// These also write an Output.
Json trace_page(const File& file, const Json& request);
Json copy(const File& file, const std::string& name, const std::string& profile);
Json twin(const File& file, const std::string& name);

}  // namespace ptspec::web
