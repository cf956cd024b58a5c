import pytest

from jostle.runtime.window.pacing import Governor, Pacer
from jostle.systems.rendering.quality import BEST, LADDER
from support import DT, near


def taken(pacer, elapsed):
    return sum(1 for _ in pacer.steps(elapsed, DT))


@pytest.mark.parametrize("frame_rate", [7, 30, 60, 144, 1000])
def test_steps_and_the_fraction_add_up_to_the_time_that_has_passed(frame_rate):
    pacer, steps = Pacer(clock=lambda: 0.0), 0
    for frame in range(1, 2 * frame_rate + 1):
        steps += taken(pacer, 1 / frame_rate)
        assert (steps + pacer.fraction) * DT == near(frame / frame_rate, 1e-6)
    assert steps == 120


def test_a_stall_is_dropped_and_not_made_up():
    pacer = Pacer(clock=lambda: 0.0)
    assert [taken(pacer, 30.0), taken(pacer, DT)] == [15, 1]


def test_steps_slower_than_real_time_slow_the_game_and_not_the_frames():
    now, elapsed = 0.0, DT
    pacer = Pacer(clock=lambda: now)
    for _ in range(50):
        started = now
        for _ in pacer.steps(elapsed, DT):
            now += 2.4 * DT
        elapsed = now - started
        assert elapsed <= 5 * DT


def test_quality_drops_for_many_slow_frames_but_not_for_one():
    governor = Governor(software=False)
    for seconds in (3.0, 0.01, 0.01, 2.0, 0.01):
        governor.note(seconds)
    assert governor.quality == BEST
    for _ in range(200):
        governor.note(0.1)
    assert governor.quality == LADDER[-1]
