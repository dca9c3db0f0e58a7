"""A job's pages and records in other people's formats. Each writer returns how many it wrote."""
