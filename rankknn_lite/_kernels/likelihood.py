"""The latent model's negative log-likelihood and its gradient, linear in the observations."""

import math

import numpy as np

from rankknn_lite._kernels.runtime import kernel, unsigned, vector_kernel

SMOOTHING = 0.01  # distances are sqrt(‖x - y‖² + SMOOTHING), which has a gradient at zero
_PARTNERS = 24


@kernel
def _plackett_luce(utility: np.ndarray, gradient: np.ndarray) -> float:
    """Return the loss of a strict order, best first, beyond that of a random one.

    Each item in turn is chosen from those that remain, so two running sums give the gradient.
    """
    top = utility.max()
    loss, remaining, product = -math.lgamma(len(utility) + 1), 0.0, 1.0
    for k in range(len(utility) - 1, -1, -1):
        weight = np.exp(max(utility[k] - top, -300.0))
        remaining += weight
        utility[k], gradient[k] = weight, 1 / remaining
        product *= remaining / weight
        if product > 1e100:  # one logarithm serves many factors
            loss, product = loss + np.log(product), 1.0
    exposure = 0.0
    for k in range(len(utility)):
        exposure += gradient[k]
        gradient[k] = utility[k] * exposure - 1
    return loss + np.log(product)


@vector_kernel
def _pairwise(utility: np.ndarray, levels: np.ndarray, gradient: np.ndarray) -> float:
    """Return the logistic loss on untied pairs, weighted to about one pair per item.

    The items come shuffled. Seated in a ring, each meets the next `_PARTNERS`: all pairs of a short
    ranking, and a balanced sample of a long one.
    """
    c = len(utility)
    steps = min(c // 2, _PARTNERS)
    ring = np.zeros((5, c + steps))
    weight, level, product, won, lost = ring[0], ring[1], ring[2], ring[3], ring[4]
    top = utility.max()
    for k in range(c):
        weight[k], level[k], product[k] = np.exp(max(utility[k] - top, -25.0)), levels[k], 1.0
    for k in range(steps):
        weight[c + k], level[c + k] = weight[k], level[k]
    for step in range(1, steps + 1):
        # With an even count, the last step would meet every pair twice.
        for k in range(unsigned(c // 2 if 2 * step == c else c)):
            other = k + unsigned(step)
            chance = weight[k] / (weight[k] + weight[other])
            better, worse = level[k] < level[other], level[k] > level[other]
            error = (better | worse) * (chance - better)
            product[k] *= 1 - abs(error)
            won[k] += error
            lost[other] += error
    scale = 2 / min(c - 1, 2 * _PARTNERS)
    loss = 0.0
    for k in range(c):
        loss -= np.log(product[k])
        gradient[k] = scale * (won[k] - lost[k] - (lost[c + k] if k < steps else 0.0))
    return scale * loss


@vector_kernel
def loss_and_gradient(
    indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, strict: np.ndarray,
    agents: np.ndarray, items: np.ndarray, agent_gradient: np.ndarray, item_gradient: np.ndarray,
) -> float:  # fmt: skip
    """Return some agents' loss, and add to both gradients. An item's last value is its bias."""
    d = agents.shape[1]
    work = np.empty((3, np.diff(indptr).max()))
    utility, distance, gradient = work[0], work[1], work[2]
    loss = 0.0
    for i in range(len(agents)):
        first, c = indptr[i], indptr[i + 1] - indptr[i]
        if c < 2:
            continue
        for k in range(c):
            j = unsigned(indices[first + k])
            squared = SMOOTHING
            for axis in range(d):
                squared += (agents[i, axis] - items[j, axis]) ** 2
            distance[k] = np.sqrt(squared)
            utility[k] = items[j, d] - distance[k]
        if strict[i]:
            loss += _plackett_luce(utility[:c], gradient[:c])
        else:
            loss += _pairwise(utility[:c], levels[first : first + c], gradient[:c])
        for k in range(c):
            j = unsigned(indices[first + k])
            item_gradient[j, d] += gradient[k]
            pull = gradient[k] / distance[k]
            for axis in range(d):
                move = pull * (agents[i, axis] - items[j, axis])
                agent_gradient[i, axis] -= move
                item_gradient[j, axis] += move
    return loss


@kernel
def log_likelihoods(indptr: np.ndarray, indices: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Return the Plackett-Luce log-likelihood of each strict order under each column of θ."""
    result = np.zeros((len(indptr) - 1, theta.shape[1]))
    for i in range(len(result)):
        remaining, product = np.zeros(theta.shape[1]), np.ones(theta.shape[1])
        for entry in range(indptr[i + 1] - 1, indptr[i] - 1, -1):
            weights = theta[indices[entry]]
            for g in range(len(weights)):
                remaining[g] += weights[g]
                product[g] *= weights[g] / remaining[g]
            if (entry - indptr[i]) % 8 == 0:
                result[i] += np.log(product)
                product[:] = 1
    return result
