# cmake -S . -B build -DCMAKE_PREFIX_PATH=/path/to/hlopipe && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(chip CXX)

find_package(hlopipe 0.1 REQUIRED)

add_library(chip_library STATIC compiler.cc simulator.cc target.cc)
set_target_properties(chip_library PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(chip_library PUBLIC hlopipe::hlopipe)

add_executable(backend main.cc)
target_link_libraries(backend PRIVATE chip_library)

add_executable(backend-opt opt_main.cc)
target_link_libraries(backend-opt PRIVATE chip_library hlopipe::opt)

add_executable(backend-run run_main.cc)
target_link_libraries(backend-run PRIVATE chip_library hlopipe::run)

hlopipe_add_pjrt_plugin(chip plugin.cc)
target_link_libraries(chip PRIVATE chip_library)

enable_testing()
add_executable(chip_test chip_test.cc)
target_link_libraries(chip_test PRIVATE chip_library hlopipe::testing)
add_test(NAME chip_test COMMAND chip_test)
