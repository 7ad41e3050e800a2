#include <gmock/gmock.h>
#include <pthread.h>

#include <functional>

#include "reference/load.h"
#include "reference/save.h"
#include "reference/support/limits.h"
#include "reference/support/testing.h"

namespace ptspec {
namespace {

void on_a_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{160} << 10U);
  const auto start = [](void* argument) -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

Checkpoint nested_lists(size_t levels) {
  Checkpoint checkpoint;
  for (size_t i = 0; i < levels; ++i) checkpoint.root = checkpoint.graph.list({checkpoint.root});
  return checkpoint;
}

TEST(SmallStack, RefusesDeepNestingAndTakesShallow) {
  const Checkpoint deep = nested_lists(3000);
  const BlobPtr file = memory_blob(save_to_string(deep));
  const auto names_the_stack = testing::HasSubstr("this thread's stack");
  on_a_small_stack(
      [&] { EXPECT_THAT(message_of([&] { save_to_string(deep); }), names_the_stack); });
  on_a_small_stack([&] { EXPECT_THAT(message_of([&] { load(file); }), names_the_stack); });
  on_a_small_stack([] {
    const std::string bytes = save_to_string(nested_lists(20));
    EXPECT_EQ(save_to_string(load(memory_blob(bytes))), bytes);
  });
}

TEST(LimitScope, HoldsOnItsOwnThreadUntilItEnds) {
  const BlobPtr file = memory_blob(save_to_string(nested_lists(40)));
  const auto loads = [&] { EXPECT_NO_THROW(load(file)); };
  {
    const LimitScope scope({.nesting = 30});
    EXPECT_THAT(message_of([&] { load(file); }),
                testing::HasSubstr("limit of 30 levels; raise it with Limits::nesting"));
    on_a_small_stack(loads);
  }
  loads();
}

}  // namespace
}  // namespace ptspec
