"""Stores models and classic trees, and checks all that it reads back."""
