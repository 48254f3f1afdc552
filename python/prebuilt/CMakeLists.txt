# Stands in for the project when `./dev wheel` packs what STOW_BUILD has built.
cmake_minimum_required(VERSION 3.25)
project(StowPrebuilt NONE)

add_custom_target(stow-wheel)
install(SCRIPT ${STOW_BUILD}/python/cmake_install.cmake COMPONENT wheel)
