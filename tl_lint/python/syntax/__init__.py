"""What Python code does with names and statements, as far as that shows without evaluating it."""
