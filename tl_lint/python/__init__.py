"""A bounded partial evaluator for Python. It never imports or executes the checked code."""
