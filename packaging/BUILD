exports_files(
    ["bundle.py"],
    visibility = ["//:__subpackages__"],
)
