# What stow-compile and stow-gpu share.
stow_add_tool_objects(StowCodeGen Machine.cpp ModelFile.cpp Translation.cpp)
