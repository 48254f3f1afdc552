# Each folder is one library, and uses only the folders before it.
add_subdirectory(Planning)
add_subdirectory(PlanView)
add_subdirectory(Dialect)
add_subdirectory(Verify)
add_subdirectory(Analysis)
add_subdirectory(Bufferization)
add_subdirectory(Report)
add_subdirectory(Transforms)
add_subdirectory(Conversion)
add_subdirectory(Pipelines)
add_subdirectory(CAPI)

# The whole C++ API, however the libraries above are cut.
add_library(Stow INTERFACE)
target_link_libraries(Stow INTERFACE StowPipelines)
stow_export_target(Stow)
