"""Fit within a cap on address space, such as a cluster sets with `ulimit -v`."""

import sys

_M_ARENA_MAX = -8


def spare_address_space() -> None:
    """Under a cap, have all threads share one heap. Call this before the first of them starts.

    Otherwise glibc reserves 64 MiB for each thread. It is hardly used, but counts against the cap.
    """
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has none.
            mallopt(_M_ARENA_MAX, 1)
