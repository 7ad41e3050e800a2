#include "reference/pickle/dialect.h"

#include "reference/support/error.h"

namespace ptspec::pickle {

void validate(const Dialect& dialect) {
  if (dialect.protocol >= 1 && dialect.protocol <= kHighestProtocol) return;
  std::string message = "protocol " + std::to_string(dialect.protocol) + " is not one of 1 to 5";
  if (dialect.protocol == 0) message += "; torch cannot load the tensors that it saves with it";
  throw Error::usage(message);
}

}  // namespace ptspec::pickle
