"""The members of `PassConfigKey` that the fork lacks and a 950 kernel may set. Source: `transform/pass_config.py`."""

from tl_lint.targets.pass_configs import AUTO_SCHEDULE

UNGUARDED_ACCESS = "tl.disable_safe_memory_legalize"
_NAMED_ALIKE = """enable_fast_math disable_buffer_init_check disable_data_race_check disable_prelower_semantic_check
    disable_warp_specialized disable_tma_lower disable_wgmma disable_shared_memory_reuse disable_loop_unswitching
    disable_thread_storage_sync disable_out_of_bound_warning device_compile_flags emit_line_directives force_let_inline
    config_index_bitwidth enable_aggressive_shared_memory_merge reducer_force_baseline layout_cost_model enable_dump_ir
    enable_lower_ldgstg enable_lower_ldgstg_predicated ptxas_register_usage_level storage_rewrite_detect_inplace"""
KEYS = {
    "TL_ENABLE_AUTO_SCHEDULE": AUTO_SCHEDULE,
    "TL_DISABLE_SAFE_MEMORY_ACCESS": UNGUARDED_ACCESS,
    **{f"TL_{name.upper()}": f"tl.{name}" for name in _NAMED_ALIKE.split()},
}
