"""What the texts of each act type do, and which acts of it were seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sayline.nlg.check.lexicon import Lexicon
from sayline.nlg.check.reading import read
from sayline.nlg.knowledge.coverage import kinds, slot_counts
from sayline.nlg.knowledge.domain import ActType, Domain, Trait
from sayline_training.nlg.delexicalise import Example

_NEEDED = 0.6
_ALLOWED = 0.2
_ALWAYS = 0.98


def learn_traits(examples: Sequence[Example], domain: Domain) -> dict[str, ActType]:
    """A trait that most texts of a type have is needed, and one that few have is a mistake."""
    lexicon = Lexicon(domain)
    learned = {}
    for name, group in _by_type(examples).items():
        counts: Counter[Trait] = Counter()
        for example in group:
            traits = read(example.words, lexicon).traits
            marked = example.row.text.rstrip().endswith("?") or example.row.acts[-1].type[0] == "?"
            counts.update(traits | {"question"} if marked else traits)
        needs = sorted(trait for trait in counts if counts[trait] >= _NEEDED * len(group))
        allows = sorted(trait for trait in counts if counts[trait] >= _ALLOWED * len(group))
        learned[name] = ActType(
            needs=tuple(needs), allows=tuple(t for t in allows if t not in needs)
        )
    return learned


def learn_coverage(examples: Sequence[Example], domain: Domain) -> dict[str, ActType]:
    """Add to each type the slots, counts and kinds of item that the networks will be trained on."""
    learned = {}
    for name, group in _by_type(examples).items():
        counts = [slot_counts(example.meaning) for example in group]
        slots = sorted({slot for count in counts for slot in count})
        # A text is built round its subject or its count, and has no shape without them.
        pivots = [s for s in slots if s.rpartition(".")[2] in (domain.subject, domain.counter)]
        coverage = {
            "most": {slot: max(count[slot] for count in counts) for slot in slots},
            "always": tuple(
                s for s in pivots if sum(s in c for c in counts) >= _ALWAYS * len(group)
            ),
            "kinds": tuple(sorted({kind for example in group for kind in kinds(example.meaning)})),
        }
        learned[name] = domain.acts[name].model_copy(update=coverage)
    return learned


def _by_type(examples: Iterable[Example]) -> dict[str, list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.meaning.type].append(example)
    return dict(sorted(groups.items()))
