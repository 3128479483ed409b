# find_package(hlopipe) defines:
#
#   hlopipe::hlopipe      the C++ API, with abseil
#   hlopipe::graph        the same with TensorFlow graphs, and protobuf
#   hlopipe::opt          HloOptMain, for an hlo-opt of your own
#   hlopipe::run          HloRunMain, for an hlo-run of your own
#   hlopipe::testing      the fixture for testing passes, with googletest and its main
#   hlopipe::pjrt         the plugin kit, which hlopipe_add_pjrt_plugin(NAME SOURCE...) links into libNAME.so
#   hlopipe::pjrt_c       the header of PJRT's C API, for a program that loads a plugin
#   hlopipe::c            the C API
#   hlopipe::cpu_runtime  what the objects of `hlo-translate --emit=object` call, if the archive has it
#   hlopipe::hlo-opt      likewise each tool, for add_custom_command

if(CMAKE_VERSION VERSION_LESS 3.16)
  set(hlopipe_FOUND FALSE)
  set(hlopipe_NOT_FOUND_MESSAGE "hlopipe needs CMake 3.16 or later")
  return()
endif()
if(TARGET hlopipe::hlopipe)
  return()
endif()

function(_hlopipe_import root)
  # A program takes the libstdc++ that these libraries were built with, since the system's may be too old for them.
  set(libstdcxx_folder "${root}/lib/hlopipe/gcc")

  add_library(hlopipe::hlopipe SHARED IMPORTED)
  set_target_properties(hlopipe::hlopipe PROPERTIES
    IMPORTED_LOCATION "${root}/lib/libhlopipe_cxx.so"
    IMPORTED_SONAME libhlopipe_cxx.so
    INTERFACE_COMPILE_FEATURES cxx_std_20
    # Abseil's tables must keep their layout in a program that is built with sanitizers.
    INTERFACE_COMPILE_DEFINITIONS NDEBUG_SANITIZER
    # From version 18 on, clang mangles some templates unlike GCC and the libraries.
    INTERFACE_COMPILE_OPTIONS
      "$<$<AND:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,18>>:-fclang-abi-compat=17>"
    INTERFACE_INCLUDE_DIRECTORIES "${root}/include/hlopipe;${root}/include/hlopipe/third_party"
    INTERFACE_LINK_DIRECTORIES "${root}/lib/hlopipe;${libstdcxx_folder}"
    INTERFACE_LINK_LIBRARIES -l:hlopipe_abseil.ld)

  # It holds all of hlopipe::hlopipe too, and must stand before that in whichever order a program names the two.
  add_library(hlopipe::graph SHARED IMPORTED)
  set_target_properties(hlopipe::graph PROPERTIES
    IMPORTED_LOCATION "${root}/lib/libhlopipe_graph.so"
    IMPORTED_SONAME libhlopipe_graph.so
    INTERFACE_INCLUDE_DIRECTORIES "${root}/include/hlopipe/graph"
    INTERFACE_LINK_OPTIONS "LINKER:--push-state,--no-as-needed;${root}/lib/libhlopipe_graph.so;LINKER:--pop-state"
    INTERFACE_LINK_LIBRARIES "hlopipe::hlopipe;-l:hlopipe_protobuf.ld")

  add_library(hlopipe::opt INTERFACE IMPORTED)
  add_library(hlopipe::run INTERFACE IMPORTED)
  set_target_properties(hlopipe::opt hlopipe::run PROPERTIES INTERFACE_LINK_LIBRARIES hlopipe::hlopipe)

  add_library(hlopipe::testing STATIC IMPORTED)
  set_target_properties(hlopipe::testing PROPERTIES
    IMPORTED_LOCATION "${root}/lib/libhlopipe_testing.a"
    INTERFACE_LINK_LIBRARIES "hlopipe::hlopipe;-l:hlopipe_googletest.ld")

  add_library(hlopipe::pjrt STATIC IMPORTED)
  set_target_properties(hlopipe::pjrt PROPERTIES
    IMPORTED_LOCATION "${root}/lib/libhlopipe_pjrt.a"
    INTERFACE_LINK_OPTIONS
      "LINKER:--undefined=GetPjrtApi;LINKER:--version-script=${root}/lib/cmake/hlopipe/hlopipe-pjrt.lds"
    INTERFACE_LINK_LIBRARIES hlopipe::hlopipe)

  add_library(hlopipe::pjrt_c INTERFACE IMPORTED)
  set_target_properties(hlopipe::pjrt_c PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${root}/include/hlopipe")

  add_library(hlopipe::c SHARED IMPORTED)
  set_target_properties(hlopipe::c PROPERTIES
    IMPORTED_LOCATION "${root}/lib/libhlopipe.so"
    IMPORTED_SONAME libhlopipe.so
    INTERFACE_INCLUDE_DIRECTORIES "${root}/include")

  if(EXISTS "${root}/lib/libhlopipe_cpu_runtime.so")
    add_library(hlopipe::cpu_runtime SHARED IMPORTED)
    set_target_properties(hlopipe::cpu_runtime PROPERTIES
      IMPORTED_LOCATION "${root}/lib/libhlopipe_cpu_runtime.so"
      IMPORTED_SONAME libhlopipe_cpu_runtime.so
      INTERFACE_LINK_DIRECTORIES "${libstdcxx_folder}"
      INTERFACE_LINK_LIBRARIES m)
  endif()

  foreach(tool graph-edit hlo-opt hlo-run hlo-translate)
    if(EXISTS "${root}/bin/${tool}")
      add_executable(hlopipe::${tool} IMPORTED)
      set_target_properties(hlopipe::${tool} PROPERTIES IMPORTED_LOCATION "${root}/bin/${tool}")
    endif()
  endforeach()
endfunction()

function(hlopipe_add_pjrt_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE hlopipe::pjrt)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
endfunction()

get_filename_component(_hlopipe_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
_hlopipe_import("${_hlopipe_root}")
unset(_hlopipe_root)
