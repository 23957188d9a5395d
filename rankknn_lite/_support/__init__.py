"""Plumbing that every part may use: checks, blocks, progress, threads, writing and intervals."""
