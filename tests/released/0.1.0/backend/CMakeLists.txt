# cmake -S . -B build -DCMAKE_PREFIX_PATH=/path/to/hlopipe-0.1.0 && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(board CXX)

find_package(hlopipe 0.1 REQUIRED)

add_library(board STATIC backend.cc)
target_link_libraries(board PUBLIC hlopipe::hlopipe)

add_executable(backend main.cc)
target_link_libraries(backend PRIVATE board)

add_executable(backend-opt opt_main.cc)
target_link_libraries(backend-opt PRIVATE board hlopipe::opt)

enable_testing()
add_executable(backend_test backend_test.cc)
target_link_libraries(backend_test PRIVATE board hlopipe::testing)
add_test(NAME backend_test COMMAND backend_test)
