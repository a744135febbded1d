"""Translating a punctuated network by choosing among its likeliest paths (Cattoni et al. 2007).

Begin with `translator`, which has the steps. `sources` writes the paths as text, and `stand_ins`
has the `engine` translate them, within `limits`. `networks` reads networks from files and gives
times to their translations.
"""
