"""How near predictions come to held-out cells."""

import numpy as np

from kgx.evaluation.metrics import Metrics


def average_precision(scores: np.ndarray, is_true: np.ndarray) -> float:
    """The area under the precision–recall curve, by steps. Tied scores are passed together, so ties gain nothing."""
    level = np.unique(-np.nan_to_num(scores, nan=-np.inf), return_inverse=True)[1]
    found = np.bincount(level, is_true)
    return float(found @ (found.cumsum() / np.bincount(level).cumsum()) / found.sum())


def cell_metrics(predicted: np.ndarray, values: np.ndarray, is_binary: bool) -> Metrics:
    """Only cells that are true or false have an AUC. Their predictions are clipped to [0, 1] for the error."""
    gaps = (predicted.clip(0, 1) if is_binary else predicted).astype(np.float64) - values
    area = {"auc_pr": average_precision(predicted, values > 0)} if is_binary and values.any() else {}
    return {"rmse": float(np.sqrt(np.mean(gaps**2)))} | area
