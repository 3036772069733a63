"""Which classes a rig cannot keep apart."""

from collections import Counter
from collections.abc import Sequence

from enose_host.training.job import Job
from enose_host.wording import listed

SWAPPED_SHARE = 1 / 3  # of a pair's held-out recordings. By chance alone it would be a half.
EACH_WAY = 0.2  # of each class's recordings. Mistakes in only one direction point to one odd sitting.
LEAST_SWAPS = 4
Pairs = list[list[int]]  # of class indices


def swapped(truth: Sequence[int], best: Sequence[int]) -> Pairs:
    """The pairs of classes that were often taken for each other. Both arguments hold class indices."""
    counts = Counter(zip(truth, best, strict=True))
    sizes, pairs = Counter(truth), []
    for a, b in sorted({(min(pair), max(pair)) for pair in counts if pair[0] != pair[1]}):
        swaps = counts[a, b] + counts[b, a]
        is_mutual = counts[a, b] >= EACH_WAY * sizes[a] and counts[b, a] >= EACH_WAY * sizes[b]
        if is_mutual and swaps >= max(LEAST_SWAPS, SWAPPED_SHARE * (swaps + counts[a, a] + counts[b, b])):
            pairs.append([a, b])
    return pairs


def groups(labels: Sequence[str], pairs: Pairs) -> list[list[str]]:
    """The labels of the pairs, with pairs that share a class joined."""
    joined: list[set[int]] = []
    for pair in map(set, pairs):
        joined = [one for one in joined if not one & pair] + [
            pair.union(*(one for one in joined if one & pair))
        ]
    return sorted(sorted(labels[index] for index in one) for one in joined)


def in_words(found: list[list[str]]) -> str:
    """Groups of labels, as in "gin, rum and vodka; black tea and green tea"."""
    return "; ".join(f"{listed(group[:-1])} and {group[-1]}" for group in found)


def report(job: Job, labels: Sequence[str], confused: Pairs, close: Sequence[list[int]] = ()) -> None:
    """Tell the user of the pairs that are `confused` already, and of those that drift could swap."""
    if confused:
        job.say(f"the rig cannot keep these apart: {in_words(groups(labels, confused))}")
    if only_close := [pair for pair in close if pair not in confused]:
        job.say(f"the rig may not keep these apart on another day: {in_words(groups(labels, only_close))}")
