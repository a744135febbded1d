"""Keeping a long-running process's memory level, and its garbage collection cheap."""

import ctypes
import gc
import platform

OBJECTS_BETWEEN_COLLECTIONS = 100_000

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8  # the setting's number in malloc.h


def use_one_arena() -> None:
    """Make all threads allocate from glibc's main arena. Call it before any thread starts.

    Every Kafka client has a thread. An arena of its own would stay as large as the largest fetch,
    long after the client has closed, and `release_memory` could not shrink it.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def tune_garbage_collector() -> None:
    """Make the collector skip the models, and run less often. Call it once they are loaded.

    They stay for good, and a batch's objects form no cycles. With the default settings, searching
    both for garbage takes a quarter of a backlog's time.
    """
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def release_memory() -> None:
    """Give the system back what closed clients and large messages took.

    A closed client is a cycle of old objects, which the collector may never come round to. And
    glibc keeps what is freed until it is asked for it.
    """
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
