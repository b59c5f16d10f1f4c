"""Judges a fitted tree on rows that it may not have seen."""
