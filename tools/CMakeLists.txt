add_subdirectory(stow-gpu)
add_subdirectory(stow-opt)
add_subdirectory(stow-plugin)
add_subdirectory(stow-solve)
