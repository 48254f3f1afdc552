set(readers Csv.cpp Document.cpp JsonCursor.cpp JsonReader.cpp)
stow_add_executable(stow-solve stow-solve.cpp Describe.cpp Tikz.cpp ${readers}
  LINK_LIBS StowPlanning StowPlanView)

# Compiles the solver again, so that libFuzzer and the sanitizers see into it.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  file(GLOB solver CONFIGURE_DEPENDS ${Stow_SOURCE_DIR}/lib/Planning/Offsets/*.cpp)
  stow_add_executable(stow-solve-fuzzer EXCLUDE_FROM_ALL
    stow-solve-fuzzer.cpp ${readers} ${solver} LINK_LIBS StowLLVM)
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(stow-solve-fuzzer PRIVATE ${flags} -O1 -g1)
  target_link_options(stow-solve-fuzzer PRIVATE ${flags})
endif()
