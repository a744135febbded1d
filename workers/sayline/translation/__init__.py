"""Translating a merged network, by choosing among its likeliest paths (Cattoni et al. 2007).

`sources` spells out the paths, `stand_ins` has `engine` translate them, and
`translator` picks one. `budget` bounds the work.
"""
