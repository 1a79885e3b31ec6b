"""Nested groups of vectors: a graph of nearest neighbours, its spectral embedding, and average linkage."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import solve
from scipy.sparse.linalg import eigsh
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from newscoder.exploration.likeness import TextVectors

_DIMENSIONS = 100
_NEIGHBOURS = 15
_VOTERS = 7
SPLITS = 3


def numbers_of_groups(texts: int) -> tuple[int, int, int]:
    """Give those of the broad, the default and the fine level."""
    usual = int(min(0.8 * np.sqrt(texts), 30))
    return max(usual // 3, 2), usual, 2 * usual


def reduced(vectors: np.ndarray | sparse.csr_matrix, seed: int) -> np.ndarray:
    """Keep the main directions and even out their weights, lest the strongest, often a formula, decide."""
    number = min(_DIMENSIONS, vectors.shape[0] // 4, vectors.shape[1])
    directions, strengths, _ = randomized_svd(vectors, number, n_iter=3, random_state=seed)
    return np.asarray(normalize(directions * strengths**0.7), np.float32)


def group(
    vectors: np.ndarray, numbers: Sequence[int], seed: int, neighbours: int = _NEIGHBOURS
) -> np.ndarray:
    """Give levels x texts. A level's groups are numbered from 1, the largest first."""
    size = len(vectors)
    neighbours = min(neighbours, size // 6)
    nearest = np.argpartition(-vectors @ vectors.T, neighbours, axis=1)[:, :neighbours]
    starts = np.arange(size + 1) * neighbours
    graph = sparse.csr_matrix((np.ones(nearest.size), nearest.ravel(), starts), (size, size))
    graph = graph + graph.T
    degrees = np.asarray(graph.sum(axis=1)).ravel()
    scale = sparse.diags((degrees + 0.1 * degrees.mean()) ** -0.5)
    start = np.random.default_rng(seed).normal(size=size)
    values, axes = eigsh(
        scale @ graph @ scale, min(numbers[1] + 5, size // 2), which="LA", v0=start, tol=1e-4
    )
    tree = linkage(axes * (values / values.max()) ** 4, "average", "cosine")
    return np.array([_by_size(fcluster(tree, number, "maxclust")) for number in numbers])


def _by_size(groups: np.ndarray) -> np.ndarray:
    order = np.argsort(-np.bincount(groups), kind="stable")
    return np.asarray(np.argsort(order)[groups] + 1)


def stability(vectors: np.ndarray, groups: np.ndarray, numbers: Sequence[int], seed: int) -> list[np.ndarray]:
    """Group random halves anew, and give a group's mean Jaccard index with its best match (Hennig 2007)."""
    random = np.random.default_rng(seed)
    halves = [half for _ in range(SPLITS) for half in np.array_split(random.permutation(len(vectors)), 2)]
    scores = [np.full((len(halves), level.max()), np.nan) for level in groups]
    for turn, half in enumerate(halves):
        again = group(vectors[half], numbers, seed + turn + 1, _NEIGHBOURS * 2 // 3)
        for found, first, second in zip(scores, groups[:, half], again, strict=True):
            both = contingency_matrix(first, second)
            either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
            found[turn, np.unique(first) - 1] = (both / either).max(axis=1)
    return [np.nanmean(found, axis=0) for found in scores]


def fit_in_group(vectors: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give how close each text is to its group's centre, and by how much more than to any other's."""
    centres = normalize([vectors[groups == each].mean(axis=0) for each in range(1, groups.max() + 1)])
    closeness, place = vectors @ centres.T, (np.arange(len(groups)), groups - 1)
    inside = closeness[place]
    closeness[place] = -1
    return inside, inside - closeness.max(axis=1)


class Placer:
    """Puts further texts into the groups. A ridge regression on quick features stands in for the encoder."""

    def __init__(self, features: TextVectors, vectors: np.ndarray, groups: np.ndarray) -> None:
        kernel = (features.phrases @ features.phrases.T).toarray() + features.tokens @ features.tokens.T
        dual = solve(kernel + 0.5 * np.eye(len(kernel), dtype=np.float32), vectors, assume_a="pos")
        self._phrases, self._tokens = features.phrases.T @ dual, features.tokens.T @ dual
        self._vectors, self._groups = vectors, groups

    def place(self, features: TextVectors) -> np.ndarray:
        """Give levels x texts, by the vote of the nearest grouped texts. One with no known word gets 0."""
        vectors = features.phrases @ self._phrases + features.tokens @ self._tokens
        nearest = np.argsort(-vectors @ self._vectors.T, axis=1)[:, :_VOTERS]
        votes = sum((level[nearest][:, :, None] == level[nearest][:, None]).sum(2) for level in self._groups)
        winner = nearest[np.arange(len(nearest)), np.argmax(votes, axis=1)]
        return np.where(vectors.any(axis=1), self._groups[:, winner], 0)
