# Everything that the build and the tests need. `./bazelw` creates
# this environment on first use, and a new one whenever this file changes.
name: hlopipe
channels:
  - conda-forge
dependencies:
  - bazel=7.7.1
  - clangxx=21.1.8
  - lld=21.1.8
  - compiler-rt=21.1.8
  - libstdcxx-devel_linux-64=16.2.0
  - libprotobuf=6.33.5
  - libprotobuf-static=6.33.5
  - libabseil=20260107.1
  - fast_float=8.1.0
  - miniz=3.1.1
  - nlohmann_json=3.12.0
  - re2=2025.11.05
  - snappy=1.2.2
  - zlib=1.3.2
  # StableHLO and the CPU backend. The two libraries share one OpenMP runtime, and so their threads.
  - llvmdev=21.1.8
  - mlir=21.1.8
  - onednn=3.13.4=omp*
  - libopenblas=0.3.34=openmp*
  - openblas=0.3.34=openmp*
  # Packages.
  - patchelf=0.19.2
  - python=3.12
  # Tests.
  - gtest=1.17.0
  - gmock=1.17.0
  - benchmark=1.9.5
  - lit=22.1.1
  - cmake=4.4.4
  - make=4.4.1
  - pkg-config=0.29.2
