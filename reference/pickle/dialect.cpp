#include "reference/pickle/dialect.h"

#include "reference/support/error.h"

namespace ptspec::pickle {

std::string_view to_string(Flavour flavour) {
  return flavour == Flavour::C ? "c" : flavour == Flavour::Python ? "python" : "dill";
}

bool dill_leaves_unmemoised(std::string_view module, std::string_view name) {
  if (module == "__builtin__") return name == "__main__" || name == "NoneType";
  if (module == "dataclasses") {
    return name == "MISSING" || name == "KW_ONLY" || name == "_HAS_DEFAULT_FACTORY" ||
           name == "_FIELD" || name == "_FIELD_CLASSVAR" || name == "_FIELD_INITVAR";
  }
  if (name == "__dict__") return module.find('\n') == std::string_view::npos;
  return (module == "enum" && name == "EnumMeta") ||
         (module == "threading" && name == "ExceptHookArgs");
}

void validate(const Dialect& dialect) {
  if (dialect.protocol >= 1 && dialect.protocol <= kHighestProtocol) return;
  std::string message = "protocol " + std::to_string(dialect.protocol) + " is not one of 1 to 5";
  if (dialect.protocol == 0) message += "; torch cannot load the tensors that it saves with it";
  throw Error::usage(message);
}

}  // namespace ptspec::pickle
