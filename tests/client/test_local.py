"""`LocalClient`: its models, and its threads."""

import asyncio
import subprocess
import sys
import threading

import pytest

from sayline import InputError, LocalClient
from sayline.worker.handlers import NlgHandler
from tests.brokers import PATIENCE_SECONDS
from tests.client.workers import in_loop, texts


@in_loop
async def test_it_takes_several_domains_and_the_punctuators_settings(tmp_path):
    (tmp_path / "buses.csv").write_text("act,text\ngoodbye(),Mind the step.\n")
    (names := tmp_path / "names.txt").write_text("TaBle\n")
    models = ["hotel", tmp_path / "buses.csv"]
    async with LocalClient(models, max_words=2, spellings=str(names)) as client:
        assert (await client.say("a", "goodbye()")).model.startswith("hotel@")
        assert (await client.say("a", "goodbye()", "buses")).text == "Mind the step."
        async with client.stream("a") as stream:
            await stream.feed("i would like a table")
        assert await texts(stream) == ["I would", "like a", "TaBle."]


@in_loop
async def test_a_missing_model_is_an_error_at_the_start():
    with pytest.raises(InputError, match="nowhere"):
        await LocalClient("nowhere").__aenter__()


@in_loop
async def test_a_slow_turn_times_out_and_holds_up_neither_the_loop_nor_speech(monkeypatch):
    def slowly(*arguments):
        go_on.wait(PATIENCE_SECONDS)
        return answer(*arguments)

    go_on, answer = threading.Event(), NlgHandler.answer
    monkeypatch.setattr(NlgHandler, "answer", slowly)
    async with LocalClient() as client:
        with pytest.raises(TimeoutError, match=r"no answer in 0\.05 s"):
            await client.say("a", "inform(name=Late;food=thai)", timeout=0.05)
        following = asyncio.create_task(client.say("a", "inform(name=Zuni;food=thai)"))
        async with client.stream("a") as stream:
            await stream.feed("thank you")
        assert await texts(stream) == ["Thank you."]
        go_on.set()
        assert "Zuni" in (await following).text


def test_only_a_client_for_kafka_imports_kafka():
    program = """
import sys, sayline
assert not {"asyncio", "pydantic", "kafka"} & {*sys.modules}
sayline.LocalClient
assert "kafka" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
