"""The tree as one SQL expression: `cases` follows one path, and `blend` shares a row."""
