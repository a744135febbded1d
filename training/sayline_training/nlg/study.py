"""Learning all that needs no network from a corpus: slots, phrases, bans and templates."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sayline.nlg.check import Check, placeholder_faults
from sayline.nlg.corpus import Row
from sayline.nlg.domain import ActType, Domain, kinds, slot_counts
from sayline.nlg.meaning import ASKED, COPIED, ONE, Function, Words, function_of, slot_of
from sayline.nlg.model import MAX_LENGTH
from sayline.nlg.networks import RESERVED, Vocabulary
from sayline.nlg.phrases import Phrases
from sayline_schemas.errors import InputError
from sayline_training.nlg.corpus import Corpus, split
from sayline_training.nlg.delexicalise import (
    Example,
    SpelledValues,
    delexicalise,
    describe_slots,
    hint_words,
)
from sayline_training.nlg.parts import PartCutter
from sayline_training.nlg.phrases import learn_phrases, list_openings, list_phrases
from sayline_training.nlg.questions import asking_types, mark_sentences, mend_questions
from sayline_training.nlg.templates import learn_labels, learn_templates, usual_bans
from sayline_training.nlg.tokenise import tokenise

_WORDS_PER_USE = 15_000
"""For each this many words of corpus, a word needs one more use, or it may be a typing slip."""
_MOST_USES_NEEDED = 4

_LEAST_OPENINGS = 0.25
_ALWAYS = 0.98
_LEAST_ROWS_OF_HARD_TYPE = 15


@dataclass(frozen=True)
class Study:
    """What was learned from a corpus.

    `training` is for the networks: the rows that were kept, and the parts cut from them.
    """

    domain: Domain
    phrases: Phrases
    vocabulary: Vocabulary
    training: list[Example]
    validation: list[Example]
    kept: list[Example]
    left_out: list[tuple[Example, list[str]]]

    def report(self) -> str:
        """Return a line for each row that was left out, with the reasons."""
        return "".join(
            f"{example.row.location}: {'; '.join(faults)}: {example.row.text!r}\n"
            for example, faults in self.left_out
        )


def study(corpus: Corpus, owners_bans: Mapping[str, Words] = {}) -> Study:
    """Learn the domain and its phrases, and keep the rows whose texts say their acts."""
    # 1. Learn the slots, and replace the texts' values with placeholders.
    corpus = corpus if corpus.validation else split(corpus.training)
    domain = Domain(slots=describe_slots(corpus.training))
    domain = _with_roles(domain, delexicalise(corpus.training, domain))
    examples, asking = _examples([*corpus.training, *corpus.validation], domain)
    seen = examples[: len(corpus.training)]

    # 2. Learn what the phrases stand for, and leave out the rows that disagree with their acts.
    spelled = SpelledValues(seen, domain)
    flawless = [
        e for e in seen if not _flaws(e, spelled) and not placeholder_faults(e.words, e.meaning)
    ]
    learned = learn_phrases(flawless, domain) if flawless else {}
    first_check = Check(learned, domain)
    faults = {
        e: _flaws(e, spelled) or first_check.disagreements(e.words, e.meaning) for e in examples
    }
    if not (training := [example for example in seen if not faults[example]]):
        raise InputError(
            "no text says its act, so there is nothing to learn; "
            f"{seen[0].row.location}: {faults[seen[0]][0]}"
        )

    # 3. Cut examples for the parts of turns.
    cutter = PartCutter(training, domain, first_check)
    parts = [part for example in training for part in cutter.sentences_of(example)]
    rejected = (example for example in seen if faults[example] and not example.doubt)
    rescued = [p for e in rejected for p in cutter.sentences_of(e) if not _flaws(p, spelled)]
    nameless = [part for example in training for part in cutter.nameless(example)]
    parts += [*rescued, *nameless]

    # 4. List the phrases that the check will accept, and the bans.
    barred = {"-ly", *hint_words(training, domain)}
    phrases = list_phrases([*training, *rescued], learned, barred)
    phrases = list_openings(nameless, learned, barred) | phrases
    bans = usual_bans(training, domain, Check(phrases, domain))
    domain = domain.model_copy(update={"bans": {**bans, **owners_bans}})
    check = Check(phrases, domain)

    # 5. Choose what the networks learn from. The search cannot avoid a long ban, so texts that
    # break one are left out.
    asking |= {part.meaning.type for part in parts if part.mark == "?"}
    for_networks = [
        e for e in (*training, *parts) if not any(check.bans.long_in(e.words, e.meaning))
    ]
    vocabulary = _vocabulary([*training, *parts], phrases)

    # 6. Record which acts the networks cover, and learn templates for the others.
    labels = learn_labels(seen, domain)
    learned_last = {
        "acts": _coverage(for_networks, domain, asking),
        "templates": learn_templates(training, domain, vocabulary, check),
        "slots": {n: s.model_copy(update={"label": labels[n]}) for n, s in domain.slots.items()},
    }
    validation = [
        example
        for example in examples[len(seen) :]
        if not faults[example] and vocabulary.feature_ids.keys() >= {*example.meaning.features}
    ]
    return Study(
        domain.model_copy(update=learned_last),
        phrases,
        vocabulary,
        for_networks,
        validation,
        [example for example in examples if not faults[example]],
        [(example, faults[example]) for example in examples if faults[example]],
    )


def _examples(rows: Sequence[Row], domain: Domain) -> tuple[list[Example], set[str]]:
    """Turn rows into mended examples. Also return the types of turn that ask."""
    examples = delexicalise(rows, domain)
    texts = mark_sentences(examples)
    asking = asking_types(examples, texts)
    settled = mend_questions(examples, texts, asking)
    return [_with_both_options(_without_unsaid_constants(e, domain)) for e in settled], asking


def _without_unsaid_constants(example: Example, domain: Domain) -> Example:
    """Drop a constant fact, such as `type=laptop`, from an example that never says it."""
    facts = tuple(
        fact
        for fact in example.meaning.facts
        if not domain.slot(fact.slot).constant or {fact.value, f"{fact.value}s"} & {*example.words}
    )
    return replace(example, meaning=example.meaning._replace(facts=facts))


def _with_both_options(example: Example) -> Example:
    """Add "or not" to a question that offers yes and no but asks only about yes."""
    offers = any(map(example.meaning.offers_either, example.meaning.facts))
    if offers and example.mark == "?" and "or" not in example.words:
        return replace(example, words=(*example.words, "or", "not"))
    return example


def _flaws(example: Example, spelled: SpelledValues) -> list[str]:
    """Return what is wrong with an example, whatever its phrases stand for."""
    if not 0 < len(example.words) <= MAX_LENGTH:
        return [f"it must have from 1 to {MAX_LENGTH} words"]
    if example.doubt:
        return [example.doubt]
    if example.meaning.mark == "?" and example.mark != "?":
        return ["it does not end in a question"]
    if example.meaning.mark != "?" and "?" in (*example.words, example.mark):
        return ["it asks a question that the act does not"]
    if value := spelled.first_in(example):
        return [f'"{value}" gives a value that is not copied from the act']
    return []


def _with_roles(domain: Domain, examples: Sequence[Example]) -> Domain:
    """Find the subject, the slot that texts open with, and the counter, after "there are"."""

    def likeliest(is_in_place: Callable[[Words], bool]) -> str | None:
        uses: Counter[str] = Counter()
        in_place: Counter[str] = Counter()
        for words in (example.words for example in examples):
            for at, slot in enumerate(map(slot_of, words)):
                if slot:
                    uses[slot] += 1
                    in_place[slot] += is_in_place(words[:at])
        slots = (s for s, count in in_place.most_common() if count >= _LEAST_OPENINGS * uses[s])
        return next(slots, None)

    counter = likeliest(lambda before: before[-2:] == ("there", "are"))
    subject = "name" if "name" in domain.slots else likeliest(lambda b: b in ((), ("the",)))
    roles = {"subject": subject if subject != counter else None, "counter": counter}
    return domain.model_copy(update=roles)


def _coverage(examples: Iterable[Example], domain: Domain, asking: set[str]) -> dict[str, ActType]:
    """Return the slots, repeats and kinds of item that the networks learn for each type."""
    groups = defaultdict(list)
    for example in examples:
        groups[example.meaning.type].append(example.meaning)
    coverage = {}
    for name, meanings in sorted(groups.items()):
        is_hard = "|" in name or function_of(name) == Function.CHOICE
        if is_hard and len(meanings) < _LEAST_ROWS_OF_HARD_TYPE:
            continue  # such turns are better said in parts, or plainly
        counts = [slot_counts(meaning) for meaning in meanings]
        slots = sorted({slot for count in counts for slot in count})
        # The networks need the subject or the count if nearly all texts of this type have it.
        pivots = [s for s in slots if s.rpartition(".")[2] in (domain.subject, domain.counter)]
        sizes = sorted(len(meaning.facts) for meaning in meanings)
        coverage[name] = ActType(
            asks=name in asking,
            most={slot: max(count[slot] for count in counts) for slot in slots},
            always=tuple(s for s in pivots if sum(s in c for c in counts) >= _ALWAYS * len(counts)),
            kinds=tuple(sorted({kind for meaning in meanings for kind in kinds(meaning)})),
            longest=sizes[-1],
        )
    return coverage


def _vocabulary(examples: Sequence[Example], phrases: Phrases) -> Vocabulary:
    """Choose the networks' words and features, and each word's usual spelling."""
    counts = Counter(word for example in examples for word in example.words)
    least = min(1 + counts.total() // _WORDS_PER_USE, _MOST_USES_NEEDED)
    words = sorted(word for word, count in counts.items() if count >= least or slot_of(word))
    features = sorted({feature for example in examples for feature in example.meaning.features})
    written: defaultdict[str, Counter[str]] = defaultdict(Counter)
    raw: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        own = set(example.words)  # skip values and first words, whose capitals are not their own
        for before, token in pairwise(tokenise(example.row.text)):
            if before.word not in ".?!" and token.word in own:
                written[token.word][token.written] += 1
                raw[token.word][token.raw] += 1
    corpus = "\n".join(example.row.text for example in examples).lower()
    hyphenated = Counter(re.findall(r"\b(?=([^\W\d]+-[^\W\d]+))", corpus))
    return Vocabulary(
        words=(*RESERVED, *words),
        features=tuple(features),
        written=_usual_spellings(words, written),
        raw=_usual_spellings(words, raw),
        hyphenated=tuple(
            p
            for p, n in sorted(hyphenated.items())
            if n >= least and n > corpus.count(p.replace("-", " "))
        ),
        cues={f: cues for f in features if (cues := _cues(f, phrases))},
    )


def _cues(feature: str, phrases: Phrases) -> Words:
    """Return the single words that show that a slot with no placeholder has been spoken of."""
    slot, _, value = feature.partition("=")
    if value in (COPIED, ONE, ""):
        return ()
    topics = {feature} if value == ASKED else {slot}
    return tuple(
        w[0] for w, phrase in phrases.items() if len(w) == 1 and topics & phrase.evidence_of
    )


def _usual_spellings(words: Sequence[str], seen: dict[str, Counter[str]]) -> dict[str, str]:
    usual = {word: seen[word].most_common(1)[0][0] for word in words if word in seen}
    return {word: spelling for word, spelling in usual.items() if spelling != word}
