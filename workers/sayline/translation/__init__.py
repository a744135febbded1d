"""Translating a merged network, by choosing among its likeliest paths (Cattoni et al. 2007).

`sources` spells out the paths, `engine` translates them, and `translator` picks one.
"""
