"""Every text that could be served, held against the separate rules. `-s` shows the figures."""

import random
from collections import Counter

import pytest

from sayline import Generator
from sayline.models import open_model
from sayline.nlg.corpus import Row, read_rows
from sayline.nlg.model import KIND, Model, read_domain
from sayline_schemas.acts import format_acts
from sayline_training.nlg.delexicalise import delexicalise
from sayline_training.nlg.rnnlg_scores import Benchmark
from tests.meaning import rules, services
from tests.meaning.planted import plant
from tests.meaning.random_acts import random_acts
from tests.support import ROOT, run

LEAST_BLEU = {"restaurant": 0.76, "hotel": 0.84, "laptop": 0.50, "tv": 0.51}
SERVICES = {
    "Banks_1": "banks",
    "Buses_1": "buses",
    "Services_3": "doctors",
    "Flights_1": "flights",
    "RentalCars_1": "cars",
}
slow = pytest.mark.slow


def judge(domain, generator, turns, most_plain):
    errors = services.errors if domain in SERVICES else rules.errors
    served = [generator.alternatives(acts) for acts in turns]
    pairs = {(acts, each.text) for acts, some in zip(turns, served, strict=True) for each in some}
    wrong = [
        (format_acts(a), text, found) for a, text in pairs if (found := errors(domain, a, text))
    ]
    plain = sum("plain" in some[0].origins for some in served) / len(turns)
    print(f"\n{domain}: {len(pairs)} texts, {len(wrong)} wrong, {plain:.2%} plain")
    assert not wrong, "\n".join(map(str, sorted(wrong)))
    assert plain <= most_plain
    return served


@pytest.mark.parametrize(
    "domain", ["restaurant", "hotel", *(pytest.param(d, marks=slow) for d in ("laptop", "tv"))]
)
def test_the_benchmark(data, domain):
    rows = read_rows(data / "rnnlg" / domain / "test.json")
    served = judge(domain, Generator.load(domain), [row.acts for row in rows], 0.05)
    report = Benchmark(rows).score([[each.raw for each in some] for some in served])
    print(f"BLEU {report.top1.bleu:.4f} {report.top5.bleu:.4f}, five: {report.five_distinct:.1%}")
    assert report.top5.values_missing.count == 0
    assert report.top1.bleu >= LEAST_BLEU[domain]


@pytest.mark.parametrize("count", [100, pytest.param(2000, marks=slow)])
@pytest.mark.parametrize("domain", LEAST_BLEU)
def test_random_acts(data, domain, count):
    judge(domain, Generator.load(domain), random_acts(domain, data, count, seed=1), 0.3)


@slow
@pytest.mark.parametrize(
    ("domain", "training", "test"),
    [
        ("e2e", "e2e/devel-fixed.no-ol.csv", "e2e/test-fixed.csv"),
        ("dstc2", "dstc2/dev.jsonl.xz", "dstc2/dev.jsonl.xz"),
    ],
)
def test_a_model_trained_on_another_corpus(data, tmp_path, domain, training, test):
    run("sayline-train", "nlg", data / training, "--out", tmp_path, timeout=1800, check=True)
    most_plain = 0.1 if domain == "e2e" else 0.05
    judge(
        domain, Generator.load(tmp_path), [row.acts for row in read_rows(data / test)], most_plain
    )


@pytest.mark.parametrize("domain", LEAST_BLEU)
def test_the_check_finds_planted_errors(data, domain):
    generator, chooser = Generator.load(domain), random.Random(1)
    folder = open_model(domain, [KIND])
    known = read_domain(folder)
    check = Model(folder, known).check
    planted, missed = Counter(), []
    for acts in random_acts(domain, data, 100, seed=2):
        right = generator.generate(acts)
        if right.source == "model":
            for kind, wrong_acts, text in plant(domain, acts, right.text, chooser):
                (example,) = delexicalise([Row(wrong_acts, text, "")], known)
                planted[kind] += 1
                if not example.doubt and not check.faults(example.words, example.meaning):
                    missed.append((kind, format_acts(wrong_acts), text))
    print(f"\n{domain}: planted {dict(planted)}, missed {len(missed)}")
    assert len(planted) == 4
    assert missed == []


@slow
@pytest.mark.parametrize("service", SERVICES)
def test_a_model_trained_on_a_service(data, tmp_path, service):
    training, test = (data / f"sgd/{service}-{part}.jsonl.xz" for part in ("train", "test"))
    run("sayline-train", "nlg", training, "--out", tmp_path, timeout=1800, check=True)
    judge(service, Generator.load(tmp_path), [row.acts for row in read_rows(test)], 0.05)


@pytest.mark.parametrize(("service", "name"), SERVICES.items())
def test_a_page_of_examples_says_a_whole_service(data, service, name):
    file = ROOT / f"examples/domains/{name}.csv"
    assert len(read_rows(file)) <= 40
    turns = [row.acts for row in read_rows(data / f"sgd/{service}-test.jsonl.xz")]
    judge(service, Generator.load(file), turns, 0.05)
