# The native half of the wheel: the target stow-wheel, and the component `wheel`.
# It links the objects of this build with the archives of MLIR and LLVM.

set(llvm_libraries ${LLVM_AVAILABLE_LIBS})
list(FILTER llvm_libraries INCLUDE REGEX ^LLVM)
get_property(mlir_libraries GLOBAL PROPERTY MLIR_ALL_LIBS)
get_property(stow_libraries GLOBAL PROPERTY STOW_ALL_LIBS)

# By their files, because their targets may bring in the shared libLLVM.
function(stow_link_archives name)
  foreach(library ${ARGN})
    if(TARGET ${library})
      get_target_property(type ${library} TYPE)
      if(type STREQUAL STATIC_LIBRARY)
        list(APPEND archives $<TARGET_FILE:${library}>)
      endif()
    endif()
  endforeach()
  target_link_libraries(${name} PRIVATE -Wl,--start-group ${archives} -Wl,--end-group
    ${STOW_ZLIB} ${STOW_ZSTD} ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
  target_link_options(${name} PRIVATE -static-libstdc++ -s LINKER:--gc-sections)
  set_target_properties(${name} PROPERTIES
    PREFIX ""
    LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  install(TARGETS ${name} DESTINATION stowage/native COMPONENT wheel EXCLUDE_FROM_ALL)
endfunction()

find_package(Threads REQUIRED)
if(LLVM_ENABLE_ZLIB)
  find_library(STOW_ZLIB NAMES z libz.so.1 HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
endif()
if(LLVM_ENABLE_ZSTD)
  find_library(STOW_ZSTD NAMES zstd libzstd.so.1 HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
endif()

add_executable(stow-compile-static EXCLUDE_FROM_ALL
  $<TARGET_OBJECTS:StowCodeGen> $<TARGET_OBJECTS:StowCompileObjects>)
set_target_properties(stow-compile-static PROPERTIES OUTPUT_NAME stow-compile)
stow_link_archives(stow-compile-static ${stow_libraries} ${mlir_libraries} ${llvm_libraries})

add_library(StowLoader MODULE EXCLUDE_FROM_ALL
  native/Loader.cpp ${Stow_SOURCE_DIR}/runtime/BFloat16.cpp)
stow_configure_target(StowLoader)
target_include_directories(StowLoader SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# A model finds libm and libgcc through this library.
target_link_options(StowLoader PRIVATE LINKER:--no-as-needed
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
stow_link_archives(StowLoader ${llvm_libraries})

add_custom_target(stow-wheel DEPENDS stow-compile-static StowLoader)
