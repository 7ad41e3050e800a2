ptspec_part(runner FOLDERS adapter causes judge report
  PUBLIC ptspec_corpus
  PRIVATE ptspec_check ptspec_compare ptspec_description ptspec_features ptspec_shrink ptspec_trace
    nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(ptspec_runner PRIVATE PTSPEC_VERSION="${PROJECT_VERSION}")
ptspec_embed(ptspec_runner report/report.css)

if(PTSPEC_TESTS)
  foreach(name baseline causes diagnosis explore files growth page protocol report trouble upgrade writer)
    ptspec_python_test(tests/${name}_test.py)
  endforeach()
  ptspec_python_test(tests/reproducer_test.py LABELS torch)
endif()
