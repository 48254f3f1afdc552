# The presets' toolchain: Clang 22, LLD and ccache where they are installed.
# CC and CXX in the environment win.

find_program(STOW_CLANG clang-22)
find_program(STOW_CLANGXX clang++-22)
find_program(STOW_LLD ld.lld-22)
if(STOW_CLANG AND STOW_CLANGXX AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER ${STOW_CLANG})
  set(CMAKE_CXX_COMPILER ${STOW_CLANGXX})
  if(STOW_LLD)
    set(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld)
    set(CMAKE_MODULE_LINKER_FLAGS_INIT -fuse-ld=lld)
  endif()
endif()

find_program(STOW_CCACHE ccache)
if(STOW_CCACHE)
  # ccache skips files that use a precompiled header without this sloppiness.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${STOW_CCACHE})
endif()
