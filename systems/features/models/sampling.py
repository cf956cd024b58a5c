"""Poses from clips, for many objects and all of a clip's tracks at once."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from jostle.systems.assets.rig import NODE_WIDTH, ROTATION, Clip, Rig, Track
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots

_EARLY = 1e-6
"""Seconds by which a key may count as reached, since a file holds its times in single precision."""


class _Tracks:
    """Tracks of one width and interpolation, with all their keys in one table."""

    def __init__(self, tracks: Sequence[Track], timelines: Sequence[int]) -> None:
        self._first, self.timelines = tracks[0], np.array(timelines)
        self.columns = (np.array([[track.column] for track in tracks]) + np.arange(tracks[0].values.shape[2])).ravel()
        self._starts = np.cumsum([0, *(len(track.times) for track in tracks[:-1])])
        keys = np.concatenate([track.values for track in tracks])
        following = np.concatenate([part for track in tracks for part in (track.values[1:], track.values[-1:])])
        if self._first.interpolation == "CUBICSPLINE":
            gaps = np.concatenate([np.diff(track.times, append=track.times[-1]) for track in tracks])[:, None]
            start, leaving, end, arriving = keys[:, 1], keys[:, 2] * gaps, following[:, 1], following[:, 0] * gaps
            rise = end - start
            self._terms = [start, leaving, 3 * rise - 2 * leaving - arriving, leaving + arriving - 2 * rise]
        elif self._first.interpolation == "STEP":
            self._terms = [keys[:, 0]]
        elif self._first.is_rotation:
            self._terms = [keys[:, 0], *_arcs(keys[:, 0], following[:, 0])]
        else:
            self._terms = [keys[:, 0], following[:, 0] - keys[:, 0]]

    def at(self, keys: Slots, fractions: Array) -> Array:
        """Both are by object and then by track."""
        rows, fractions = keys + self._starts, fractions[..., None]
        terms = [term.take(rows, axis=0) for term in self._terms]
        if self._first.is_rotation and self._first.interpolation == "LINEAR":
            return _along_arcs(terms[0], terms[1], terms[2] * fractions)
        values = terms.pop()
        for term in reversed(terms):
            values *= fractions
            values += term
        return _unit(values) if self._first.is_rotation else values


class _Sampler:
    def __init__(self, rig: Rig, clip: Clip) -> None:
        self._still = rig.rest.copy()
        numbers: dict[bytes, int] = {}
        timelines: list[Array] = []
        alike: dict[object, tuple[list[Track], list[int]]] = {}
        for track in clip.tracks:
            # Exporters write a track for every part of every bone, and most never change.
            if track.interpolation != "CUBICSPLINE" and (track.values == track.values[0]).all():
                self._still[track.column : track.column + track.values.shape[2]] = track.values[0, 0]
                continue
            if (number := numbers.setdefault(track.times.tobytes(), len(timelines))) == len(timelines):
                timelines.append(track.times)
            tracks, own = alike.setdefault((track.is_rotation, track.interpolation, track.values.shape[2]), ([], []))
            tracks.append(track)
            own.append(number)
        self._groups = [_Tracks(*group) for group in alike.values()]
        if timelines:
            self._times, lengths = np.concatenate(timelines), list(map(len, timelines))
            self._firsts = np.cumsum([0, *lengths[:-1]])
            self._lasts = self._firsts + lengths - 1
            gaps = np.concatenate([np.diff(times, append=times[-1]) for times in timelines])
            self._rates = np.where(gaps > 0, 1 / np.maximum(gaps, 1e-30), 0.0)
            # Laid end to end, the timelines take one search.
            self._shifts = np.arange(len(timelines)) * (np.ptp(self._times) + 1)
            self._shifted = self._times + np.repeat(self._shifts, lengths)

    def at(self, times: Array) -> Array:
        poses = np.repeat(self._still[None], len(times), axis=0)
        if self._groups:
            found = self._shifted.searchsorted(times[:, None] + (self._shifts + _EARLY), side="right") - 1
            found = np.minimum(np.maximum(found, self._firsts), self._lasts)
            fractions = np.minimum(np.maximum((times[:, None] - self._times[found]) * self._rates[found], 0.0), 1.0)
            keys = found - self._firsts
            for group in self._groups:
                values = group.at(keys[:, group.timelines], fractions[:, group.timelines])
                poses[:, group.columns] = values.reshape(len(times), -1)
        return poses


_samplers: WeakKeyDictionary[Clip, _Sampler] = WeakKeyDictionary()


def sample(rig: Rig, names: Sequence[str | None], times: Array) -> Array:
    """A pose for each name and time. A name that is not a clip's gives the rest pose."""
    poses, rows = np.empty((len(names), len(rig.rest))), dict[str | None, list[int]]()
    for row, name in enumerate(names):
        rows.setdefault(name, []).append(row)
    for name, own in rows.items():
        if name is None or (clip := rig.clips.get(name)) is None:
            poses[own] = rig.rest
            continue
        if clip not in _samplers:
            _samplers[clip] = _Sampler(rig, clip)
        poses[own] = _samplers[clip].at(times[own])
    return poses


def blend(rig: Rig, start: Array, end: Array, weights: Array) -> Array:
    """Each pose some way from `start` to `end`."""
    poses = start + (end - start) * weights[:, None]
    turns = np.arange(len(rig.parents))[:, None] * NODE_WIDTH + np.arange(ROTATION.start, ROTATION.stop)
    sideways, angles = _arcs(first := start[:, turns], end[:, turns])
    poses[:, turns] = _along_arcs(first, sideways, angles * weights[:, None, None])
    return poses


def _arcs(start: Array, end: Array) -> tuple[Array, Array]:
    """For the shortest arcs between quaternions: a unit one at right angles to the start, and the angle."""
    cosines = arrays.dot(start, end)[..., None]
    across = (end - start * cosines) * np.where(cosines < 0, -1.0, 1.0)
    sines = arrays.lengths(across)[..., None]
    return across / np.maximum(sines, 1e-30), np.arctan2(sines, np.abs(cosines))


def _along_arcs(start: Array, sideways: Array, angles: Array) -> Array:
    turned: Array = start * np.cos(angles) + sideways * np.sin(angles)
    return turned


def _unit(quats: Array) -> Array:
    unit: Array = quats / np.maximum(arrays.lengths(quats), 1e-30)[..., None]
    return unit
