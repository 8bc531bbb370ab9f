"""Look up the learners of `play` by name. Importing this module loads no numerical library, as `--help` reads it."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

from dgproofs.kernel.errors import BadInput
from dgproofs.learners.names import LEARNER_OPTIONS

if TYPE_CHECKING:
    from dgproofs.games.protocol import LearnerFactory

FULL_INFORMATION_LEARNER_NAMES = ("ftl", "ftpl", "group-dro", "minimax")
GRADIENT_LEARNER_NAMES = tuple(LEARNER_OPTIONS)
LEARNER_NAMES = FULL_INFORMATION_LEARNER_NAMES + GRADIENT_LEARNER_NAMES


def get_learner_factory(name: str) -> "LearnerFactory":
    """Return the factory of the learner `name`."""
    if name in FULL_INFORMATION_LEARNER_NAMES:
        from dgproofs.games.learners.full_information import LEARNER_FACTORIES

        return LEARNER_FACTORIES[name]
    if name in GRADIENT_LEARNER_NAMES:
        from dgproofs.games.learners.adapter import build_tuned_learner

        return partial(build_tuned_learner, name)
    raise BadInput(f"there is no learner {name!r:.40}; choose from {', '.join(LEARNER_NAMES)}, or give module:Name")


def is_gradient_learner(value: object) -> bool:
    """Return whether `value` is a learner object of `dgproofs.learners`, without importing that package."""
    module = sys.modules.get("dgproofs.learners.learner")
    return module is not None and isinstance(value, module.Learner)


def replace_bundled_class(learner: Any) -> Any:
    """Return the name of `learner` if it is a class of `dgproofs.learners`, and otherwise `learner`."""
    is_bundled = isinstance(learner, type) and learner.__module__.startswith("dgproofs.learners.")
    return getattr(learner, "name", learner) if is_bundled else learner
