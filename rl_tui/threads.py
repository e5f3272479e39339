"""One BLAS thread a process. Parallelism comes from workers; thread pools would fight them."""

# They take effect only if set before numpy loads.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
