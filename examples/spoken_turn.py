"""One spoken turn, with no broker or network: a question in one sound file, the answer in another.

PocketSphinx recognises the speech, and Flite (`apt install flite`) speaks the answer.
"""

import asyncio
import io
import subprocess
import sys
from collections.abc import Iterator

import soundfile
from pocketsphinx import Decoder, Segmenter

import sayline

SAMPLE_RATE = 16_000
RESTAURANTS = {
    "italian": ("Casa Mia", "01223 902112"),
    "chinese": ("Golden Wok", "01223 350688"),
}


def recognise(recording: str) -> Iterator[str]:
    """Yield the words of each stretch of speech between pauses."""
    samples, rate = soundfile.read(recording, dtype="int16")
    if rate != SAMPLE_RATE or samples.ndim != 1:
        sys.exit(f"{recording}: convert it to 16 kHz mono")
    decoder = Decoder(loglevel="ERROR")
    # Add a second of silence: the segmenter yields a stretch of speech only when silence follows.
    for speech in Segmenter().segment(io.BytesIO(samples.tobytes() + bytes(2 * SAMPLE_RATE))):
        decoder.start_utt()
        decoder.process_raw(speech.pcm, full_utt=True)
        decoder.end_utt()
        if hypothesis := decoder.hyp():
            yield hypothesis.hypstr


def choose_act(heard: str) -> str:
    """The dialogue policy: name a restaurant for the food that was asked for, or ask which food."""
    for food, (name, phone) in RESTAURANTS.items():
        if food in heard.lower():
            return f"inform(name='{name}';food={food};phone='{phone}')"
    return "?request(food)"


def synthesise(speech: str, path: str) -> None:
    subprocess.run(["flite", "-voice", "rms", "-t", speech, "-o", path], check=True)


async def main(question: str, answer: str) -> None:
    async with sayline.LocalClient() as client:
        async with client.stream("call") as stream:
            for words in recognise(question):
                await stream.feed(words)
        heard = " ".join([sentence.text async for sentence in stream])
        act = choose_act(heard)
        response = await client.say("call", act)
    synthesise(response.speech or "", answer)
    print(f"heard: {heard}\nact:   {act}\nsaid:  {response.text}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(f"usage: {sys.argv[0]} QUESTION.wav ANSWER.wav")
    asyncio.run(main(*sys.argv[1:]))
