"""What a launch costs. Python kernels and generated C++ are both reduced to a `Workload`, and judged alike."""
