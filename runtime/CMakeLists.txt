# The runtime loads the CUDA driver when it runs, so it needs no CUDA to build.
find_package(Threads REQUIRED)

add_library(StowCudaObjects OBJECT BFloat16.cpp Device.cpp Driver.cpp EntryPoints.cpp)
stow_configure_target(StowCudaObjects)

add_library(StowCudaRuntime SHARED $<TARGET_OBJECTS:StowCudaObjects>)
stow_configure_target(StowCudaRuntime)
stow_export_target(StowCudaRuntime)
target_link_libraries(StowCudaRuntime PRIVATE ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})

# What stow-gpu links into each executable.
add_library(StowGpuHarness STATIC
  Harness/Main.cpp
  Harness/Measure.cpp
  Harness/Program.cpp
  $<TARGET_OBJECTS:StowCudaObjects>
)
stow_configure_target(StowGpuHarness)
target_include_directories(StowGpuHarness PRIVATE .)
if(STOW_INSTALL)
  install(TARGETS StowGpuHarness ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
