"""Poses from clips, for many objects and all of a clip's tracks at once.

The objects are the last axis of every array, since numpy is slow along an axis as short as a vector.
"""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from jostle.systems.assets.rig import NODE_WIDTH, ROTATION, Clip, Rig, Track
from jostle.systems.base.arrays import Array, Slots

_EARLY = 1e-6
"""Seconds by which a key may count as reached, since a file holds its times in single precision."""


class _Tracks:
    """Tracks of one width and interpolation, with all their keys in one table."""

    def __init__(self, tracks: Sequence[Track], timelines: Sequence[int], dtype: Any) -> None:
        self._first, self.timelines = tracks[0], np.array(timelines)
        self.rows = np.add.outer(np.arange(tracks[0].values.shape[2]), [track.row for track in tracks])
        self._starts = np.cumsum([0, *(len(track.times) for track in tracks[:-1])])[:, None]
        keys = np.concatenate([track.values for track in tracks]).transpose(1, 2, 0)
        after = [part for track in tracks for part in (track.values[1:], track.values[-1:])]
        following = np.concatenate(after).transpose(1, 2, 0)
        if self._first.interpolation == "CUBICSPLINE":
            gaps = np.concatenate([np.diff(track.times, append=track.times[-1]) for track in tracks])
            start, leaving, rise, arriving = keys[1], keys[2] * gaps, following[1] - keys[1], following[0] * gaps
            terms = [start, leaving, 3 * rise - 2 * leaving - arriving, leaving + arriving - 2 * rise]
        elif self._first.interpolation == "STEP":
            terms = [keys[0]]
        elif self._first.is_rotation:
            terms = [keys[0], *_arcs(keys[0], following[0])]
        else:
            terms = [keys[0], following[0] - keys[0]]
        self._terms = [np.ascontiguousarray(term, dtype) for term in terms]
        """Of each key's polynomial, lowest first; or its quaternion and its arc."""

    def at(self, keys: Slots, fractions: Array) -> Array:
        """Both are by track and then by object."""
        places = keys + self._starts
        terms = [term.take(places, axis=1) for term in self._terms]
        if self._first.is_rotation and self._first.interpolation == "LINEAR":
            return _along_arcs(terms[0], terms[1], terms[2] * fractions)
        values: Array = terms.pop()
        for term in reversed(terms):
            values *= fractions
            values += term
        if self._first.is_rotation:
            values /= np.maximum(np.sqrt(_dot(values, values)), 1e-30)
        return values


class _Sampler:
    def __init__(self, rig: Rig, clip: Clip, dtype: Any) -> None:
        self._still = rig.rest.astype(dtype)
        numbers: dict[bytes, int] = {}
        timelines: list[Array] = []
        alike: dict[object, tuple[list[Track], list[int]]] = {}
        for track in clip.tracks:
            # Exporters write a track for every part of every bone, and most never change.
            if track.interpolation != "CUBICSPLINE" and (track.values == track.values[0]).all():
                self._still[track.row : track.row + track.values.shape[2]] = track.values[0, 0]
                continue
            if (number := numbers.setdefault(track.times.tobytes(), len(timelines))) == len(timelines):
                timelines.append(track.times)
            tracks, own = alike.setdefault((track.is_rotation, track.interpolation, track.values.shape[2]), ([], []))
            tracks.append(track)
            own.append(number)
        self._groups = [_Tracks(*group, dtype) for group in alike.values()]
        if timelines:
            self._times, lengths = np.concatenate(timelines), list(map(len, timelines))
            self._lasts = np.cumsum(lengths)[:, None] - 1
            self._firsts = self._lasts + 1 - np.array(lengths)[:, None]
            gaps = np.concatenate([np.diff(times, append=times[-1]) for times in timelines])
            self._rates = np.where(gaps > 0, 1 / np.maximum(gaps, 1e-30), 0.0)
            # Laid end to end, the timelines take one search.
            self._shifts = np.arange(len(timelines))[:, None] * (np.ptp(self._times) + 1)
            self._shifted = self._times + np.repeat(self._shifts, lengths) - _EARLY

    def write(self, times: Array, poses: Array) -> None:
        poses[:] = self._still[:, None]
        if self._groups:
            found = self._shifted.searchsorted(times + self._shifts, side="right") - 1
            found = np.minimum(np.maximum(found, self._firsts), self._lasts)
            fractions = np.minimum(np.maximum((times - self._times[found]) * self._rates[found], 0.0), 1.0)
            keys, fractions = found - self._firsts, fractions.astype(poses.dtype)
            for group in self._groups:
                poses[group.rows] = group.at(keys[group.timelines], fractions[group.timelines])


_samplers: WeakKeyDictionary[Clip, dict[Any, _Sampler]] = WeakKeyDictionary()


def sample(rig: Rig, names: Sequence[str | None], times: Array, dtype: Any = float) -> tuple[Array, Slots]:
    """A pose for each name and time, and the column that each is in. What is not a clip's name gives the rest pose."""
    players: dict[str | None, list[int]] = {}
    for index, name in enumerate(names):
        players.setdefault(name, []).append(index)
    order = np.array([index for own in players.values() for index in own])
    poses, times, span = np.empty((len(rig.rest), len(names)), dtype), times[order], slice(0, 0)
    for name, own in players.items():
        part = poses[:, (span := slice(span.stop, span.stop + len(own)))]
        if name is None or (clip := rig.clips.get(name)) is None:
            part[:] = rig.rest[:, None]
            continue
        if dtype not in (known := _samplers.setdefault(clip, {})):
            known[dtype] = _Sampler(rig, clip, dtype)
        known[dtype].write(times[span], part)
    return poses, order.argsort()


def blend(rig: Rig, start: Array, end: Array, weights: Array) -> Array:
    """Each pose some way from `start` to `end`."""
    weights = weights.astype(start.dtype)
    poses = start + (end - start) * weights
    count = len(rig.parents)
    first, last, turns = (
        each[: count * NODE_WIDTH].reshape(count, NODE_WIDTH, len(weights))[:, ROTATION].swapaxes(0, 1)
        for each in (start, end, poses)
    )
    sideways, angles = _arcs(first, last)
    turns[:] = _along_arcs(first, sideways, angles * weights)
    return poses


def _arcs(start: Array, end: Array) -> tuple[Array, Array]:
    """For the shortest arcs between quaternions: a unit one at right angles to the start, and the angle."""
    cosines = _dot(start, end)
    across = end - start * cosines
    sines = np.sqrt(_dot(across, across))
    return across / np.copysign(np.maximum(sines, 1e-30), cosines), np.arctan2(sines, np.abs(cosines))[None]


def _along_arcs(start: Array, sideways: Array, angles: Array) -> Array:
    turned: Array = start * np.cos(angles) + sideways * np.sin(angles)
    return turned


def _dot(one: Array, other: Array) -> Array:
    products: Array = np.einsum("i...,i...->...", one, other)
    return products
