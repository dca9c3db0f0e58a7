"""Shared storage: a folder or a bucket to which workers publish their pages in pieces."""
