"""The tree as an ONNX model: tables, and a loop of standard operators that walks them.

The tree operators of ai.onnx.ml have no test with many branches, and can't share a row.
"""
