find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(STOW_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# Each folder of Unit/ is one GoogleTest program, which lit runs.
file(GLOB unit_folders LIST_DIRECTORIES true CONFIGURE_DEPENDS Unit/*)
add_custom_target(stow-test-depends)
foreach(folder ${unit_folders})
  if(IS_DIRECTORY ${folder})
    cmake_path(GET folder FILENAME name)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(EXISTS ${Stow_SOURCE_DIR}/lib/Planning/${name})
      set(library StowPlanning)
    else()
      set(library StowPipelines)
    endif()
    stow_add_executable(${name}Tests EXCLUDE_FROM_ALL ${sources}
      LINK_LIBS ${library} GTest::gmock_main)
    set_target_properties(${name}Tests PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/Unit)
    add_dependencies(stow-test-depends ${name}Tests)
  endif()
endforeach()
add_executable(stow-capi-test EXCLUDE_FROM_ALL CAPI/Inputs/capi.c)
target_compile_options(stow-capi-test PRIVATE -std=c11 -pedantic -Wall -Wextra
  $<$<BOOL:${STOW_ENABLE_WERROR}>:-Werror>)
target_link_libraries(stow-capi-test PRIVATE Stow::CAPI)
set_target_properties(stow-capi-test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${Stow_BINARY_DIR}/bin)

add_subdirectory(${Stow_SOURCE_DIR}/examples/downstream downstream EXCLUDE_FROM_ALL)

foreach(tool stow-compile stow-opt stow-solve StowPlugin stow-capi-test run-model)
  if(TARGET ${tool})
    add_dependencies(stow-test-depends ${tool})
  endif()
endforeach()

add_subdirectory(GPU)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(Unit/lit.site.cfg.py.in Unit/lit.site.cfg.py @ONLY)

add_custom_target(check-stow
  COMMAND ${STOW_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS stow-test-depends
  USES_TERMINAL)
