cmake_minimum_required(VERSION 3.16)
project(evaluator_plugin C CXX)

find_package(hlopipe REQUIRED)
hlopipe_add_pjrt_plugin(evaluator evaluator_backend.cc plugin.cc)

add_executable(run_plugin run_plugin.c)
target_link_libraries(run_plugin hlopipe::pjrt_c ${CMAKE_DL_LIBS})
