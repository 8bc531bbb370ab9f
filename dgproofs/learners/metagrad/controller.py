"""Maintain MetaGrad's active learning rates and their weights, and compute its regret bound.

Experts are indexed in order of creation, with decreasing η. Those from `start` to `stop` are active, and expert e
uses slot e % SLOT_COUNT. At most ⌈log₂ T⌉ are active at once, so the slots suffice for 2³² rounds.
"""

import math
from typing import Any

import numpy as np

from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.vector_ops import Records

SLOT_COUNT = 32
CITATION = "van Erven, Koolen, van der Hoeven 2021"
_MIN_RANGE = 1e-300  # 1/(2B) must be finite

_CONTROLLER_DTYPE = np.dtype(
    [
        ("start", np.int64),
        ("stop", np.int64),
        ("closed", np.int64),  # whether η = 1/(2(S + B)) is active
        ("next_eta", np.float64),
        ("range", np.float64),  # B, the largest b so far
        ("range_sum", np.float64),  # S = Σ min(b, B)
        ("ratio_sum", np.float64),  # Q = Σ b/B
        ("reference", np.float64),  # B at the last reset of the weights
        ("eta", np.float64, SLOT_COUNT),
        ("weight", np.float64, SLOT_COUNT),
        ("excess", np.float64, SLOT_COUNT),  # g·(v − w) of this round
    ]
)


def create_controllers(size: int, closed_interval: bool) -> Records:
    controllers = np.zeros(size, _CONTROLLER_DTYPE)
    controllers["closed"] = closed_interval
    controllers["next_eta"] = math.inf
    return controllers


@register_compiled_function
def update_active_experts(controller: Any) -> int:
    """Activate exactly the η = 2^i in (1/(2(S + B)), 1/(2B)]. Return the index of the first new expert."""
    first_new_expert: int = controller["stop"]
    if controller["range"] == 0:
        return first_new_expert
    max_eta, min_eta = 0.5 / controller["range"], 0.5 / (controller["range_sum"] + controller["range"])
    while controller["start"] < controller["stop"] and controller["eta"][controller["start"] % SLOT_COUNT] > max_eta:
        controller["start"] += 1
    if controller["next_eta"] > max_eta:
        controller["next_eta"] = math.ldexp(0.5, math.frexp(max_eta)[1])
    while controller["stop"] - controller["start"] < SLOT_COUNT and (
        controller["next_eta"] > min_eta or (controller["closed"] and controller["next_eta"] == min_eta)
    ):
        controller["eta"][controller["stop"] % SLOT_COUNT] = controller["next_eta"]
        controller["weight"][controller["stop"] % SLOT_COUNT] = 1.0
        controller["stop"] += 1
        controller["next_eta"] /= 2
    return first_new_expert


@register_compiled_function
def update_weights(controller: Any, b: float) -> None:
    """Update the weights by the clipped surrogate losses. `b` bounds |g·(v − w)| over the domain."""
    previous_range, current_range = controller["range"], max(controller["range"], b)
    if current_range < _MIN_RANGE or b == 0:
        return
    previous_weight_sum, weight_sum = 0.0, 0.0
    for e in range(controller["start"], controller["stop"]):
        slot = e % SLOT_COUNT
        clipped = (controller["eta"][slot] * previous_range) * (controller["excess"][slot] / current_range)
        previous_weight_sum += controller["weight"][slot]
        controller["weight"][slot] *= math.exp(-clipped - clipped * clipped)
        weight_sum += controller["weight"][slot]
    controller["range_sum"] += min(b, previous_range)
    controller["range"] = current_range
    controller["ratio_sum"] += b / current_range
    should_reset = current_range > controller["reference"] * controller["ratio_sum"]
    if should_reset:
        controller["reference"] = current_range
    for e in range(controller["start"], controller["stop"]):
        controller["weight"][e % SLOT_COUNT] = (
            1.0 if should_reset else controller["weight"][e % SLOT_COUNT] * (previous_weight_sum / weight_sum)
        )


def compute_regret_bound(rounds: int, b: Any, prior: Any, variance: Any, log_determinant: Any) -> Any:
    """Return 2.5√(VK) + 5BK + 2B, elementwise, with K = prior + log_determinant + the overhead of learning η.

    `prior` is |u − centre|²/(2σ²), and `log_determinant` is the term that corresponds to `variance`.
    """
    k = prior + log_determinant + 2 * math.log(max(1, math.ceil(2 * math.log2(rounds)))) + 0.5
    return 2.5 * np.sqrt(variance * k) + 5 * b * k + 2 * b


def compute_log_determinant_bound(rank: int, sigma: float, squared_gradient_sum: Any, b: Any) -> Any:
    """Return rank·log(1 + σ²Σ|g|²/(2B²·rank)); or 0 if B = 0, since every iterate was then optimal."""
    return rank * np.log1p((sigma * np.sqrt(squared_gradient_sum) / np.where(b > 0, b, np.inf)) ** 2 / (2 * rank))
