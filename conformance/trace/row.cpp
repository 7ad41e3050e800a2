#include "conformance/trace/row.h"

#include "reference/support/text.h"

namespace ptspec::trace {

std::string spaced_hex(std::string_view bytes) {
  const std::string digits = to_hex(bytes);
  std::string spaced;
  for (size_t i = 0; i < digits.size(); i += 2) {
    if (i > 0) spaced += ' ';
    spaced.append(digits, i, 2);
  }
  return spaced;
}

}  // namespace ptspec::trace
