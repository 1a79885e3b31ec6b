"""A small network that answers several questions of yes or no about each word, trained with NumPy alone.

It is a linear layer and residual convolutions, each of which looks further to both sides than the last.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from newscoder.marking.vectors import UNIT

WIDTH = 64
DILATIONS = (1, 2, 4, 8, 1)
CROP, CROPS = 80, 12
"""A step of training looks at `CROPS` stretches of `CROP` words."""
RATE = 3e-3
DECAY = 0.1
DROPOUT = 0.3
WORD_DROPOUT = 0.05
EPOCHS = 8
USUAL_STEPS, MOST_STEPS = 300, 1400
_AT_ONCE = 4000
_NEAR_A_MARK = 0.4
"""The share of stretches that are placed around a mark, so that rare marks are seen often enough."""

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Lesson:
    """One text. The arrays have a row for each word."""

    vectors: np.ndarray
    answers: np.ndarray
    weights: np.ndarray
    """Of each answer. 0 where it is not known."""


@dataclass(frozen=True)
class Tagger:
    weights: Mapping[str, np.ndarray]

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        """A long text is read in pieces, each with the words around it that bear on it."""
        pieces, reach = [], sum(DILATIONS)
        for start in range(0, len(vectors), _AT_ONCE):
            centred = vectors[max(start - reach, 0) : start + _AT_ONCE + reach] - self.weights["centre"]
            logits, _ = _forward(self.weights, centred[None] / np.float32(UNIT))
            pieces.append(logits[0, min(start, reach) :][:_AT_ONCE])
        return np.vstack(pieces)

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], seed: int, advance: Callable[[float], None]) -> Self:
        """Call `advance` with shares of the work that add up to 1."""
        random, steps = np.random.default_rng(seed), steps_for(sum(len(each.vectors) for each in lessons))
        sampler = _Sampler(lessons, random)
        weights = _first_weights(lessons, random)
        moments = {name: (np.zeros_like(w), np.zeros_like(w)) for name, w in weights.items()}
        for step in range(1, steps + 1):
            vectors, answers, importance = sampler.batch()
            logits, states = _forward(weights, vectors, random)
            errors = (expit(logits) - answers) * importance
            rate = RATE * min(step / 30, 1.02 - step / steps)
            for name, gradient in _backward(weights, vectors, states, errors).items():
                _adam(weights[name], gradient, *moments[name], step, rate)
            advance(1 / steps)
        return cls.restore(
            {name: w.astype(np.float16) for name, w in {**weights, "centre": sampler.centre}.items()}
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """Half precision loses nothing, since `fit` has rounded to it."""
        return {name: array.astype(np.float16) for name, array in self.weights.items()}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls({name: array.astype(np.float32) for name, array in arrays.items()})


def steps_for(words: int) -> int:
    """A small study takes more passes over its words, and a large one fewer."""
    one_pass = words / (CROP * CROPS)
    return int(np.clip(EPOCHS * one_pass, np.clip(5 * EPOCHS * one_pass, 80, USUAL_STEPS), MOST_STEPS))


class _Sampler:
    def __init__(self, lessons: Sequence[Lesson], random: np.random.Generator) -> None:
        self.lessons, self.random = lessons, random
        self.ends = np.cumsum([len(lesson.vectors) for lesson in lessons])
        self.crop = min(CROP, max(len(lesson.vectors) for lesson in lessons))
        self.marked = np.flatnonzero(np.concatenate([lesson.answers.any(axis=1) for lesson in lessons]))
        totals = sum(lesson.vectors.sum(axis=0, dtype=np.int64) for lesson in lessons)
        self.centre = np.asarray(totals / self.ends[-1], dtype=np.float32)

    def batch(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        random, questions = self.random, self.lessons[0].answers.shape[1]
        vectors = np.zeros((CROPS, self.crop, len(self.centre)), dtype=np.float32)
        answers, weights = np.zeros((2, CROPS, self.crop, questions), dtype=np.float32)
        for row in range(CROPS):
            near = len(self.marked) and random.random() < _NEAR_A_MARK
            word = self.marked[random.integers(len(self.marked))] if near else random.integers(self.ends[-1])
            number = int(self.ends.searchsorted(word, "right"))
            lesson = self.lessons[number]
            length = len(lesson.vectors)
            first = word - self.ends[number] + length - random.integers(CROP)
            first, size = max(min(first, length - CROP), 0), min(CROP, length)
            crop = slice(first, first + size)
            np.subtract(lesson.vectors[crop], self.centre, out=vectors[row, :size])
            answers[row, :size], weights[row, :size] = lesson.answers[crop], lesson.weights[crop]
        vectors *= _kept(random, (CROPS, 1, len(self.centre)), DROPOUT) / np.float32(UNIT)
        vectors[random.random(vectors.shape[:2]) < WORD_DROPOUT] = 0
        return vectors, answers, weights


def _kept(random: np.random.Generator, shape: tuple[int, ...], dropout: float) -> np.ndarray:
    return np.asarray((random.random(shape) >= dropout) / (1 - dropout), dtype=np.float32)


def _first_weights(lessons: Sequence[Lesson], random: np.random.Generator) -> Weights:
    def layer(name: str, inputs: int, outputs: int, scale: float) -> Weights:
        matrix = random.standard_normal((inputs, outputs), dtype=np.float32) * np.float32(scale / inputs**0.5)
        return {name: matrix, f"{name} bias": np.zeros(outputs, dtype=np.float32)}

    weights = layer("first", lessons[0].vectors.shape[1], WIDTH, 0.5)
    for number in range(len(DILATIONS)):
        weights |= layer(f"convolution {number}", 3 * WIDTH, WIDTH, 0.5)
    weights |= layer("last", WIDTH, lessons[0].answers.shape[1], 0.1)
    yes = sum((lesson.answers * lesson.weights).sum(axis=0, dtype=float) for lesson in lessons) + 1.0
    known = sum(lesson.weights.sum(axis=0, dtype=float) for lesson in lessons) + 2.0
    weights["last bias"] += np.log(yes / (known - yes))
    return weights


def _dense(weights: Mapping[str, np.ndarray], name: str, values: np.ndarray) -> np.ndarray:
    product = values.reshape(-1, values.shape[-1]) @ weights[name]
    product += weights[f"{name} bias"]
    return np.asarray(product.reshape(*values.shape[:2], -1))


def _forward(
    weights: Mapping[str, np.ndarray], vectors: np.ndarray, random: np.random.Generator | None = None
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Give the logits, and what `_backward` needs. With `random`, units drop out."""
    state, states = _dense(weights, "first", vectors), []
    for number, reach in enumerate(DILATIONS):
        window = np.zeros((*state.shape[:2], 3, WIDTH), dtype=np.float32)
        window[:, reach:, 0], window[:, :, 1], window[:, :-reach, 2] = (
            state[:, :-reach],
            state,
            state[:, reach:],
        )
        window = window.reshape(*state.shape[:2], -1)
        change = _dense(weights, f"convolution {number}", window)
        gate = (change > 0) * (_kept(random, (len(state), 1, WIDTH), DROPOUT) if random else np.float32(1))
        change *= gate
        state += change
        states += [window, gate]
    return _dense(weights, "last", state), [*states, state]


def _backward(weights: Weights, vectors: np.ndarray, states: list[np.ndarray], errors: np.ndarray) -> Weights:
    gradients: Weights = {}

    def note(name: str, inputs: np.ndarray, error: np.ndarray) -> np.ndarray:
        flat = error.reshape(-1, error.shape[-1])
        gradients[name] = inputs.reshape(len(flat), -1).T @ flat
        gradients[f"{name} bias"] = flat.sum(axis=0)
        return flat

    error = (note("last", states[-1], errors) @ weights["last"].T).reshape(states[-1].shape)
    for number, reach in reversed(list(enumerate(DILATIONS))):
        name, window, gate = f"convolution {number}", states[2 * number], states[2 * number + 1]
        spread = (note(name, window, error * gate) @ weights[name].T).reshape(*error.shape[:2], 3, WIDTH)
        error += spread[:, :, 1]
        error[:, :-reach] += spread[:, reach:, 0]
        error[:, reach:] += spread[:, :-reach, 2]
    note("first", vectors, error)
    return gradients


def _adam(
    weight: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, step: int, rate: float
) -> None:
    gradient += 1e-12  # or idle units' moments decay into subnormal numbers, which are slow
    mean += 0.1 * (gradient - mean)
    square += 0.02 * (gradient * gradient - square)
    if weight.ndim > 1:
        weight *= 1 - rate * DECAY
    weight -= rate * (1 - 0.98**step) ** 0.5 / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-6)
