# An ordinary HIP project, which knows nothing of wavelift. `.ci/toolchain` builds it.
cmake_minimum_required(VERSION 3.21)
project(shapes LANGUAGES HIP)

add_compile_options(-fgpu-rdc -fgpu-allow-device-init)
add_link_options(-fgpu-rdc)
add_library(shapes STATIC shapes.hip)
add_executable(program main.hip)
target_link_libraries(program shapes)
