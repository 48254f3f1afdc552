# Each folder is one library, and uses only the folders before it.
add_subdirectory(Planning)
add_subdirectory(Dialect)
add_subdirectory(Analysis)
add_subdirectory(Report)
add_subdirectory(Transforms)
add_subdirectory(Conversion)
add_subdirectory(Pipelines)
