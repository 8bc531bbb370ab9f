"""Reference implementations of the update rules in NumPy, for tests and benchmarks.

Each is a generator that yields its iterate and is sent the gradient. The domain is the ball of the given radius.
"""

import math

import numpy as np
from scipy.optimize import brentq


def project_onto_ball(v, radius, metric=None):
    if np.linalg.norm(v) <= radius:
        return v
    a, basis = np.linalg.eigh(np.eye(len(v)) if metric is None else metric)
    c = basis.T @ v
    k = brentq(lambda k: np.linalg.norm(a * c / (a + k)) - radius * (1 - 1e-14), 0, 1e30, xtol=1e-300, maxiter=500)
    return basis @ (a * c / (a + k))


def iterate_ogd(d, radius, step):
    w, squares = np.zeros(d), []
    while True:
        g = yield w
        squares.append(g @ g)
        w = project_onto_ball(w - step(len(squares), squares) * g, radius)


def iterate_adagrad(d, radius, sigma):
    w, squares = np.zeros(d), np.zeros(d)
    while True:
        g = yield w
        squares += g * g
        w = project_onto_ball(w - sigma * g / np.sqrt(squares), radius, np.diag(np.sqrt(squares)))


def iterate_ons(d, radius, beta):
    w, metric = np.zeros(d), np.eye(d) / (2 * beta * radius) ** 2
    while True:
        g = yield w
        metric += np.outer(g, g)
        w = project_onto_ball(w - np.linalg.solve(metric, g) / beta, radius, metric)


def iterate_optimistic_ftrl(d, radius, nu):
    hint, total = np.zeros(d), np.zeros(d)
    while True:
        eta = (2 * radius) ** 2 / nu
        g = yield project_onto_ball(-eta * (hint + total) / 2, radius)
        nu, hint, total = nu + eta * (g - hint) @ (g - hint), g, total + g


def iterate_maler(d, radius, gradient_bound, horizon):
    k, diameter = math.ceil(math.log2(horizon) / 2), 2 * radius
    rates = [2.0**-i / (5 * diameter * gradient_bound) for i in range(k + 1)]
    priors = [(1 + 1 / (k + 1)) / (3 * (i + 1) * (i + 2)) for i in range(k + 1)]
    eta = np.array([1 / (2 * gradient_bound * diameter * math.sqrt(horizon)), *rates, *rates])
    p = np.array([1 / 3, *priors, *priors])
    experts = [iterate_ogd(d, radius, lambda t, _: diameter / (gradient_bound * math.sqrt(t)))]
    experts += [iterate_ons(d, radius, 25 / 56) for _ in rates]
    experts += [
        iterate_ogd(d, radius, lambda t, _, e=e: 1 / (2 * e * e * gradient_bound * gradient_bound * t)) for e in rates
    ]
    points = np.array([next(expert) for expert in experts])
    while True:
        w = p * eta @ points / (p @ eta)
        g = yield w
        for i, (expert, e, v) in enumerate(zip(experts, eta, points.copy(), strict=True)):
            r = e * g @ (v - w)
            if i == 0:
                penalty, surrogate_gradient = (e * gradient_bound * diameter) ** 2, g
            elif i <= k + 1:
                penalty, surrogate_gradient = r * r, (1 + 2 * r) * e * g
            else:
                penalty, surrogate_gradient = (
                    (e * gradient_bound) ** 2 * (v - w) @ (v - w),
                    e * g + 2 * (e * gradient_bound) ** 2 * (v - w),
                )
            p[i] *= math.exp(-r - penalty)
            points[i] = expert.send(surrogate_gradient)
        p /= p.sum()


def predict_metagrad_on_slab(features, derivative, limit, sigma):
    """Return MetaGrad Full's predictions. derivative(t, z) is that of round t's loss at the prediction z."""
    d, experts, predictions = features.shape[1], {}, []
    max_range = range_sum = ratio_sum = reference = 0.0
    for t, x in enumerate(features):
        active = (
            range(math.ceil(math.log2(2 * max_range)), math.ceil(math.log2(2 * (range_sum + max_range))))
            if max_range
            else ()
        )
        experts = {k: experts.get(k) or [1.0, np.zeros(d), sigma**2 * np.eye(d)] for k in active}
        w, total_weight = np.zeros(d), 0.0
        for k, (p, v, covariance) in experts.items():
            if abs(z := v @ x) > limit:
                direction = covariance @ x
                v -= math.copysign(abs(z) - limit, z) / (x @ direction) * direction
            w += p * 2.0**-k * v
            total_weight += p * 2.0**-k
        w /= total_weight or 1.0
        predictions.append(z := w @ x)
        g, b = (h := derivative(t, z)) * x, abs(h) * (limit + abs(z))
        if (new_range := max(max_range, b)) == 0:
            continue
        previous_weight_sum = sum(expert[0] for expert in experts.values())
        for k, expert in experts.items():
            eta, (_, v, covariance) = 2.0**-k, expert
            r = eta * (g @ (v - w))
            expert[0] *= math.exp(-r * max_range / new_range - (r * max_range / new_range) ** 2)
            q = covariance @ g
            damping = 1 / (1 + 2 * eta * eta * (g @ q))
            covariance -= np.outer(2 * eta * eta * damping * q, q)
            v -= (1 + 2 * r) * eta * damping * q
        weight_sum = sum(expert[0] for expert in experts.values())
        range_sum, max_range, ratio_sum = range_sum + min(b, max_range), new_range, ratio_sum + b / new_range
        reset = max_range > reference * ratio_sum
        reference = max_range if reset else reference
        for expert in experts.values():
            expert[0] = 1.0 if reset else expert[0] * previous_weight_sum / weight_sum
    return np.array(predictions)
