# cmake -S . -B build -DCMAKE_PREFIX_PATH=/path/to/hlopipe && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(stages CXX)

find_package(hlopipe REQUIRED)

add_executable(stages-opt stages_opt.cc)
target_link_libraries(stages-opt PRIVATE hlopipe::opt)
