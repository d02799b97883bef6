"""Mainline's `PassConfigKey`. Source: `tilelang/transform/pass_config.py`."""

from tl_lint.targets.pass_configs import AUTO_SCHEDULE

UNGUARDED_ACCESS = "tl.disable_safe_memory_legalize"
_NAMED_ALIKE = """ast_print_enable config_index_bitwidth cpu_parallel cpu_parallel_min_trip cuda_compiler
    debug_merge_shared_memory_allocations device_compile_flags disable_buffer_init_check disable_data_race_check
    disable_loop_unswitching disable_out_of_bound_warning disable_prelower_semantic_check disable_shared_memory_reuse
    disable_shuffle_elect disable_thread_storage_sync disable_tma_lower disable_vectorize_256 disable_warp_specialized
    disable_wgmma emit_line_directives enable_aggressive_shared_memory_merge enable_async_copy
    enable_auto_warp_specialization enable_dump_ir enable_fast_math enable_fp32x2_reduction enable_lower_ldgstg
    enable_lower_ldgstg_predicated enable_reducer_plan_verbose enable_vectorize_planner_verbose force_let_inline
    if_stmt_binding_inline_replayable_binds layout_cost_model layout_visualization_enable layout_visualization_formats
    loop_unswitching_allow_non_trivial_else pass_profile pass_profile_threshold_ms ptxas_register_usage_level
    reducer_force_baseline storage_rewrite_detect_inplace"""
KEYS = {
    "TL_ENABLE_AUTO_SCHEDULE": AUTO_SCHEDULE,
    "TL_DISABLE_SAFE_MEMORY_ACCESS": UNGUARDED_ACCESS,
    "TL_DUMP_IR_DIR": "tl.dump_ir_path",
    **{f"TL_{name.upper()}": f"tl.{name}" for name in _NAMED_ALIKE.split()},
}
