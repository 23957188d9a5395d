"""Many small Gaussian posteriors. A LAPACK call for each would cost more than its arithmetic."""

import numpy as np

from rankknn_lite._kernels.runtime import vector_kernel


@vector_kernel
def posteriors(precisions: np.ndarray, evidence: np.ndarray, prior: np.ndarray) -> tuple:
    """Return the means and second moments for the precisions ``precisions[i] + diag(prior)``.

    `evidence` is precision times mean. Symmetric matrices come and go as their upper triangles.
    """
    count, size = evidence.shape
    means, moments = np.zeros(evidence.shape), np.empty(precisions.shape)
    matrix, pivot_row = np.empty((size, size)), np.empty(size)
    for i in range(count):
        cell = 0
        for a in range(size):
            for b in range(a, size):
                matrix[a, b] = matrix[b, a] = precisions[i, cell]
                cell += 1
            matrix[a, a] += prior[a]
        for pivot in range(size):  # Gauss-Jordan inversion, in place
            scale = 1 / matrix[pivot, pivot]
            matrix[pivot, pivot] = 1
            for b in range(size):
                pivot_row[b] = matrix[pivot, b] * scale
            for a in range(size):
                factor, matrix[a, pivot] = matrix[a, pivot], 0
                for b in range(size):
                    matrix[a, b] -= factor * pivot_row[b]
            for b in range(size):
                matrix[pivot, b] = pivot_row[b]
        for a in range(size):
            for b in range(size):
                means[i, a] += matrix[a, b] * evidence[i, b]
        cell = 0
        for a in range(size):
            for b in range(a, size):
                moments[i, cell] = matrix[a, b] + means[i, a] * means[i, b]
                cell += 1
    return means, moments
