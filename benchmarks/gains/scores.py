"""BLEU and chrF with paired bootstrap intervals, and word error rate, as a Markdown table."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from gains.inputs import transcript
from sayline.translation.translator import Translated

RESAMPLES = 1_000


def table(
    systems: Mapping[str, Sequence[Translated]], english: Sequence[str], german: Sequence[str]
) -> Iterator[str]:
    """Compare each system with the first, giving the 95% interval of the difference."""
    metrics = BLEU(references=[german]), CHRF(references=[german])
    outputs = [[each.text for each in system] for system in systems.values()]
    columns = [list(_cells(metric, outputs)) for metric in metrics]
    yield "| Condition | BLEU | Gain | chrF | Gain | WER |\n|---|---|---|---|---|---|"
    for (name, system), bleu, chrf in zip(systems.items(), *columns, strict=True):
        errors = _word_error_rate([each.source_text for each in system], english)
        yield f"| {name} | {bleu} | {chrf} | {errors:.1f} |"
    yield "\n" + "\n".join(str(metric.get_signature()) for metric in metrics)


def _word_error_rate(heard: Sequence[str], said: Sequence[str]) -> float:
    """Return a percentage, ignoring marks, capitals and hyphens. `2` and `two` differ."""
    sides = (
        [transcript(text.replace("-", " ")).split() for text in each] for each in (heard, said)
    )
    ours, theirs = sides
    return 100 * sum(map(_edit_distance, ours, theirs)) / sum(map(len, theirs))


def _cells(metric: BLEU | CHRF, outputs: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield each output's score, and its gain over the first with a bootstrap interval.

    sacreBLEU's paired test gives no interval for a difference, so this resamples its statistics.
    """
    count = len(outputs[0])
    draws = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    samples = [np.arange(count), *draws]  # the whole set comes first
    scores = []
    for output in outputs:
        statistics = np.array(metric._extract_corpus_statistics(output, None))
        totals = (statistics[sample].sum(0).tolist() for sample in samples)
        scores.append(np.array([metric._compute_score_from_stats(each).score for each in totals]))
    yield f"{scores[0][0]:.1f} | "
    for each in scores[1:]:
        gain, *resampled = each - scores[0]
        low, high = np.percentile(resampled, [2.5, 97.5])
        yield f"{each[0]:.1f} | {gain:+.1f} ({low:+.1f} to {high:+.1f})"


def _edit_distance(heard: Sequence[str], said: Sequence[str]) -> int:
    row = list(range(len(said) + 1))
    for count, word in enumerate(heard, 1):
        above, row = row, [count]
        for index, other in enumerate(said):
            row.append(min(above[index] + (word != other), above[index + 1] + 1, row[-1] + 1))
    return row[-1]
