"""Cases for lookup tables that the graph itself fills. tables_test.py has those of SavedModels."""

from typing import Any

from kernels_case import Case, N, V, f32, f64, graph, i32, i64

LOWEST, HIGHEST = -(2**63), 2**63 - 1


def lookups(keys: list[int], key_type: str, value_type: str, op_type: str = "HashTableV2") -> Case:
    def lookup(tf: Any, wanted: Any, fallback: Any) -> Any:
        raw, types = tf.raw_ops, {"Tkeys": key_type, "Tvalues": value_type}
        table = getattr(raw, op_type)(key_dtype=key_type, value_dtype=value_type)
        fill = raw.InitializeTableV2 if op_type == "HashTableV2" else raw.LookupTableImportV2
        values = tf.constant([key % 97 for key in keys], value_type)
        with tf.control_dependencies([fill(table_handle=table, keys=tf.constant(keys, key_type), values=values)]):
            return (
                raw.LookupTableFindV2(table_handle=table, keys=wanted, default_value=fallback),
                raw.LookupTableSizeV2(table_handle=table),
                [tf.reduce_max(part) for part in raw.LookupTableExportV2(table_handle=table, **types)],
            )

    ends = [LOWEST, HIGHEST] if key_type == i64 else [-(2**31), 2**31 - 1]
    return graph(lookup, V([[*keys, *ends, key] for key in range(-4, 12)], key_type), V(-1, value_type))


def hashes(tf: Any, x: Any) -> Any:
    return [tf.strings.to_hash_bucket_fast(tf.as_string(x), buckets) for buckets in (7, HIGHEST)]


def cases() -> list[Case]:
    every_length = [sign * (10**digits + step) for digits in range(19) for step in (-1, 0, 7) for sign in (1, -1)]
    return [
        lookups([9, -2, 4, 9, 1000], i64, f32),
        lookups([3, 1, 2, 0], i64, i64),
        lookups([HIGHEST, 0, LOWEST], i64, f64),
        lookups([5], i32, i32),
        lookups([7, -3, 2], i32, f32, "AnonymousHashTable"),
        graph(hashes, V([*every_length, LOWEST, HIGHEST], i64)),
        graph(hashes, N(3, 4, lo=-(2**31), hi=2**31 - 1)),
    ]
