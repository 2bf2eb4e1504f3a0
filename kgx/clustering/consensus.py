"""One partition to stand for many sampled ones."""

import numpy as np

_MOST_COMPARED = 40


def _pairs_together(labels: np.ndarray) -> int:
    return int(np.square(np.bincount(labels)).sum())


def consensus(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the partitions [samples, items], the one that disagrees with the others on the fewest pairs (Dahl, 2006).

    Its clusters are numbered from the largest. Also given is how often each item sits with the others of its cluster.
    """
    samples = samples[np.linspace(0, len(samples) - 1, min(len(samples), _MOST_COMPARED)).astype(int)].astype(np.int64)
    width = samples.max() + 1

    def disagreement(labels: np.ndarray) -> int:
        return sum(_pairs_together(labels) - 2 * _pairs_together(labels * width + other) for other in samples)

    best = min(samples, key=disagreement)
    labels = np.argsort(np.argsort(-np.bincount(best), kind="stable"))[best]
    company = np.mean([np.bincount(joint := labels * width + other)[joint] - 1 for other in samples], 0)
    alone = np.mean([np.bincount(other)[other] == 1 for other in samples], 0)
    others = np.bincount(labels)[labels] - 1
    return labels, np.where(others > 0, company / np.maximum(others, 1), alone)


def together(samples: np.ndarray) -> np.ndarray:
    """[items, items]: the share of the samples in which two items have the same cluster."""
    return (samples[:, :, None] == samples[:, None, :]).mean(0)
