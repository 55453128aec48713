"""Tell that a file is untouched without reading it, as git's index does."""

import os

Stamp = tuple[int, int, int, int]
"""A file's size, inode, time of modification and time of change. No program can set the last."""


def stamp_of(status: os.stat_result) -> Stamp:
    """Return the stamp of the file that has this status."""
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def is_settled(stamp: Stamp, now: int) -> bool:
    """Return whether a change at `now` or later would give another stamp.

    A file system's clock moves in ticks, and two changes within one leave the same times.
    """
    return stamp[2] < now and stamp[3] < now
