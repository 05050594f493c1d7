"""The ordinary Django way to rank a homepage, as the baseline: same server, middleware and templates."""
