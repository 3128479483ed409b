// The attributes that opcodes take; "fields", to tell them from frontend attributes.
//
// HLOPIPE_FIELD(name, name in HLO text, kind, C++ type, default[, names of an enum's values])
//
// A field that has its default value is not stored. For a callee the default is
// its position among the instruction's callees.

// clang-format off
#define HLOPIPE_INT(name, text, otherwise) HLOPIPE_FIELD(name, text, kInt, int64_t, otherwise)
#define HLOPIPE_BOOL(name, text) HLOPIPE_FIELD(name, text, kBool, bool, 0)
#define HLOPIPE_INTS(name, text) HLOPIPE_FIELD(name, text, kInts, Dims, 0)
#define HLOPIPE_STRING(name, text) HLOPIPE_FIELD(name, text, kString, std::string_view, 0)
#define HLOPIPE_TEXT(name, text) HLOPIPE_FIELD(name, text, kText, std::string_view, 0)
#define HLOPIPE_RECORD(name, text, Type) HLOPIPE_FIELD(name, text, kRecord, Type, 0)
#define HLOPIPE_CALLEE(name, text, position) HLOPIPE_FIELD(name, text, kCallee, void, position)

// Any instruction may have these.
HLOPIPE_STRING(BackendConfig, "backend_config")
HLOPIPE_RECORD(Statistics, "statistics", const StatisticsViz*)
HLOPIPE_RECORD(OriginalValue, "origin", const OriginalValue*)
// What --allow-unknown let in: `key=value, key=value`, and the opcode's name.
HLOPIPE_TEXT(UnknownFields, "")
HLOPIPE_TEXT(UnknownOpcode, "")

// Written between the parentheses of `parameter` and `constant`. A constant
// without a literal is one that the input elided.
HLOPIPE_INT(ParameterNumber, "", 0)
HLOPIPE_FIELD(Literal, "literal", kLiteral, const Literal*, 0)
HLOPIPE_RECORD(ParameterReplication, "parameter_replication", const BoolList*)

// Callees.
HLOPIPE_CALLEE(ToApply, "to_apply", 0)
HLOPIPE_CALLEE(Calls, "calls", 0)
HLOPIPE_CALLEE(Condition, "condition", 0)
HLOPIPE_CALLEE(Body, "body", 1)
HLOPIPE_CALLEE(Select, "select", 0)
HLOPIPE_CALLEE(Scatter, "scatter", 1)
HLOPIPE_CALLEE(TrueComputation, "true_computation", 0)
HLOPIPE_CALLEE(FalseComputation, "false_computation", 1)
HLOPIPE_FIELD(BranchComputations, "branch_computations", kCallees, void, 0)
HLOPIPE_FIELD(CalledComputations, "called_computations", kCallees, void, 0)
HLOPIPE_BOOL(IsComposite, "is_composite")
HLOPIPE_FIELD(FusionKind, "kind", kEnum, FusionKind, 0, "kLoop", "kInput", "kOutput", "kCustom")
HLOPIPE_STRING(AsyncExecutionThread, "async_execution_thread")

// Moving data.
HLOPIPE_INTS(Dimensions, "dimensions")
HLOPIPE_INT(TupleIndex, "index", 0)
HLOPIPE_INT(IotaDimension, "iota_dimension", 0)
HLOPIPE_INT(InferredDimension, "inferred_dimension", -1)
HLOPIPE_FIELD(Slice, "slice", kSlice, absl::Span<const SliceDim>, 0)
HLOPIPE_FIELD(Padding, "padding", kPadding, absl::Span<const PaddingDim>, 0)
HLOPIPE_INTS(DynamicSliceSizes, "dynamic_slice_sizes")
HLOPIPE_INT(CrossProgramPrefetchIndex, "cross_program_prefetch_index", -1)

// Gather and scatter.
HLOPIPE_INTS(OffsetDims, "offset_dims")
HLOPIPE_INTS(CollapsedSliceDims, "collapsed_slice_dims")
HLOPIPE_INTS(StartIndexMap, "start_index_map")
HLOPIPE_INTS(OperandBatchingDims, "operand_batching_dims")
HLOPIPE_INTS(StartIndicesBatchingDims, "start_indices_batching_dims")
HLOPIPE_INTS(SliceSizes, "slice_sizes")
HLOPIPE_INTS(UpdateWindowDims, "update_window_dims")
HLOPIPE_INTS(InsertedWindowDims, "inserted_window_dims")
HLOPIPE_INTS(ScatterDimsToOperandDims, "scatter_dims_to_operand_dims")
HLOPIPE_INTS(InputBatchingDims, "input_batching_dims")
HLOPIPE_INTS(ScatterIndicesBatchingDims, "scatter_indices_batching_dims")
HLOPIPE_INT(IndexVectorDim, "index_vector_dim", 0)
HLOPIPE_BOOL(IndicesAreSorted, "indices_are_sorted")
HLOPIPE_BOOL(UniqueIndices, "unique_indices")

// Elementwise.
HLOPIPE_FIELD(Direction, "direction", kEnum, Direction, 0, "EQ", "NE", "GE", "GT", "LE", "LT")
HLOPIPE_FIELD(ComparisonType, "type", kEnum, ComparisonType, 0, "", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED")
HLOPIPE_INT(ExponentBits, "exponent_bits", 0)
HLOPIPE_INT(MantissaBits, "mantissa_bits", 0)
HLOPIPE_RECORD(ResultAccuracy, "result_accuracy", const ResultAccuracy*)

// Dots, convolutions and windows.
HLOPIPE_INTS(LhsBatchDims, "lhs_batch_dims")
HLOPIPE_INTS(LhsContractingDims, "lhs_contracting_dims")
HLOPIPE_INTS(RhsBatchDims, "rhs_batch_dims")
HLOPIPE_INTS(RhsContractingDims, "rhs_contracting_dims")
HLOPIPE_INTS(LhsRaggedDims, "lhs_ragged_dims")
HLOPIPE_INTS(RhsGroupDims, "rhs_group_dims")
HLOPIPE_FIELD(OperandPrecision, "operand_precision", kEnums, absl::Span<const Precision>, 0, "default", "high", "highest", "packed_nibble")
HLOPIPE_FIELD(DotAlgorithm, "algorithm", kEnum, int64_t, 0,
              "unset", "dot_any_f8_any_f8_f32", "dot_any_f8_any_f8_f32_fast_accum", "dot_f16_f16_f16",
              "dot_f16_f16_f32", "dot_bf16_bf16_bf16", "dot_bf16_bf16_f32", "dot_bf16_bf16_f32_x3",
              "dot_bf16_bf16_f32_x6", "dot_tf32_tf32_f32", "dot_tf32_tf32_f32_x3", "dot_f32_f32_f32",
              "dot_f64_f64_f64", "dot_bf16_bf16_f32_x9")
HLOPIPE_FIELD(Window, "window", kWindow, absl::Span<const WindowDim>, 0)
HLOPIPE_FIELD(DimLabels, "dim_labels", kDimLabels, ConvolutionDims, 0)
HLOPIPE_INT(FeatureGroupCount, "feature_group_count", 1)
HLOPIPE_INT(BatchGroupCount, "batch_group_count", 1)
HLOPIPE_FIELD(ConvolutionKind, "convolution_kind", kEnum, int64_t, 0, "unset", "fprop", "dgrad", "wgrad")
HLOPIPE_RECORD(SparsityConfig, "sparsity_config", const SparsityConfig*)

// Other mathematics.
HLOPIPE_FIELD(Epsilon, "epsilon", kFloat, float, 0)
HLOPIPE_INT(FeatureIndex, "feature_index", 0)
HLOPIPE_FIELD(FftType, "fft_type", kEnum, FftType, 0, "FFT", "IFFT", "RFFT", "IRFFT")
HLOPIPE_INTS(FftLength, "fft_length")
HLOPIPE_BOOL(LeftSide, "left_side")
HLOPIPE_BOOL(Lower, "lower")
HLOPIPE_BOOL(UnitDiagonal, "unit_diagonal")
HLOPIPE_FIELD(TransposeA, "transpose_a", kEnum, TransposeKind, 1, "TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")
HLOPIPE_BOOL(IsStable, "is_stable")
HLOPIPE_INT(K, "k", 0)
HLOPIPE_FIELD(Largest, "largest", kBool, bool, 1)
// Unlike a sort, a topk keeps equal elements in order unless it says otherwise.
HLOPIPE_FIELD(TopKIsStable, "is_stable", kBool, bool, 1)
HLOPIPE_BOOL(IsReverse, "is_reverse")
HLOPIPE_INT(NumCarries, "num_carries", 0)
HLOPIPE_FIELD(IsAssociative, "is_associative", kEnum, int64_t, 0, "", "true", "false")
HLOPIPE_FIELD(Distribution, "distribution", kEnum, Distribution, 0, "rng_invalid", "rng_uniform", "rng_normal")
HLOPIPE_FIELD(RngAlgorithm, "algorithm", kEnum, RngAlgorithm, 0, "rng_default", "rng_three_fry", "rng_philox")
HLOPIPE_INT(Delta, "delta", 0)

// Communication.
HLOPIPE_INT(ChannelId, "channel_id", -1)
HLOPIPE_RECORD(ReplicaGroups, "replica_groups", ReplicaGroups)
HLOPIPE_BOOL(ConstrainLayout, "constrain_layout")
HLOPIPE_BOOL(UseGlobalDeviceIds, "use_global_device_ids")
// The last operand of the collective-broadcast names the sender of each other one.
HLOPIPE_BOOL(HasDynamicRoot, "has_dynamic_root")
HLOPIPE_FIELD(SourceTargetPairs, "source_target_pairs", kIntPairs, Dims, 0)
HLOPIPE_RECORD(PermuteSliceSizes, "slice_sizes", const IntLists*)
HLOPIPE_BOOL(IsHostTransfer, "is_host_transfer")
HLOPIPE_STRING(InfeedConfig, "infeed_config")
HLOPIPE_STRING(OutfeedConfig, "outfeed_config")
HLOPIPE_FIELD(OutfeedShape, "outfeed_shape", kShape, Shape, 0)
HLOPIPE_RECORD(Domain, "domain", const ShardingDomain*)

// Custom calls.
HLOPIPE_STRING(CustomCallTarget, "custom_call_target")
HLOPIPE_BOOL(HasSideEffect, "custom_call_has_side_effect")
// A tuple with one shape per operand, or null: even an empty one constrains the result.
HLOPIPE_FIELD(OperandLayoutConstraints, "operand_layout_constraints", kShapeList, Shape, 0)
HLOPIPE_RECORD(OutputToOperandAliasing, "output_to_operand_aliasing", const OperandAliasing*)
HLOPIPE_FIELD(PaddingType, "padding_type", kEnum, int64_t, 0, "PADDING_INVALID", "PADDING_VALID", "PADDING_SAME")
HLOPIPE_FIELD(Schedule, "schedule", kEnum, int64_t, 0, "SCHEDULE_NONE", "SCHEDULE_LATEST", "SCHEDULE_EARLIEST")
HLOPIPE_FIELD(ApiVersion, "api_version", kEnum, int64_t, 1,
              "API_VERSION_UNSPECIFIED", "API_VERSION_ORIGINAL", "API_VERSION_STATUS_RETURNING",
              "API_VERSION_STATUS_RETURNING_UNIFIED", "API_VERSION_TYPED_FFI")
// clang-format on

#undef HLOPIPE_INT
#undef HLOPIPE_BOOL
#undef HLOPIPE_INTS
#undef HLOPIPE_STRING
#undef HLOPIPE_TEXT
#undef HLOPIPE_RECORD
#undef HLOPIPE_CALLEE
#undef HLOPIPE_FIELD
