"""PyTorch as the evaluator sees it."""
