"""How clearly the best class must lead before it is named, as held-out recordings show."""

import numpy as np
from scipy.special import expit, logsumexp

from enose.model.stages.verdict import least_odds
from enose_host.data.recording import Array

SUREST = 0.9999  # float32 can still tell this from 1
WEAK = 0.1  # of the right answers have a smaller lead than a weak one


def needed_share(costs: Array, truth: Array, usual_lead: float, wrong: float, least: float) -> float:
    """The share of the chances that a name needs: more than `least` where leads are large, or mistakes are.

    `costs` is (held-out recordings, classes), and the chances are softmax(-costs). It may have no rows.
    A name needs `usual_lead` times a weak lead, and at most a share `wrong` of the rows may get a wrong one.
    """
    log_odds = np.log(least_odds(costs.shape[1]))
    if len(truth):
        right, ranked = costs.argmin(axis=1) == truth, np.sort(costs)
        if right.any():
            log_odds += usual_lead * np.quantile((ranked[:, 1] - ranked[:, 0])[right], WEAK)
        mistakes = np.where(right, -np.inf, -ranked[:, 0] - logsumexp(-ranked[:, 1:], axis=1))
        log_odds = max(log_odds, np.quantile(mistakes, 1 - wrong, method="lower"))
    return round(float(np.clip(expit(log_odds), least, SUREST)), 4)
