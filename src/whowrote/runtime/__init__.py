"""What every floor needs to run: compiled kernels, threads, progress and safe writing."""
