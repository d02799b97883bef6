"""The Ascend pass-config keys. Source: `tilelang/transform/pass_config.py`."""

AUTO_SYNC = "tl.ascend_auto_sync"
MEMORY_PLANNING = "tl.ascend_memory_planning"
AUTO_CV_COMBINE = "tl.ascend_auto_cv_combine"
AUTO_CV_SYNC = "tl.ascend_auto_cross_core_sync"
AUTO_SYNC_VS = "tl.ascend_auto_sync_vs"
AUTO_SCHEDULE = "tl.enable_auto_schedule"  # of the 950 dialect, where it is on by default

# Members of `tilelang.PassConfigKey`, and the strings that they stand for.
KEYS = {
    "TL_ASCEND_AUTO_SYNC": AUTO_SYNC,
    "TL_ASCEND_MEMORY_PLANNING": MEMORY_PLANNING,
    "TL_ASCEND_AUTO_CV_COMBINE": AUTO_CV_COMBINE,
    "TL_ASCEND_AUTO_CV_SYNC": AUTO_CV_SYNC,
    # Revisions after 0.1.4
    "TL_ASCEND_AUTO_SYNC_VS": AUTO_SYNC_VS,
    "TL_ASCEND_TAIL_MASK": "tl.ascend_tail_mask",
    "TL_ASCEND_PTO_USE_PIPE_IN_CV_COPY": "tl.ascend_pto_use_pipe_in_cv_copy",
}

# The other members in 0.1.4, which it shares with GPU TileLang.
OTHER_KEYS = {
    "TL_SIMPLIFY": "tl.Simplify",
    "TL_DYNAMIC_ALIGNMENT": "tl.dynamic_alignment",
    "TL_DISABLE_DYNAMIC_TAIL_SPLIT": "tl.disable_dynamic_tail_split",
    "TL_DISABLE_WARP_SPECIALIZED": "tl.disable_warp_specialized",
    "TL_CONFIG_INDEX_BITWIDTH": "tl.config_index_bitwidth",
    "TL_DISABLE_TMA_LOWER": "tl.disable_tma_lower",
    "TL_DISABLE_SAFE_MEMORY_ACCESS": "tl.disable_safe_memory_legalize",
    "TL_DEBUG_MERGE_SHARED_MEMORY_ALLOCATIONS": "tl.debug_merge_shared_memory_allocations",
    "TIR_ENABLE_EQUIV_TERMS_IN_CSE": "tir.enable_equiv_terms_in_cse_tir",
    "TIR_DISABLE_CSE": "tir.disable_cse_tir",
    "TIR_SIMPLIFY": "tir.Simplify",
    "TIR_DISABLE_STORAGE_REWRITE": "tir.disable_storage_rewrite",
    "TIR_DISABLE_VECTORIZE": "tir.disable_vectorize",
    "TIR_USE_ASYNC_COPY": "tir.use_async_copy",
    "TIR_ENABLE_DEBUG": "tir.enable_debug",
    "TIR_MERGE_STATIC_SMEM": "tir.merge_static_smem",
    "TIR_ADD_LOWER_PASS": "tir.add_lower_pass",
    "TIR_NOALIAS": "tir.noalias",
    "CUDA_KERNELS_OUTPUT_DIR": "cuda.kernels_output_dir",
}
