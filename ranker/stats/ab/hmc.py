"""Hamiltonian Monte Carlo, with all chains moved at once as the rows of an array."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ranker.stats.types import Floats

# Points by parameters in; each point's log density and its gradient out.
Density = Callable[[Floats], tuple[Floats, Floats]]

CHAINS = 64
MIN_EFFECTIVE = 1_000
MAX_R_HAT = 1.05
_LEAPS = 4
_WARM_UP = (12, 16, 20)
_ROUND = 90
_MAX_ROUNDS = 14


@dataclass(frozen=True)
class Convergence:
    """The worst figures among the quantities that are reported."""

    effective_draws: float
    r_hat: float
    draws: int

    @property
    def ok(self) -> bool:
        return self.effective_draws >= MIN_EFFECTIVE and self.r_hat <= MAX_R_HAT


def sample(
    density: Density, start: Floats, reported: Callable[[Floats], Floats], rng: np.random.Generator
) -> tuple[Floats, Convergence]:
    """Draws of the `reported` quantities. Sampling goes on until they have converged, or a fixed budget is spent."""
    with np.errstate(all="ignore"):  # a leap that overflows is refused like any other bad one
        chains = _Chains(density, *_climb(density, start), rng)
        for length in _WARM_UP:
            chains.fit_shape(chains.run(length, tune=True)[length // 3 :])
        chains.run(8, tune=True)
        rounds = []
        for _ in range(_MAX_ROUNDS):
            rounds.append(reported(chains.run(_ROUND)))
            draws = np.concatenate(rounds)
            convergence = diagnose(draws)
            if convergence.ok:
                break
    return draws.reshape(-1, draws.shape[-1]), convergence


def diagnose(draws: Floats) -> Convergence:
    """Split R-hat and effective sample size (Gelman et al., Bayesian Data Analysis, 11.4 and 11.5).

    `draws` is steps by chains by quantities.
    """
    length = len(draws) // 2
    halves = np.concatenate([draws[:length], draws[length : 2 * length]], axis=1)
    means = halves.mean(axis=0)
    spectrum = np.abs(np.fft.rfft(halves - means, 2 * length, axis=0)) ** 2
    covariance = np.fft.irfft(spectrum.mean(axis=1), axis=0)[:length] / length
    within = covariance[0] * length / (length - 1)
    overall = covariance[0] + means.var(axis=0, ddof=1)
    total = length * halves.shape[1]
    if not (within > 0).all():
        return Convergence(0.0, 99.0, total)  # no chain moved at all
    correlation = 1 - (within - covariance) / overall
    pairs = correlation[0 : length - 1 : 2] + correlation[1:length:2]
    steps_per_draw = 2 * np.minimum.accumulate(np.maximum(pairs, 0)).sum(axis=0) - 1
    return Convergence(float(total / max(steps_per_draw.max(), 1)), float(np.sqrt(overall / within).max()), total)


def _climb(density: Density, point: Floats) -> tuple[Floats, Floats]:
    """Newton's method. Returns the peak and a square root of the covariance that its curvature implies."""
    nudges = 1e-5 * np.vstack([np.zeros(len(point)), np.eye(len(point))])
    lengths = 0.5 ** np.arange(12)[:, None]
    for _ in range(60):
        height, gradient = density(point + nudges)
        curvature = (gradient[0] - gradient[1:]) / 1e-5
        values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
        shape = vectors / np.sqrt(np.maximum(np.abs(values), 0.25))
        tries = point + lengths * (shape @ (gradient[0] @ shape))
        heights = np.nan_to_num(density(tries)[0], nan=-np.inf)
        if heights.max() < height[0] + 0.01:
            break
        point = tries[heights.argmax()]
    return point, shape


class _Chains:
    def __init__(self, density: Density, peak: Floats, shape: Floats, rng: np.random.Generator) -> None:
        self.density, self.shape, self.rng, self.step = density, shape, rng, 0.3
        scattered = peak + rng.standard_normal((CHAINS, len(peak))) @ shape.T
        # Where the peak is no bell, a scattered start can be so far out that its chain would never move.
        plausible = density(scattered)[0] > density(peak[None])[0] - 10 - 2 * len(peak)
        self.points = np.where(plausible[:, None], scattered, peak)
        self.heights, self.gradients = density(self.points)

    def fit_shape(self, draws: Floats) -> None:
        """Move along the directions in which the draws spread, trusting the old shape a little."""
        flat = draws.reshape(-1, draws.shape[-1])
        trust = len(flat) / (len(flat) + 5 * flat.shape[1])
        covariance = trust * np.cov(flat.T) + (1 - trust) * self.shape @ self.shape.T
        self.shape = np.linalg.cholesky(covariance).astype(np.float64)

    def run(self, length: int, tune: bool = False) -> Floats:
        draws = np.empty((length, *self.points.shape))
        for i in range(length):
            accepted = self._move()
            if tune:
                self.step = min(self.step * np.exp(accepted - 0.85), 0.6)
            draws[i] = self.points
        return draws

    def _move(self) -> float:
        # Steps vary by chain, and the short ones get a chain out of a narrow corner.
        step = self.step * self.rng.uniform(0.15, 1.5, (CHAINS, 1))
        momentum = self.rng.standard_normal(self.points.shape)
        before = self.heights - (momentum**2).sum(axis=1) / 2
        points, gradients = self.points, self.gradients
        for leap in range(_LEAPS):
            momentum = momentum + (step if leap else step / 2) * (gradients @ self.shape)
            points = points + step * (momentum @ self.shape.T)
            heights, gradients = self.density(points)
        momentum += step / 2 * (gradients @ self.shape)
        accept = np.log(self.rng.random(CHAINS)) < heights - (momentum**2).sum(axis=1) / 2 - before
        self.points = np.where(accept[:, None], points, self.points)
        self.gradients = np.where(accept[:, None], gradients, self.gradients)
        self.heights = np.where(accept, heights, self.heights)
        return float(accept.mean())
