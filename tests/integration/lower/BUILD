load("//:defs.bzl", "hlopipe_lower")

hlopipe_lower(
    name = "plain",
    graph = "//examples:dense.pbtxt",
)

hlopipe_lower(
    name = "unoptimized",
    feeds = ["product:3x2"],
    fetches = ["scaled"],
    graph = "//examples:dense.pbtxt",
    passes = [],
)

hlopipe_lower(
    name = "configured",
    out = "configured.txt",
    config = "config.pbtxt",
    flags = ["--hide-metadata"],
    graph = "//examples:dense.pbtxt",
    passes = [
        "algsimp",
        "dce",
    ],
)

hlopipe_lower(
    name = "pinned",
    graph = "//examples:dense.pbtxt",
    policies = {"unit": "pin"},
)

hlopipe_lower(
    name = "saved_model",
    emit = "pbtxt",
    graph = "//compiler/saved_model:sessions_model",
)

sh_test(
    name = "lower_test",
    size = "small",
    srcs = ["lower_test.sh"],
    data = [
        ":configured",
        ":pinned",
        ":plain",
        ":saved_model",
        ":unoptimized",
    ],
)
