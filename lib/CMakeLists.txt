# Each folder is one library, and uses only the folders before it.
function(stow_add_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  stow_add_library(Stow${folder} ${sources} ${ARGN})
endfunction()

stow_add_folder(Planning)
stow_add_folder(Dialect USES_MLIR)
stow_add_folder(Analysis USES_MLIR LINK_LIBS StowDialect StowPlanning)
stow_add_folder(Report USES_MLIR LINK_LIBS StowAnalysis)
stow_add_folder(Transforms USES_MLIR LINK_LIBS StowReport)
stow_add_folder(Conversion USES_MLIR LINK_LIBS StowTransforms)
stow_add_folder(Pipelines USES_MLIR LINK_LIBS StowConversion)
