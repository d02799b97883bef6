"""The names in `tilelang.ascend.language` of 0.1.16, and what to write in place of the fork's."""

# `dir()` of the module, without the vector dtypes.
NAMES = frozenset(
    """
    Add And Any AnyDType AscendBaseTileScheduler AscendBatchedTileScheduler AscendKGroupedTileScheduler
    AscendMGroupedTileScheduler AscendTileScheduler Assert BaseTileScheduler Broadcast Buffer BufferLoad Call
    CallEffectKind Cast CommReducer Cube CubeFrame Div EQ Else FloatImm FloorDiv FloorMod Fragment FragmentBuffer GE
    GT GemmWarpPolicy If IntImm IterVar JITFunc Kernel KernelLaunchFrame LE LT Layout Let LocalBuffer Max Min
    MixedKernel Mod Mul NE Not Or Parallel PartialFragment PerCoreTask Persistent PersistentTileScheduler Pipelined
    PrimExpr PrimFunc ProducerLoad Ptr Ramp Range Reduce Ref Select Serial SharedBuffer Shuffle SimdVF SimdVFFrame
    SimtVF SimtVFFrame SizeVar Stage StridedTensor StringImm Sub TVMBackendAllocWorkspace TVMBackendFreeWorkspace Task
    Tensor Then Unroll Var Vector VectorFrame Vectorized WSID WSInstr WSOpRef WSPipeline WSRole WSSchedule WSScope
    WSSync WSSyncKind While abs abs2 access_ptr acos acosh activemask add2 address_of align_up all_of all_sync
    alloc_barrier alloc_buffer alloc_fragment alloc_global alloc_l0a alloc_l0a_sf alloc_l0b alloc_l0b_sf alloc_l0c
    alloc_l1 alloc_local alloc_reducer alloc_shared alloc_ss alloc_var allocate annotate_buffer_addresses
    annotate_buffer_versions annotate_compile_flags annotate_host_mapped_buffers annotate_layout
    annotate_manual_multi_buffer annotate_pass_configs annotate_restrict_buffers annotate_safe_value
    annotate_unlimit_memory annotate_ws_pipeline_depth annotate_ws_schedule annotations any_of any_sync
    anylist_getitem anylist_resetitem anylist_setitem_call_cpacked anylist_setitem_call_packed arg
    ascend_cross_core_set_flag ascend_cross_core_wait_flag ascend_get_buf ascend_nd2nz_post_copy ascend_pipe_barrier
    ascend_rls_buf ascend_set_copy_pad_value ascend_set_flag ascend_sync_inter_arrive ascend_sync_inter_wait
    ascend_threadfence ascend_wait_flag asin asinh assume assume_conflict assume_no_conflict async_copy atan atan2
    atanh atomic_add atomic_load atomic_max atomic_min atomic_or atomic_store attr axis ballot ballot_sync bfloat16
    bind bitwise_and bitwise_not bitwise_or bitwise_xor block_name_suffix_context bool boolean break_loop broadcast
    buffer buffer_decl buffer_store buffer_var c2d_im2col call_cpacked call_cpacked_lowered call_extern call_intrin
    call_kernel call_llvm_intrin call_llvm_pure_intrin call_packed call_packed_lowered call_pure_extern cast cdiv ceil
    ceildiv clamp clear clz comm_reducer const continue_loop copy copy_op copysign cos cosh create_barriers cummax
    cumsum decl_buffer device_assert dma double dp4a dtype dual_copy dynamic empty end_profile_intrinsic env_thread
    erf evaluate exp exp10 exp2 extract_lane fabs fill finalize_reducer float float16 float32 float4_e2m1_unpacked
    float4_e2m1fn float64 float6_e2m3fn float6_e3m2fn float8_e3m4 float8_e4m3 float8_e4m3b11fnuz float8_e4m3fn
    float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu floor floordiv floormod fma2 fmod frame func_attr
    func_name func_ret gemm gemm_blockscaled gemm_op gemm_sp get_active_lane_mask get_block_binding get_block_bindings
    get_block_extent get_block_extents get_cluster_dims get_cluster_extent get_cluster_extents get_cluster_id
    get_cluster_ids get_cluster_size get_let_value get_thread_binding get_thread_bindings get_thread_extent
    get_thread_extents get_tvm_dtype grid half handle handle_add_byte_offset has_let_value hypot if_then_else
    ignore_loop_partition im2col import_source index_map index_to_coordinates infinity init inline int int16 int32
    int4 int64 int8 is_f8f6f4_family is_float4 is_float4_e2m1_unpacked is_float4_e2m1fn isfinite isinf isnan isnullptr
    iter_var kernel launch_thread ldexp let likely llvm_lookup_intrinsic_id log log10 log1p log2 long lookup_param
    loop loop_break macro make_tensor make_tensor_from_addr match_buffer math max max2 max_value meta_class meta_var
    min min2 min_value mode mul2 nearbyint nextafter parallel popcount pow prim_func print ptr ptx_arrive_barrier
    ptx_arrive_barrier_expect_tx ptx_commit_group ptx_cp_async ptx_cp_async_barrier ptx_init_barrier_thread_count
    ptx_wait_group q_multiply_shift q_multiply_shift_per_axis ramp random reads reduce reduce_absmax reduce_abssum
    reduce_bitand reduce_bitor reduce_bitxor reduce_max reduce_min reduce_op reduce_sum reducer_init reducer_update
    reinterpret reshape ret rng_init rng_rand rng_rand_float round rsqrt sblock sblock_alloc_buffer sblock_attr
    schedule_hint serial set_atomic set_atomic_none set_hf32_mode set_mmad_direction shfl_down shfl_sync shfl_up
    shfl_xor shift_left shift_right short sigmoid simd sin sinh sqrt start_profile_intrinsic sub2 symbolic sync
    sync_grid sync_threads sync_warp syncthreads_and syncthreads_count syncthreads_or tan tanh target tfloat32
    thread_binding thread_return tile_schedule transpose trunc truncdiv truncmod tvm_access_ptr tvm_bmma_sync
    tvm_call_cpacked tvm_call_cpacked_lowered tvm_call_packed tvm_call_packed_lowered tvm_fill_fragment
    tvm_load_matrix_sync tvm_mma_sync tvm_stack_alloca tvm_stack_make_array tvm_stack_make_shape tvm_storage_sync
    tvm_store_matrix_sync tvm_struct_get tvm_struct_set tvm_thread_allreduce tvm_thread_invariant tvm_throw_last_error
    tvm_tuple tvm_warp_activemask tvm_warp_shuffle tvm_warp_shuffle_down tvm_warp_shuffle_up type_annotation uint
    uint16 uint32 uint64 uint8 undef unroll use_swizzle validate_gemm_ab_dtypes var vectorcombine vectorhigh
    vectorized vectorlow view vmi void vscale warp_reduce_bitand warp_reduce_bitor warp_reduce_max warp_reduce_min
    warp_reduce_sum where writes ws_op
    simd.pair_get vmi.alloc_local vmi.alloc_var vmi.mask vmi.pair_get vmi.vreg
    """.split()  # noqa: SIM905
)

RENAMED = {
    "alloc_ub": "alloc_shared",
    **{f"alloc_{memory.upper()}": f"alloc_{memory}" for memory in ("l1", "l0a", "l0b", "l0c")},
    "annotate_address": "annotate_buffer_addresses",
    "tile.fill": "fill",
    "tile.clear": "clear",
    "range": "serial",
}

ADVICE = {
    "tile": "Compute in a `T.Parallel` loop inside `T.SimtVF`, or with `T.simd.*` inside `T.SimdVF`.",
    "Scope": "Use `T.Cube()` or `T.Vector()`, or leave the cores to the scheduler.",
    **dict.fromkeys(("gemm_v0", "mma"), "Use `T.gemm`, with `clear_accum` for `init`."),
    **dict.fromkeys(("set_flag", "wait_flag"), 'Use `T.ascend_set_flag("MTE2_V", id)` and its wait, or no flags.'),
    **dict.fromkeys(("set_cross_flag", "wait_cross_flag"), "Use `T.ascend_cross_core_set_flag` and its wait."),
    **dict.fromkeys(("barrier_all", "pipe_barrier"), 'Use `T.ascend_pipe_barrier("PIPE_ALL")`, or no barrier.'),
    "sync_all": "Use `T.ascend_sync_inter_arrive` and `T.ascend_sync_inter_wait`.",
    **dict.fromkeys(("printf", "dump_tensor"), "Use `T.print`."),
}
