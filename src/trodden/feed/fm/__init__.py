"""Factorization machines (Rendle, ICDM 2010): kernels, solvers and estimators."""
