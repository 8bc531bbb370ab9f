"""Model finding: the search for counterexamples, and for examples of a claim's assumptions."""

from dgproofs.search.models.hint_diagnostics import diagnose_hint
from dgproofs.search.models.progress import SearchProgress
from dgproofs.search.models.scheduler import find_witness

__all__ = ["SearchProgress", "diagnose_hint", "find_witness"]
