package(default_visibility = ["//compiler/cpu:__subpackages__"])

cc_library(
    name = "interface",
    hdrs = [
        "runtime.h",
        "team_record.h",
    ],
)

# It has no precompiled headers, which OpenMP would not fit, and needs neither abseil nor LLVM.
cc_library(
    name = "runtime",
    srcs = [
        "convolution.cc",
        "fourier.cc",
        "fourier_lanes.h",
        "fourier_plan.cc",
        "fourier_plan.h",
        "lapack.cc",
        "linear_algebra.cc",
        "numbers.h",
        "onednn.cc",
        "onednn.h",
        "openblas.h",
        "small_products.cc",
        "small_products.h",
        "threads.cc",
        "threads.h",
        "vectors.h",
        "weight_gradient.cc",
        "weight_gradient.h",
        "window_axes.h",
    ],
    copts = ["-fopenmp"],
    deps = [
        ":interface",
        "//hlo/eval:algorithms",
        "@onednn",
        "@openblas",
        "@openmp",
    ],
    alwayslink = True,
)

# What a program links beside an object from `hlo-translate --emit=object`.
cc_binary(
    name = "libhlopipe_cpu_runtime.so",
    additional_linker_inputs = ["exports.map"],
    linkopts = [
        "-Wl,--version-script=$(location exports.map)",
        "-Wl,-soname,libhlopipe_cpu_runtime.so",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [":runtime"],
)
