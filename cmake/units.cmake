# gemmprof_compile_in_units(DIRECTORY) has each target under a folder compile the sources of each of
# its folders as one unit. That more than halves the build, which otherwise parses and optimises the
# same templates for every file. So file-local names must be unique within a folder.
# A source with compile options of its own stays apart.
function(gemmprof_compile_in_units directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory})
      cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_generated)
      if(NOT is_generated)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME name)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${name})
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
      endif()
    endforeach()
  endforeach()

  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${child} is_fetched)
    if(NOT is_fetched)
      gemmprof_compile_in_units(${child})
    endif()
  endforeach()
endfunction()
