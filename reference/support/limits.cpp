#include "reference/support/limits.h"

#include "reference/support/error.h"

namespace ptspec {

void refuse_objects() {
  throw Error::limit("the pickle is past the limit of " + std::to_string(limits::kObjects) +
                     " values");
}

void NestingGuard::refuse() {
  throw Error::limit("objects are nested past the limit of " + std::to_string(limits::kNesting) +
                     " levels");
}

}  // namespace ptspec
