"""Analyses of a kernel model, each written once and shared by rules. Ask through `kernel.analysis(f)`."""
