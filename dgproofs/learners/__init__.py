"""Online learners for convex losses, compiled with numba, each with its regret bound."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dgproofs.learners.adagrad import AdaGrad
    from dgproofs.learners.domains import Domain, ball, box, simplex, slab
    from dgproofs.learners.errors import BadValue, OutsideAssumptions
    from dgproofs.learners.learner import Bound, Learner
    from dgproofs.learners.losses import Loss
    from dgproofs.learners.maler import Maler
    from dgproofs.learners.metagrad.coordinate import MetaGradCoordinate
    from dgproofs.learners.metagrad.full import MetaGrad
    from dgproofs.learners.metagrad.sketch import MetaGradSketch
    from dgproofs.learners.ogd import OGD, MaxOGD, NormOGD, StronglyConvexOGD
    from dgproofs.learners.ons import ONS
    from dgproofs.learners.optimistic_ftrl import OptimisticFTRL, StronglyConvexOptimisticFTRL
    from dgproofs.learners.tuning import Problem, tuned

__all__ = [
    "OGD",
    "ONS",
    "AdaGrad",
    "BadValue",
    "Bound",
    "Domain",
    "Learner",
    "Loss",
    "Maler",
    "MaxOGD",
    "MetaGrad",
    "MetaGradCoordinate",
    "MetaGradSketch",
    "NormOGD",
    "OptimisticFTRL",
    "OutsideAssumptions",
    "Problem",
    "StronglyConvexOGD",
    "StronglyConvexOptimisticFTRL",
    "ball",
    "box",
    "simplex",
    "slab",
    "tuned",
]


def __getattr__(name: str) -> Any:
    """Import the learners on first use, so that `names` can be read without numba. `tuning` imports them all."""
    if name in __all__:
        for module_name in ("errors", "domains", "learner", "losses", "tuning"):
            if (value := getattr(import_module(f"{__name__}.{module_name}"), name, None)) is not None:
                globals()[name] = value
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
