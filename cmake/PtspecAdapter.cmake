# ptspec_add_adapter_test(NAME name READER|WRITER program [argument...]
#                         [BASELINE file] [ONLY pattern...] [UNSUPPORTED feature...]
#                         [OPTIONS option...])
#
# Registers `ptspec validate` on an adapter with ctest. The program may be an executable target.
# The test runs in the current source folder, and leaves NAME.junit.xml in the binary one. With a
# baseline, the build target NAME-update-baseline rewrites it.
#
# The tool is the target ptspec, or PTSPEC_EXECUTABLE, or the one installed with this file or on PATH.

include_guard(GLOBAL)

# The words as one command for --reader or --writer, each quoted as for a shell.
function(_ptspec_command out program)
  if(TARGET ${program})
    set(program "$<TARGET_FILE:${program}>")
  endif()
  set(words "${program}" ${ARGN})
  list(TRANSFORM words REPLACE "'" "'\\\\''")
  list(JOIN words "' '" joined)
  set(${out} "'${joined}'" PARENT_SCOPE)
endfunction()

function(ptspec_add_adapter_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;BASELINE" "READER;WRITER;ONLY;UNSUPPORTED;OPTIONS")
  if(NOT arg_NAME OR arg_UNPARSED_ARGUMENTS OR (arg_READER AND arg_WRITER)
     OR NOT (arg_READER OR arg_WRITER))
    message(FATAL_ERROR "ptspec_add_adapter_test takes NAME, and either READER or WRITER")
  endif()
  if(NOT CMAKE_TESTING_ENABLED)
    # ctest would find no test, and pass.
    message(WARNING "ptspec_add_adapter_test needs enable_testing() in the top CMakeLists.txt")
  endif()
  if(TARGET ptspec)
    set(PTSPEC_EXECUTABLE $<TARGET_FILE:ptspec>)
  endif()
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  find_program(PTSPEC_EXECUTABLE ptspec HINTS ${here}/../../../bin ${here}/../build/bin REQUIRED)

  _ptspec_command(command ${arg_READER} ${arg_WRITER})
  set(role --reader)
  if(arg_WRITER)
    set(role --writer)
  endif()
  list(TRANSFORM arg_UNSUPPORTED PREPEND --unsupported=)
  list(TRANSFORM arg_ONLY PREPEND --only=)
  set(validate ${PTSPEC_EXECUTABLE} validate ${role} "${command}" --name ${arg_NAME}
    ${arg_UNSUPPORTED} ${arg_OPTIONS})
  if(arg_BASELINE)
    list(APPEND validate --baseline ${arg_BASELINE})
    add_custom_target(${arg_NAME}-update-baseline COMMAND ${validate} --update-baseline
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  endif()
  add_test(NAME ${arg_NAME}
    COMMAND ${validate} ${arg_ONLY} --junit ${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.junit.xml
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
