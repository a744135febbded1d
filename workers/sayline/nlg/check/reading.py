"""A wording is read a sentence at a time, and each sentence from left to right."""

from sayline.nlg.check.cues import take_word
from sayline.nlg.check.lexicon import Lexicon
from sayline.nlg.check.listener import Listener, Reading
from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.clauses import clauses, sentences
from sayline.nlg.meaning import ASKED, Words


def read(words: Words, lexicon: Lexicon) -> Reading:
    reading = Reading()
    denied = False
    for sentence in sentences(lexicon.tag(words)):
        part = _read_sentence(sentence, lexicon)
        if part.mentions and reading.mentions and (denied or "denial" in part.traits):
            reading.doubts.append("some facts stand outside the denial")
        denied |= "denial" in part.traits
        reading.mentions += part.mentions
        reading.traits |= part.traits
        reading.doubts += part.doubts
    if denied and not reading.mentions:
        reading.doubts.append("it denies nothing")
    return reading


def _read_sentence(sentence: Words, lexicon: Lexicon) -> Reading:
    """Until its end, yes and no are those of the thing named: of smoking, not of `no_smoking`."""
    listener = Listener(list(clauses(sentence)), lexicon)
    for at, clause in enumerate(listener.clauses):
        listener.enter(at)
        for position in range(len(clause.words)):
            take_word(listener, clause.words, position)
        listener.leave()
    reading = listener.finish()
    for mention in reading.mentions:
        mention.value = lexicon.domain.slot(mention.slots[0]).of_named(mention.value)
    if english.is_question(sentence):
        reading.traits.add("question")
    elif any(mention.value == ASKED for mention in reading.mentions):
        reading.doubts.append("it names a slot without saying its value")
    return reading
