import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dgproofs.learners import ball, box, simplex
from dgproofs.learners.covariance import Covariance
from dgproofs.learners.metric_projection import project_in_metric
from dgproofs.learners.projection import project_euclidean, project_weighted

LOWER = np.array([-1, 0, 0.5, -2, 0, 0])
DOMAINS = [ball(6, 0.8, LOWER), box(LOWER, LOWER + np.array([2, 1, 0, 1, 0.1, 3])), simplex(6)]


@pytest.mark.parametrize("domain", DOMAINS, ids=lambda domain: domain.name)
@pytest.mark.parametrize("form", ["euclidean", "diagonal", "dense", "factored"])
@given(seed=st.integers(0, 10**6))
def test_projection_satisfies_variational_inequality(domain, form, seed):
    rng = np.random.default_rng(seed)
    v = domain.centre + rng.normal(size=6) * 10 ** rng.uniform(-1, 1)
    eigenvalues = np.ones(6) if form == "euclidean" else 10 ** rng.uniform(-4, 0, 6)
    basis = np.linalg.qr(rng.normal(size=(6, 6)))[0] if form in ("dense", "factored") else np.eye(6)
    covariance, w = basis * eigenvalues @ basis.T, v.copy()
    if form == "euclidean":
        project_euclidean(domain.region, w)
    elif form == "diagonal":
        project_weighted(domain.region, w, eigenvalues)
    else:
        factored = Covariance(np.sqrt(1 - eigenvalues)[:, None] * basis.T, 1.0)
        project_in_metric(domain.region, w, Covariance(covariance, 0.0) if form == "dense" else factored, v, 0 * v)
    gradient = np.linalg.solve(covariance, w - v)
    assert domain.contains(w)
    assert gradient @ (w - domain.minimize_linear(gradient)) <= 1e-7 * np.linalg.norm(gradient) + 1e-10
