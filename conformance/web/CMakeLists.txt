ptspec_part(web PRIVATE ptspec_check ptspec_inspect ptspec_shrink ptspec_trace)
# Only Engine.cmake links it. It is in every build so that the linters know how to compile it.
set_target_properties(ptspec_web PROPERTIES EXCLUDE_FROM_ALL ON)

if(PTSPEC_TESTS)
  ptspec_python_test(page_test.py LABELS browser)
endif()
