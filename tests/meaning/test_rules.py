from collections import Counter
from random import Random

import pytest

from sayline_schemas.acts import parse_acts
from tests.meaning.planted import KINDS, plant
from tests.meaning.random_acts import random_acts, signature, training_acts
from tests.meaning.rules import errors

# A line names a domain and a turn. The texts under it are right (+) or wrong (-).
CASES = """
restaurant inform(name=Blue Door;pricerange=cheap;kidsallowed=no)
+ Blue Door is a nice restaurant. The price range is cheap. It does not allow children.
+ Children aren't welcome at Blue Door, which is inexpensive.
- Blue Door is cheap and allows children.
- Blue Door is not cheap and does not allow children.
- Blue Door is cheap, cheap and not for children.
- Blue Door is a cheap thai place that does not allow children.
restaurant inform(name=Blue Door;phone=4155550100;postcode=94000)
+ The phone number of Blue Door is 4155550100 and its postcode is 94000.
- The phone number of Blue Door is 94000 and its postcode is 4155550100.
restaurant inform(name=Blue Door;area=old town;near=the pier;goodformeal=lunch;food=thai)
+ Blue Door, in old town near the pier, serves thai food and is good for lunch.
+ This is Blue Door. The area is old town. It is near the pier. It is good for lunch and is thai.
- Blue Door, near old town in the pier, serves thai food and is good for lunch.
restaurant inform_count(count=7;type=restaurant;kidsallowed=dont_care;food=dont_care;near=dont_care)
+ There are 7 matches. Children, the food and what it is near do not matter.
+ There are 7 if you do not care about the food, what it is near or whether it allows children.
- There are 7 restaurants that allow children if you do not care about food or what it is near.
restaurant ?request(food)
+ What would you like to eat?
- Which area would you like?
restaurant ?select(kidsallowed=yes;kidsallowed=no)
+ Should it allow children or not?
+ Do you want one that allows children, or one that does not allow children?
- Should it allow children?
restaurant ?select(pricerange=cheap;pricerange=dont_care)
+ Do you want a cheap one, or does the price not matter?
- Do you want a cheap one?
restaurant inform(name=Blue Door;food!=thai)
+ Blue Door does not serve thai food.
- Blue Door serves thai food.
hotel inform(name=Elm Lodge;phone=none;hasinternet=yes;dogsallowed=no)
+ Elm Lodge has internet. It does not allow dogs. I do not know the phone.
+ I don't have a phone number for Elm Lodge, but it has wifi and dogs are not allowed.
- Elm Lodge has internet and does not allow dogs.
- Elm Lodge has no internet and allows dogs. I do not know the phone.
hotel inform(name=Elm Lodge;dogsallowed=no;acceptscreditcards=no)
+ Elm Lodge does not allow dogs or accept credit cards.
- Elm Lodge does not allow dogs and accepts credit cards.
hotel inform_count(count=7;type=hotel;dogsallowed=dont_care;hasinternet=yes)
+ There are 7 matches where each has internet. It does not matter whether it allows dogs.
+ There are 7 hotels with internet if dogs do not matter.
+ If you don't care about dogs, there are 7 hotels that have internet.
- There are 7 hotels that allow dogs if you do not care about internet.
- There are 7 hotels if you do not care about dogs or internet.
hotel inform_no_match(dogsallowed=yes;pricerange=pricey)
+ There is no match that allows dogs and is pricey.
+ No pricey hotel allows dogs.
- There is a pricey hotel that allows dogs.
- There is no pricey hotel that does not allow dogs.
hotel inform_only_match(name=Elm Lodge;hasinternet=no)
+ The only match that has no internet is Elm Lodge.
+ There are no hotels without internet except Elm Lodge.
- Elm Lodge has no internet.
laptop inform(name=Zed 5;driverange=small;batteryrating=good;isforbusinesscomputing=false)
+ Zed 5 is a good laptop for home use, with a small drive and a good battery rating.
+ Zed 5 is not for business computing. The drive range is small. The battery rating is good.
- Zed 5 is not for business computing. The drive range is good. The battery rating is small.
- Zed 5 is for business, with a small drive and a good battery.
- Zed 5 is for home use, with a small drive, a good battery and a warranty.
laptop ?compare(name=Zed 5;memory=4 gb;weight=2 kg;name=Yon 6;memory=8 gb;weight=3 kg)
+ Zed 5 has 4 gb of memory and weighs 2 kg. Yon 6 has 8 gb of memory and weighs 3 kg. Which one?
+ The 3 kg Yon 6 has 8 gb of memory, while the 2 kg Zed 5 has 4 gb.
+ Zed 5 has 4 gb of memory and weighs 2 kg. With a 3 kg weight, the Yon 6 has 8 gb of memory.
- Zed 5 has 8 gb of memory and weighs 2 kg, while Yon 6 has 4 gb of memory and weighs 3 kg.
laptop ?compare(name=Zed 5;isforbusinesscomputing=true;name=Yon 6;isforbusinesscomputing=false)
+ Zed 5 is for business computing, while Yon 6 is not.
- Zed 5 is not for business computing, while Yon 6 is for business computing.
laptop inform_all(type=laptop;family=tecra;weightrange=light weight)
+ This goes for all of them. The family is tecra. The weight range is light weight.
- A tecra is light weight.
laptop inform_no_info(memory=none;design=none)
+ I do not know the memory. I do not know the design.
- I have no information on the memory.
tv inform_count(count=2;type=television;hdmiport=2;ecorating=a;hasusbport=false;family=dontcare)
+ There are 2 televisions in any family with 2 hdmi ports, an a eco rating and no usb port.
+ There are 2 without usb. The hdmi port is 2. The eco rating is a. The family does not matter.
- There are 2 televisions in any family with 2 hdmi ports, an a+ eco rating and no usb port.
- There are 2 televisions in any family with 2 hdmi ports, an a eco rating and a usb port.
tv suggest(screensizerange=small;screensizerange=medium;screensizerange=large)
+ Would you like a small, medium or large screen?
- Would you like a small or large screen?
e2e inform(name=The Oak;eatType=pub;customer rating=high;priceRange=cheap;familyFriendly=no)
+ The Oak is a highly rated pub with low prices. It isn't family-friendly.
+ The Oak is a pub for adults only. The customer rating is high. The price range is cheap.
- The Oak is a pub with a low rating and high prices. It isn't family-friendly.
- The Oak is a cheap, highly rated, family-friendly pub.
e2e inform(name=The Oak;near=Tom's Deli;area=riverside;customer rating=3 out of 5)
+ The Oak, rated three stars, is by the river near Tom's Deli.
- Tom's Deli, rated 3 out of 5, is by the river near The Oak.
dstc2 request(area)|impl-conf(food=thai)
+ Some restaurants serve thai food. Which part of town suits you?
- Some restaurants serve thai food. Which price range suits you?
dstc2 canthelp(food=thai)|canthelp.exception(name=the oak)
+ I know of no other thai restaurant.
- I know of no thai restaurant.
dstc2 select(area=east)|select(area=dontcare)
+ Shall I look in the east, or is any area fine?
- Shall I look in the east or the west?
"""


def cases(mark):
    for line in CASES.strip().splitlines():
        head, rest = line.split(" ", 1)
        if head not in "+-":
            domain, acts = head, parse_acts(rest)
        elif head == mark:
            yield pytest.param(domain, acts, rest, id=rest)


@pytest.mark.parametrize(("domain", "acts", "text"), list(cases("+")))
def test_a_right_text_passes(domain, acts, text):
    assert errors(domain, acts, text) == []


@pytest.mark.parametrize(("domain", "acts", "text"), list(cases("-")))
def test_a_wrong_text_is_flagged(domain, acts, text):
    assert errors(domain, acts, text)


def test_every_planted_error_is_found():
    planted = Counter()
    for seed in range(5):
        for domain, acts, text in (case.values for case in cases("+")):
            for kind, wrong_acts, wrong_text in plant(domain, acts, text, Random(seed)):
                planted[kind] += 1
                assert errors(domain, wrong_acts, wrong_text), (kind, wrong_acts, wrong_text)
    assert all(planted[kind] >= 30 for kind in KINDS)


@pytest.mark.parametrize("domain", ["restaurant", "hotel", "laptop", "tv"])
def test_random_acts_are_seeded_and_mostly_unseen(domain, data):
    turns = random_acts(domain, data, 300, seed=1)
    seen = {signature(act) for act in training_acts(domain, data)}
    assert turns == random_acts(domain, data, 300, seed=1)
    assert sum(signature(act) not in seen for (act,) in turns) > 0.6 * len(turns)
