"""Finding many keys at once in a sorted array."""

import numpy as np

from sayline.punctuation.model import Ids, Mask

_SLOTS_A_KEY = 4
_SHARED = -2


class KeyIndex:
    """A hash table. The few keys that share a slot are left to a binary search."""

    def __init__(self, keys: Ids) -> None:
        self._keys = keys
        self._places = np.zeros(_SLOTS_A_KEY * len(keys) + 1, np.int32)
        slots, places = keys % len(self._places), np.arange(len(keys), dtype=np.int32)
        self._places[slots] = places
        self._places[slots[self._places[slots] != places]] = _SHARED

    def find(self, wanted: Ids) -> tuple[Ids, Mask]:
        """A place for each key, and whether it is the key's. If not, the key is nowhere."""
        places = self._places.take(wanted % len(self._places)).astype(np.int64)
        [shared] = (places.ravel() == _SHARED).nonzero()
        places.put(shared, self._keys[:-1].searchsorted(wanted.take(shared)))
        return places, self._keys.take(places) == wanted
