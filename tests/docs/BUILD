exports_files(
    ["fixtures/chip.json"],
    visibility = ["//tests/fuzz:__pkg__"],
)

sh_test(
    name = "commands_test",
    srcs = ["commands_test.py"],
    data = glob(["fixtures/*"]) + [
        "//:README.md",
        "//docs:pages",
        "//examples:dense.pbtxt",
        "//tools:graph-edit",
        "//tools:hlo-opt",
        "//tools:hlo-run",
        "//tools:hlo-translate",
    ],
    visibility = ["//tests/integration/install:__pkg__"],
)
