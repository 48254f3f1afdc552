stow_add_executable(stow-opt stow-opt.cpp LINK_LIBS StowPipelines)
