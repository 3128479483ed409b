load(":cc.bzl", "TEST_COPTS")
load(":precompiled_header.bzl", "precompiled_header")

package(default_visibility = ["//:__subpackages__"])

LIBRARY_HEADERS = [
    "algorithm",
    "array",
    "bit",
    "charconv",
    "cmath",
    "complex",
    "deque",
    "functional",
    "map",
    "memory",
    "numeric",
    "optional",
    "random",
    "set",
    "variant",
    "absl/algorithm/container.h",
    "absl/container/btree_map.h",
    "absl/container/flat_hash_map.h",
    "absl/container/flat_hash_set.h",
    "absl/container/inlined_vector.h",
    "absl/functional/any_invocable.h",
    "absl/functional/function_ref.h",
    "absl/status/statusor.h",
    "absl/strings/cord.h",
    "absl/strings/str_cat.h",
    "absl/strings/str_format.h",
    "absl/strings/str_join.h",
    "absl/strings/str_split.h",
    "google/protobuf/extension_set.h",
    "google/protobuf/generated_message_reflection.h",
    "google/protobuf/generated_message_tctable_decl.h",
    "google/protobuf/map_field.h",
    "google/protobuf/text_format.h",
]

TEST_HEADERS = LIBRARY_HEADERS + ["gmock/gmock.h"]

precompiled_header(
    name = "library_headers",
    headers = LIBRARY_HEADERS,
)

precompiled_header(
    name = "test_support_headers",
    headers = TEST_HEADERS,
)

precompiled_header(
    name = "test_headers",
    copts = TEST_COPTS,
    headers = TEST_HEADERS,
)

precompiled_header(
    name = "mlir_headers",
    headers = [header for header in LIBRARY_HEADERS if not header.startswith("google/")] + [
        "mlir/Dialect/Arith/IR/Arith.h",
        "mlir/Dialect/Complex/IR/Complex.h",
        "mlir/Dialect/Func/IR/FuncOps.h",
        "mlir/Dialect/Linalg/IR/Linalg.h",
        "mlir/Dialect/Math/IR/Math.h",
        "mlir/Dialect/MemRef/IR/MemRef.h",
        "mlir/Dialect/SCF/IR/SCF.h",
        "mlir/IR/Builders.h",
        "mlir/IR/BuiltinOps.h",
        "mlir/IR/ImplicitLocOpBuilder.h",
    ],
)

exports_files(["generated_page.sh"])
