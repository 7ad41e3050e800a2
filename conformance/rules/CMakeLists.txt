ptspec_part(rules FOLDERS weights_only PUBLIC ptspec_support PRIVATE ptspec_trace)
ptspec_embed(ptspec_rules ${PROJECT_SOURCE_DIR}/SPEC.md)

if(PTSPEC_TESTS)
  ptspec_python_test(corpus_test.py)
  ptspec_python_test(examples_test.py LABELS torch)
endif()
