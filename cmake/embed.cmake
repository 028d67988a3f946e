# gemmprof_embed(TARGET FUNCTION ROOT FILE...) compiles the text of files under ROOT into TARGET, as
#   std::span<const gemmprof::EmbeddedFile> gemmprof::FUNCTION();
# The build runs this same file as a script to write that source.

if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(path IN LISTS FILES)
    file(READ "${ROOT}/${path}" text)
    string(APPEND entries "{\"${path}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "#include \"gemmprof/compiler.hpp\"
namespace gemmprof {
std::span<const EmbeddedFile> ${FUNCTION}() {
static constexpr EmbeddedFile kFiles[] = {\n${entries}};
return kFiles;
}
}\n")
  return()
endif()

function(gemmprof_embed target function root)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE inputs)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} -DROOT=${root}
            "-DFILES=${ARGN}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${inputs} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
