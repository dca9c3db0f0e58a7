"""The audit of a site: what is wrong with it, worst first, from its job alone."""
