"""The model of a kernel: what the DSL's parser would build for one set of arguments."""
