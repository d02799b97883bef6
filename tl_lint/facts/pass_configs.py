"""The Ascend pass-config keys. Source: `tilelang/transform/pass_config.py`."""

AUTO_SYNC = "tl.ascend_auto_sync"
MEMORY_PLANNING = "tl.ascend_memory_planning"
AUTO_CV_COMBINE = "tl.ascend_auto_cv_combine"
AUTO_CV_SYNC = "tl.ascend_auto_cross_core_sync"

# Members of `tilelang.PassConfigKey`, and the strings that they stand for.
KEYS = {
    "TL_ASCEND_AUTO_SYNC": AUTO_SYNC,
    "TL_ASCEND_MEMORY_PLANNING": MEMORY_PLANNING,
    "TL_ASCEND_AUTO_CV_COMBINE": AUTO_CV_COMBINE,
    "TL_ASCEND_AUTO_CV_SYNC": AUTO_CV_SYNC,
    # Revisions after 0.1.4
    "TL_ASCEND_AUTO_SYNC_VS": "tl.ascend_auto_sync_vs",
    "TL_ASCEND_TAIL_MASK": "tl.ascend_tail_mask",
    "TL_ASCEND_PTO_USE_PIPE_IN_CV_COPY": "tl.ascend_pto_use_pipe_in_cv_copy",
}
