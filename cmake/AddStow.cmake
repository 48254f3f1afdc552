# Gives a target the project's language level, warnings and include paths.
function(stow_configure_target name)
  target_compile_features(${name} PUBLIC cxx_std_17)
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
    -fno-exceptions -fvisibility-inlines-hidden
    $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>
    $<$<BOOL:${STOW_ENABLE_WERROR}>:-Werror>
    $<$<BOOL:${STOW_ENABLE_ASSERTIONS}>:-UNDEBUG>
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  target_include_directories(${name}
    PUBLIC $<BUILD_INTERFACE:${Stow_SOURCE_DIR}/include>
    PRIVATE ${Stow_SOURCE_DIR}/lib)
  target_include_directories(${name} SYSTEM
    PUBLIC $<BUILD_INTERFACE:${Stow_BINARY_DIR}/include>)
  set_target_properties(${name} PROPERTIES
    CXX_EXTENSIONS OFF
    POSITION_INDEPENDENT_CODE ON
    ARCHIVE_OUTPUT_DIRECTORY ${Stow_BINARY_DIR}/lib
    LIBRARY_OUTPUT_DIRECTORY ${Stow_BINARY_DIR}/lib
    RUNTIME_OUTPUT_DIRECTORY ${Stow_BINARY_DIR}/bin)
endfunction()

# Offers StowFoo to hosts as Stow::Foo, both in the build and once installed.
function(stow_export_target name)
  string(REGEX REPLACE "^Stow(.)" "\\1" public_name ${name})
  get_target_property(type ${name} TYPE)
  if(type STREQUAL EXECUTABLE)
    add_executable(Stow::${public_name} ALIAS ${name})
  else()
    add_library(Stow::${public_name} ALIAS ${name})
  endif()
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET ${name} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries})
  set_target_properties(${name} PROPERTIES
    EXPORT_NAME ${public_name}
    INSTALL_RPATH_USE_LINK_PATH ON)
  if(STOW_INSTALL)
    install(TARGETS ${name} EXPORT StowTargets
      LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

# stow_add_library(<name> <sources>... [USES_MLIR] [LINK_LIBS <targets>...])
function(stow_add_library name)
  cmake_parse_arguments(ARG "USES_MLIR" "" "LINK_LIBS" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  stow_configure_target(${name})
  stow_export_target(${name})
  set_property(GLOBAL APPEND PROPERTY STOW_ALL_LIBS ${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINK_LIBS} StowLLVM)
  if(ARG_USES_MLIR)
    target_link_libraries(${name} PUBLIC StowMLIR)
    add_dependencies(${name} StowIncGen)
    if(name STREQUAL StowDialect)
      target_precompile_headers(${name} PRIVATE
        ${Stow_SOURCE_DIR}/cmake/Precompiled.h)
    else()
      target_precompile_headers(${name} REUSE_FROM StowDialect)
    endif()
  endif()
endfunction()

# stow_add_executable(<name> [EXCLUDE_FROM_ALL] <sources>... LINK_LIBS <targets>...)
# What is excluded is not installed.
function(stow_add_executable name)
  cmake_parse_arguments(ARG "" "" "LINK_LIBS" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  stow_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK_LIBS})
  # The libraries' precompiled header serves only code that is compiled as theirs.
  if(StowPipelines IN_LIST ARG_LINK_LIBS)
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name} PRIVATE -fPIC)
    target_precompile_headers(${name} REUSE_FROM StowDialect)
  endif()
  if(NOT EXCLUDE_FROM_ALL IN_LIST ARGN)
    stow_export_target(${name})
  endif()
endfunction()

# stow_add_tool_objects(<name> <sources>...): code of tools that is linked more than once.
function(stow_add_tool_objects name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  stow_configure_target(${name})
  target_include_directories(${name} PUBLIC ${Stow_SOURCE_DIR}/tools)
  target_link_libraries(${name} PUBLIC StowPipelines)
  target_precompile_headers(${name} REUSE_FROM StowDialect)
endfunction()

# stow_tablegen(<file.td> <output> <flag> [<output> <flag>]...)
function(stow_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  while(ARGN)
    list(POP_FRONT ARGN output flag)
    separate_arguments(flag)
    mlir_tablegen(${output} ${flag}
      EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS} ${Stow_SOURCE_DIR}/include)
  endwhile()
  string(MAKE_C_IDENTIFIER "Stow_${source}_IncGen" target)
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(StowIncGen ${target})
endfunction()
add_custom_target(StowIncGen)
