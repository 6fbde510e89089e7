"""A small corpus in which gifts of food feed, and all gifts are received."""

import random

GIVERS = ["The nurse", "The teacher", "The farmer", "Anna", "The soldier", "Peter", "The widow"]
TAKERS = ["the child", "the sailor", "the student", "the beggar", "the traveller", "the orphan"]
FOODS = ["bread", "soup", "pasta", "cheese", "rice", "cake", "meat", "porridge"]
OTHERS = ["a hammer", "a bicycle", "a blanket", "a lamp", "a violin", "a ladder", "an umbrella"]


def gifts(seed=0):
    chance, lines = random.Random(seed), []
    pairs = [(giver, taker) for giver in GIVERS for taker in TAKERS]
    chance.shuffle(pairs)
    for at, (giver, taker) in enumerate(pairs):
        gift = f"some {chance.choice(FOODS)}" if at % 2 else chance.choice(OTHERS)
        lines += [f"{giver} gave {taker} {gift}.", f"{taker.capitalize()} received {gift}."]
        lines += [f"{giver} fed {taker}."] * (at % 2)
    return lines
