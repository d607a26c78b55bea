"""Measures of a prediction, with intervals from resampling patients."""

import numpy as np

from ...stats.estimate import Estimate, of_means


def rmse(errors: np.ndarray, patients: np.ndarray) -> Estimate:
    return of_means(np.sqrt, patients, errors**2)


def error_cut(errors: np.ndarray, baseline_errors: np.ndarray, patients: np.ndarray) -> Estimate:
    """The share by which the RMSE is below the baseline's."""

    def cut(square: float, baseline: float) -> float:
        return 1 - np.sqrt(square / baseline) if baseline else np.nan

    return of_means(cut, patients, errors**2, baseline_errors**2)


def concordance(predicted: np.ndarray, observed: np.ndarray, patients: np.ndarray) -> Estimate:
    """Lin's concordance correlation."""

    def lin(p: float, o: float, pp: float, oo: float, po: float) -> float:
        apart = pp + oo - 2 * p * o
        return 2 * (po - p * o) / apart if apart > 1e-12 else np.nan

    squares = (predicted**2, observed**2, predicted * observed)
    return of_means(lin, patients, predicted, observed, *squares)


def r_squared(predicted: np.ndarray, observed: np.ndarray, patients: np.ndarray) -> Estimate:
    def explained(error: float, o: float, oo: float) -> float:
        return 1 - error / (oo - o * o) if oo - o * o > 1e-12 else np.nan

    return of_means(explained, patients, (predicted - observed) ** 2, observed, observed**2)
