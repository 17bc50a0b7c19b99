"""Keeps linear algebra on one thread in our own processes."""

import os


def limit_blas_threads() -> None:
    """Call before numpy loads. The matrices are small: more threads only spin and wait."""
    for name in ('OPENBLAS_NUM_THREADS', 'OMP_NUM_THREADS', 'MKL_NUM_THREADS'):
        os.environ.setdefault(name, '1')
