"""URLs: resolving, canonical keys, scope and seed lists."""
