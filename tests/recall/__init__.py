"""The mutation benchmark: how many slips that give wrong numbers does `check` report? See docs/evidence.md."""
