"""What each kind of sample costs: the surprise at the truth, through the alignment that will use the weights."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from stepsight.align.arrays import NEVER, log_normalised
from stepsight.align.assignment import log_assignment
from stepsight.align.chain import log_marginals, log_partition
from stepsight.align.repairs import REPAIR_SHARES, log_chances
from stepsight.models.base import Reading
from stepsight.models.ordered.heads import Heads

_ALIGNMENT_SHARE = 0.1  # of a question's loss is for putting the right choice's items at their true steps
_PAGE_WEIGHT = 3  # most pages have no fault, and teach little


def sample_loss(heads: Heads, reading: Reading, sample: Mapping[str, Tensor]) -> Tensor:
    at = sample["at"]
    if reading is Reading.QUESTION:
        fit, gaps = heads.alignment({name: sample[name][:, 0] for name in ("fit", "pair")})
        pinned = fit.masked_fill(F.one_hot(at, fit.shape[-1]) == 0, NEVER)
        summed, true = log_partition(torch.stack([fit, pinned]), gaps)
        return (_ALIGNMENT_SHARE * (summed - true) - log_normalised(heads.choice_scores(sample))[:, 0]).mean()
    evidence = heads.evidence(sample, reading)
    if reading is Reading.PUBLISHED:
        written = F.one_hot(at, evidence.fit.shape[-1] - 1).float()
        untouched, repairs = log_chances(evidence.fit, evidence.cover, evidence.links, written)
        chances = [untouched, *(getattr(repairs, kind) for kind in REPAIR_SHARES)]
        right = [sample[kind] for kind in ("none", *REPAIR_SHARES)]
        flat = [each.masked_fill(~mask, NEVER).reshape(len(at), -1) for each, mask in zip(chances, right, strict=True)]
        return -_PAGE_WEIGHT * (sample["weight"] * torch.cat(flat, 1).logsumexp(1)).mean()
    if reading is Reading.IN_ORDER:
        beliefs = log_marginals(evidence.fit, evidence.gaps)
    else:
        beliefs = log_assignment(evidence.fit, evidence.cover, evidence.links)
    # Every photo counts alike, whatever the length of its roll; a usual roll has 8.
    return -beliefs.gather(-1, at[..., None]).sum((1, 2)).mean() / 8
