#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "conformance/inspect/inspection.h"
#include "reference/object/graph.h"

namespace ptspec::inspect {

// "dict", "torch.nn.modules.conv.Conv2d".
std::string type_of(const Graph& graph, Ref ref);

std::string name_of(const Global& global);

// A plain value on one short line, much as Python shows it. Absent for what has more to show: a
// mapping with entries, an object with a state, a tensor, and a container of such things.
std::optional<std::string> in_brief(const Graph& graph, Ref ref, Lists lists);

std::string with_commas(uint64_t number);  // "1,024"

}  // namespace ptspec::inspect
