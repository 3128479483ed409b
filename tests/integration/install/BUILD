# What a user does with an archive. bazel_workspace.sh takes minutes, and is run by .ci/release.

[
    sh_test(
        name = archive + "_test",
        srcs = ["archive_test.sh"],
        args = [
            "$(rootpath //packaging:%s)" % archive,
            "'$(prefix)'",
        ],
        data = [
            "scratch.sh",
            "unpack.sh",
            "//examples:dense.pbtxt",
            "//examples/plugin:sources",
            "//packaging:" + archive,
        ],
    )
    for archive in [
        "archive",
        "small_archive",
    ]
]

[
    sh_test(
        name = name,
        timeout = "long",
        srcs = [name + ".sh"],
        args = ["$(rootpath //packaging:small_archive)"],
        data = [
            "scratch.sh",
            "unpack.sh",
            "//:VERSION",
            "//examples:build_graph.cc",
            "//examples:dense.pbtxt",
            "//examples:lower.c",
            "//examples/backend:sources",
            "//examples/plugin:sources",
            "//examples/stages:sources",
            "//packaging:small_archive",
            "//tests/pjrt:c_program_test.sh",
            "//tests/released/0.1.0/backend:sources",
        ],
    )
    for name in [
        "cmake_test",
        "graph_test",
        "pkg_config_test",
        "plugin_test",
        "released_backend_test",
        "stages_test",
    ]
]

# Each finds the tools in tools/ of its runfiles, and takes no `args`.
COMMAND_LINE_TESTS = [
    "//tests/docs:commands_test",
    "//tests/integration:files_test",
    "//tests/integration:graph_edit_test",
    "//tests/lit:lit_test",
    "//tests/released:released_test",
    "//tools:hlo_run_test",
]

sh_test(
    name = "command_line_test",
    timeout = "long",
    srcs = ["command_line_test.sh"],
    args = ["$(rootpath %s)" % file for file in ["//packaging:archive"] + COMMAND_LINE_TESTS],
    data = COMMAND_LINE_TESTS + [
        "scratch.sh",
        "unpack.sh",
        "//examples:dense.pbtxt",
        "//packaging:archive",
    ],
)
