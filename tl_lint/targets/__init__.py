"""What is known about the hardware and its compilers, as data with its sources."""
