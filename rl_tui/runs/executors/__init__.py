"""Where tasks run: local processes, Dask workers and SLURM jobs."""
