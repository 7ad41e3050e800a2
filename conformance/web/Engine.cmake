# The build under emscripten: the parts that the page needs, linked as bin/engine.js and .wasm.
# conformance/web/run gives PTSPEC_WEB_ENV and PTSPEC_WEB_SOURCES.

enable_language(C)
add_compile_options(-fwasm-exceptions)

# ptspec_c_library(NAME FOLDER FILE...) stands in for the imported target of a native build.
function(ptspec_c_library name folder)
  list(TRANSFORM ARGN PREPEND ${PTSPEC_WEB_SOURCES}/${folder}/)
  add_library(${name} STATIC ${ARGN})
  add_library(ptspec::${name} ALIAS ${name})
  target_include_directories(${name} SYSTEM PUBLIC ${PTSPEC_WEB_SOURCES}/${folder})
  target_compile_options(${name} PRIVATE -O2 -w)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

ptspec_c_library(bzip2 bzip2
  blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
ptspec_c_library(libdeflate libdeflate lib/crc32.c lib/deflate_compress.c lib/utils.c)
ptspec_c_library(zlib zlib adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)

# Only these two of the environment's headers are meant for any machine.
set(headers ${PROJECT_BINARY_DIR}/headers)
file(MAKE_DIRECTORY ${headers})
foreach(name fmt nlohmann)
  file(CREATE_LINK ${PTSPEC_WEB_ENV}/include/${name} ${headers}/${name} SYMBOLIC)
endforeach()
include_directories(SYSTEM ${headers})
add_compile_definitions(FMT_HEADER_ONLY)
foreach(name fmt::fmt nlohmann_json::nlohmann_json ptspec::crypto Threads::Threads)
  add_library(${name} INTERFACE IMPORTED)
endforeach()

add_subdirectory(reference)
# Most of a job's time is in the reference, so for the rest a quick build counts for more.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)
foreach(part support features inspect trace check random shrink web)
  add_subdirectory(conformance/${part})
endforeach()
# shrink needs one file of this part, whose others are slow to compile.
add_library(ptspec_description STATIC conformance/description/sharing_index.cpp)
ptspec_compile_options(ptspec_description)
target_link_libraries(ptspec_description PRIVATE ptspec::reference)
# The page takes no SHA-256, and so does without OpenSSL.
set_source_files_properties(conformance/support/sha256.cpp TARGET_DIRECTORY ptspec_support
  PROPERTIES HEADER_FILE_ONLY ON)

set(imports ${CMAKE_CURRENT_LIST_DIR}/imports.js)
file(CONFIGURE OUTPUT nothing.c CONTENT "")
add_executable(engine ${PROJECT_BINARY_DIR}/nothing.c)
target_link_libraries(engine PRIVATE ptspec_web)
set_target_properties(engine PROPERTIES LINK_DEPENDS ${imports})
target_link_options(engine PRIVATE -O1 -fwasm-exceptions --no-entry --js-library=${imports}
  -sMODULARIZE -sENVIRONMENT=worker -sDYNAMIC_EXECUTION=0
  -sEXPORTED_FUNCTIONS=_ptspec_answer -sEXPORTED_RUNTIME_METHODS=ccall
  -sINITIAL_MEMORY=32MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=16MB -Wl,--stack-first)
