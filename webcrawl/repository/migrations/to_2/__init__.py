"""The migration from format 1 to format 2.

Format 2 stores no triggers, keeps the crawl's state apart from that of its hosts, and gives tables
and keys the names that the code uses.
"""
