"""The tree as Python source that needs only the standard library."""
