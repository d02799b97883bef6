"""Simulator scripts, and how a generated file relates to its source."""
