filegroup(
    name = "pickles",
    srcs = glob(["*/module.pickle"]),
    visibility = ["//tests/integration/python:__pkg__"],
)

sh_test(
    name = "released_test",
    size = "small",
    srcs = ["released_test.sh"],
    data = glob(["*/*"]) + [
        "names.sh",
        "//compiler/api/c:libhlopipe.so",
        "//tools:graph-edit",
        "//tools:hlo-opt",
        "//tools:hlo-run",
        "//tools:hlo-translate",
    ],
)
