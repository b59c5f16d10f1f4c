"""The textbook algorithms in plain Python: the oracle for the kernels, and their fallback.

Each learner is written out whole: of its options it reads only the estimator's parameters. It uses
lists, dicts and `math`, and shares no counting or scoring code with the kernels.
"""
