"""Two members on sentence embeddings.

The gist is kernel ridge on a text's mean embedding. The spotter gives each sentence a linear score and
pools them by log-sum-exp, so that it finds the one sentence that decides a code.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from newscoder.core.context import Context
from newscoder.core.training_set import TextLike
from newscoder.features.encoder import EncoderId, reload_encoder
from newscoder.systems.ensemble.ridge import ridge
from newscoder.systems.ensemble.shortlist import Chosen, Shortlist
from newscoder.systems.ensemble.task import Task, class_weights
from newscoder.systems.ensemble.view import pooling_matrix

_GIST_PENALTY = 0.5
_GIST_SHARPNESS = 1.5
_LANDMARKS = 2500
"""Beyond this many texts the kernel is of low rank (Nyström), which keeps memory linear."""
_SPOTTER_PENALTY = 0.05
_MANY_SENTENCES = 2500
"""From this many, half the steps serve the spotter."""
_known: WeakKeyDictionary[TextLike, dict[EncoderId, dict[int, np.ndarray]]] = WeakKeyDictionary()
"""The vectors of a text's sentences last as long as it does, since each fold and the evidence ask again."""


@dataclass(frozen=True)
class EmbeddingView:
    encoder: EncoderId
    centre: np.ndarray
    scale: np.ndarray
    landmarks: np.ndarray
    gist: np.ndarray
    """(landmarks + intercept) x questions."""
    spotter: np.ndarray
    """(dimensions + intercept) x questions."""
    shortlist: Shortlist | None = None
    """Without it, every sentence is read."""

    @classmethod
    def fit(
        cls, encoder: EncoderId, texts: Sequence[TextLike], task: Task, context: Context, skim: bool = False
    ) -> tuple[Self, np.ndarray]:
        """Also give the out-of-fold scores."""
        shortlist, chosen = Shortlist.fit(texts, task) if skim else (None, _every_sentence(texts))
        vectors = sentence_vectors(encoder, texts, context, chosen).astype(np.float32)
        pooling = pooling_matrix([*map(len, chosen)])
        centre = ((pooling @ vectors) / pooling.sum(axis=1)[:, None]).mean(axis=0)
        vectors -= centre
        scale = even_scale(vectors, len(encoder.depths))
        vectors *= scale
        means = _unit(pooling @ vectors)
        landmarks = means[np.random.default_rng(context.seed).permutation(len(means))[:_LANDMARKS]]
        landmarks = landmarks.astype(np.float16)
        gist_scores, gist = _fit_gist(means, landmarks.astype(np.float32), task)
        spotter_scores, spotter = task.cross_fit(
            lambda answers, weights: _fit_spotter(vectors, pooling, task, answers, weights)
        )
        view = cls(encoder, centre, scale, landmarks, gist, spotter, shortlist)
        return view, np.stack([gist_scores, spotter_scores], axis=-1)

    def scores(self, texts: Sequence[TextLike], context: Context) -> np.ndarray:
        vectors, chosen = self._vectors(texts, context)
        pooling = pooling_matrix([*map(len, chosen)])
        gist = (
            _kernel(_unit(pooling @ vectors), self.landmarks.astype(float)) @ self.gist[:-1] + self.gist[-1]
        )
        return np.stack([gist, _spot(vectors, pooling, self.spotter)[0]], axis=-1)

    def sentence_scores(self, texts: Sequence[TextLike], context: Context) -> np.ndarray:
        """The gist of a whole text says nothing of where in it a code is decided."""
        vectors, chosen = self._vectors(texts, context)
        read = np.split(vectors @ self.spotter[:-1], np.cumsum([*map(len, chosen)])[:-1])
        by_text = []
        for text, places, scores in zip(texts, chosen, read, strict=True):
            by_text.append(np.tile(scores.min(axis=0), (len(text.sentences), 1)))  # for those left unread
            by_text[-1][places] = scores
        spotted = np.concatenate(by_text)
        return np.stack([np.zeros_like(spotted), spotted], axis=-1)

    def arrays(self) -> dict[str, np.ndarray]:
        fields = vars(self) | (vars(self.shortlist) if self.shortlist else {})
        return {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}

    @classmethod
    def restore(cls, encoder: EncoderId, arrays: Mapping[str, np.ndarray]) -> Self:
        stored = dict(arrays)
        shortlist = Shortlist(stored.pop("buckets"), stored.pop("weights")) if "buckets" in stored else None
        return cls(encoder, **stored, shortlist=shortlist)

    def _vectors(self, texts: Sequence[TextLike], context: Context) -> tuple[np.ndarray, Chosen]:
        """In double precision, the size of a batch cannot show in the decimals that are written."""
        chosen = self.shortlist.choose(texts) if self.shortlist else _every_sentence(texts)
        vectors = sentence_vectors(self.encoder, texts, context, chosen).astype(float)
        vectors -= self.centre
        vectors *= self.scale
        return vectors, chosen


def sentence_vectors(
    encoder: EncoderId, texts: Sequence[TextLike], context: Context, chosen: Chosen | None = None
) -> np.ndarray:
    """Give a row for each chosen sentence, or for every one."""
    wanted = [
        (known, place, text.sentences[place])
        for text, places in zip(texts, chosen or _every_sentence(texts), strict=True)
        for known in [_known.setdefault(text, {}).setdefault(encoder, {})]
        for place in places
    ]
    if missing := [(known, place, sentence) for known, place, sentence in wanted if place not in known]:
        vectors = reload_encoder(encoder, context).embed([sentence for *_, sentence in missing], context)
        for (known, place, _), vector in zip(missing, vectors, strict=True):
            known[place] = vector
    return np.array([known[place] for known, place, _ in wanted])


def _every_sentence(texts: Sequence[TextLike]) -> Chosen:
    return [range(len(text.sentences)) for text in texts]


def even_scale(centred: np.ndarray, layers: int) -> np.ndarray:
    """Give each layer the same variance, and all of them together a variance of 1."""
    variances = np.einsum("ij,ij->j", centred, centred).reshape(layers, -1).sum(axis=1) / len(centred)
    return np.repeat((variances * layers + 1e-9) ** -0.5, centred.shape[1] // layers)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def _kernel(vectors: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The Gaussian kernel, exp(sharpness * (cosine - 1)) for unit vectors."""
    closeness = vectors @ landmarks.T
    closeness -= (vectors**2).sum(axis=1, keepdims=True) / 2
    closeness -= (landmarks**2).sum(axis=1) / 2
    return np.exp(_GIST_SHARPNESS * closeness)


def _fit_gist(means: np.ndarray, landmarks: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg import cholesky, solve_triangular  # coding needs neither

    jitter = 0.01 * np.eye(len(landmarks), dtype=np.float32)
    root = cholesky(_kernel(landmarks, landmarks) + jitter, lower=True)
    features = solve_triangular(root, _kernel(means, landmarks).T, lower=True).T
    scores, found = task.cross_fit(
        lambda answers, weights: ridge(features, task, answers, weights, _GIST_PENALTY)
    )
    return scores, np.vstack([solve_triangular(root.T, found[:-1]), found[-1]])


def _spot(
    vectors: np.ndarray, pooling: sparse.csr_array, parameters: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each text's score, each sentence's odds, and their sums by text."""
    odds = vectors @ parameters[:-1]
    np.exp(odds.clip(-40, 40, out=odds), out=odds)
    sums = pooling @ odds
    length = np.log(np.diff(pooling.indptr), dtype=odds.dtype)[:, None]  # half way between sum and mean
    return np.log(sums) - length / 2 + parameters[-1], odds, sums


def _fit_spotter(
    vectors: np.ndarray, pooling: sparse.csr_array, task: Task, answers: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from scipy.optimize import minimize
    from scipy.special import expit

    answers = answers[: task.texts]  # a blended row has no sentences
    weights = class_weights(answers, weights[: task.texts], 0.5)
    shape = vectors.shape[1] + 1, answers.shape[1]
    # Embeddings vary little in any one direction. Small steps for the intercept even out the curvature.
    steps = np.r_[np.ones(shape[0] - 1), 0.1][:, None]

    def unpack(flat: np.ndarray) -> np.ndarray:
        return (flat.reshape(shape) * steps).astype(np.float32)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = unpack(flat)
        scores, odds, sums = _spot(vectors, pooling, parameters)
        errors = weights * (expit(scores) - answers)
        odds *= pooling.T @ (errors / sums)
        gradient = np.vstack([vectors.T @ odds + 2 * _SPOTTER_PENALTY * parameters[:-1], errors.sum(axis=0)])
        misfit = (weights * (np.logaddexp(0, scores) - answers * scores)).sum(dtype=float)
        return misfit + _SPOTTER_PENALTY * (parameters[:-1] ** 2).sum(dtype=float), (gradient * steps).ravel()

    start = np.zeros(shape)
    share = ((weights * answers).sum(axis=0) + 0.5) / (weights.sum(axis=0) + 1)
    start[-1] = np.log(share / (1 - share)) - np.log(len(vectors) / len(answers)) / 2
    limit = {"maxiter": 30 if len(vectors) < _MANY_SENTENCES else 15}
    found = minimize(loss, (start / steps).ravel(), jac=True, method="L-BFGS-B", options=limit)
    return _spot(vectors, pooling, unpack(found.x))[0], unpack(found.x)
