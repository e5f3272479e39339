import math

import numpy as np
import pytest
from scipy import integrate, optimize, special

from rl_tui.engine.theory.flat_minima.any_loss import minimiser_of
from rl_tui.engine.theory.flat_minima.fixed_norm import Clouds, minimiser_at_lam
from rl_tui.engine.theory.flat_minima.local_entropy import TOLERANCE, Shell, local_entropy

BALANCED = Clouds(0.7, 1, 0.5)


def entropy(clouds, lam, distance, cutoff=None, bias=None):
    reference = minimiser_at_lam(clouds, lam, bias)
    cutoff = reference.train_error if cutoff is None else cutoff
    return local_entropy(clouds, reference, [distance], cutoff)[0]


def test_it_matches_the_reference_values(reference):
    for row in reference("local-entropy"):
        at = {name: float(text) for name, text in row.items()}
        clouds = Clouds(at["alpha"], at["delta"], at["rho"])
        found = entropy(clouds, at["lam"], at["distance"], bias=at["bias"])
        assert found.value == pytest.approx(at["local_entropy"], abs=1e-8)
        assert found.residual <= TOLERANCE


@pytest.mark.parametrize("beta", [1.5, 25])
def test_the_saddle_is_that_of_the_plain_formula(beta):
    """Ψ(O, k, g) as the manual writes it, with adaptive quadrature, away from Δ = 1 and b = 0."""
    clouds, d = Clouds(1.5, 0.6, 0.3), 0.15
    ref = minimiser_at_lam(clouds, 2, "learned")
    M, Q, b, delta = ref.M, ref.Q, ref.b, clouds.delta
    S = Q * (1 - d)
    R = Q - S**2 / Q

    def psi(point):
        overlap, k, g = point
        C = overlap**2 + 2 * k * (S - M * overlap) - k**2 * (Q - M**2)
        kappa = k * ref.t
        width = math.sqrt(delta * ((S - kappa * Q) ** 2 / Q + R - g))

        def log_z(xi):
            total = 0
            for y, share in ((1, clouds.rho), (-1, 1 - clouds.rho)):
                h = y * b + overlap + kappa * (1 - y * b - M) + xi * width
                P = special.ndtr(h / math.sqrt(delta * g))
                total += share * math.log(P + math.exp(-beta) * (1 - P))
            return total * math.exp(-xi * xi / 2) / math.sqrt(2 * math.pi)

        energetic = integrate.quad(log_z, -10, 10, epsabs=1e-13, epsrel=1e-13, limit=200)[0]
        return (math.log(g / R) + (Q - g - C) / g) / 2 + clouds.alpha * energetic

    saddle = Shell(clouds, ref, d).at_beta(beta)
    (x, y, s), m, r = saddle.point, M / math.sqrt(Q), R / Q
    a = math.sqrt(1 - m * m)
    overlap = M * (1 - d) + math.sqrt(R) * a * x
    point = np.array([overlap, 1 - d + math.sqrt(r) * (y - m * x) / a, R * math.exp(s)])
    assert psi(point) == pytest.approx(saddle.psi, abs=1e-9)
    for step in np.diag(1e-5 * point):
        assert (psi(point + step) - psi(point - step)) / 2e-5 == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("clouds", "lam", "bias"),
    [(BALANCED, 0, None), (BALANCED, 100, None), (Clouds(1.5, 0.6, 0.3), 0.5, "learned")],
)
def test_the_equations_of_any_loss_reduce_to_the_square_ones(clouds, lam, bias):
    closed, general = minimiser_at_lam(clouds, lam, bias), minimiser_of("square", clouds, lam, bias)
    curves = (local_entropy(clouds, x, [1e-4, 0.1, 0.6], x.train_error) for x in (closed, general))
    for one, other in zip(*curves, strict=True):
        assert other.value == pytest.approx(one.value, abs=1e-9)
        assert other.shell_error == pytest.approx(one.shell_error, abs=1e-9)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_the_saddle_of_any_loss_is_that_of_the_plain_formula(loss):
    """Ψ(O, k, g) as the manual writes it, on an even grid in ξ."""
    clouds, d, beta = Clouds(1.5, 0.6, 0.3), 0.15, 2.5
    ref = minimiser_of(loss, clouds, 0.5, "learned")
    M, Q, b, delta = ref.M, ref.Q, ref.b, clouds.delta
    S, R = Q * (1 - d), Q * d * (2 - d)
    xi, y = np.linspace(-8, 8, 4001), np.array([[1], [-1]])
    weights = np.array([[0.3], [0.7]]) * np.exp(-xi * xi / 2) * 0.004 / math.sqrt(2 * math.pi)
    other, its_weights = special.roots_hermitenorm(24)
    omega = y * b + M + math.sqrt(delta * Q) * xi
    pull = ref.loss.prox(omega, ref.V) - omega

    def psi(overlap, k, g):
        C = overlap**2 + 2 * k * (S - M * overlap) - k**2 * (Q - M**2)
        h = y * b + overlap + S * math.sqrt(delta / Q) * xi + k * pull
        P = special.ndtr((h[..., None] + math.sqrt(delta * (R - g)) * other) / math.sqrt(delta * g))
        log_z = np.log(P + math.exp(-beta) * (1 - P)) @ its_weights / its_weights.sum()
        return (math.log(g / R) + (Q - g - C) / g) / 2 + clouds.alpha * np.sum(weights * log_z)

    saddle = Shell(clouds, ref, d).at_beta(beta)
    (x, y_, s), m = saddle.point, M / math.sqrt(Q)
    a = math.sqrt(1 - m * m)
    k = 1 - d + math.sqrt(R / Q) * (y_ - m * x) / a
    point = np.array([M * (1 - d) + math.sqrt(R) * a * x, k, R * math.exp(s)])
    assert psi(*point) == pytest.approx(saddle.psi, abs=1e-6)
    for step in np.diag(1e-5 * point):
        assert (psi(*point + step) - psi(*point - step)) / 2e-5 == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_at_a_large_lam_every_loss_has_the_same_minimiser(loss):
    reference = minimiser_of(loss, BALANCED, 1e7, None)
    [found] = local_entropy(BALANCED, reference, [0.2], reference.train_error)
    assert found.value == pytest.approx(entropy(BALANCED, 1e7, 0.2).value, rel=1e-5)


def test_the_entropy_is_the_legendre_transform_of_psi():
    shell = Shell(BALANCED, minimiser_at_lam(BALANCED, 3, None), 0.3)
    least = optimize.minimize_scalar(lambda b: shell.at_beta(b).psi + 0.7 * b * 0.05, bounds=(0, 9))
    found = entropy(BALANCED, 3, 0.3, cutoff=0.05)
    assert (found.value, found.beta) == pytest.approx((least.fun, least.x), rel=1e-4)


def test_a_cutoff_of_zero_is_the_limit_of_small_ones():
    limit = entropy(BALANCED, 0.1, 0.2, cutoff=0)
    assert limit.beta == math.inf
    gaps = [entropy(BALANCED, 0.1, 0.2, cutoff).value - limit.value for cutoff in (1e-4, 1e-10)]
    assert 1e-4 < gaps[0] < 1e-3 and 0 < gaps[1] < 1e-8


def test_an_interpolator_has_a_curve():
    assert entropy(BALANCED, 0, 0.1).value == pytest.approx(entropy(BALANCED, 1e-8, 0.1).value)


def test_a_shell_within_the_cutoff_has_entropy_zero():
    found = entropy(BALANCED, 1, 0.1, cutoff=0.16)
    assert (found.value, found.beta) == (0, 0) and found.shell_error < 0.16
    assert entropy(BALANCED, 1, 0).value == 0


@pytest.mark.parametrize("distance", [0, 0.01, 0.3])
def test_an_impossible_cutoff_has_no_solution(distance):
    found = entropy(Clouds(8, 1, 0.5), 1, distance, cutoff=0)  # far beyond separability
    assert found.value is None and "no solution" in found.note


def test_it_says_where_replica_symmetry_is_unstable():
    clouds = Clouds(8, 1, 0.5)
    shell = Shell(clouds, minimiser_at_lam(clouds, 1, None), 0.05)
    warm, cold = (entropy(clouds, 1, 0.05, shell.at_beta(beta).error) for beta in (0.5, 20))
    assert not warm.note and "unstable" in cold.note
    assert cold.beta == pytest.approx(20, rel=1e-4)


def test_a_point_does_not_depend_on_the_rest_of_its_curve():
    rng = np.random.default_rng(0)
    for _ in range(15):
        clouds = Clouds(10 ** rng.uniform(-1, 0.5), 10 ** rng.uniform(-1, 1), rng.uniform(0.1, 0.9))
        lam, distances = 10 ** rng.uniform(-2, 4), rng.uniform(0, 0.9, 3) ** 2
        reference = minimiser_at_lam(clouds, lam, None)
        curve = local_entropy(clouds, reference, distances, reference.train_error)
        for distance, found in zip(distances, curve, strict=True):
            assert found.value == pytest.approx(entropy(clouds, lam, distance).value, abs=1e-9)
