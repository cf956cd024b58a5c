import pytest

from jostle.runtime.window.pacing import AdaptiveQuality, FixedTimestep
from jostle.systems.rendering.quality import BEST, QUALITY_LEVELS
from support import DT, near


def taken(timestep, elapsed):
    return sum(1 for _ in timestep.steps(elapsed, DT))


@pytest.mark.parametrize("frame_rate", [7, 30, 60, 144, 1000])
def test_steps_and_the_fraction_add_up_to_the_time_that_has_passed(frame_rate):
    timestep, steps = FixedTimestep(clock=lambda: 0.0), 0
    for frame in range(1, 2 * frame_rate + 1):
        steps += taken(timestep, 1 / frame_rate)
        assert (steps + timestep.fraction) * DT == near(frame / frame_rate, 1e-6)
    assert steps == 120


def test_a_stall_is_dropped_and_not_made_up():
    timestep = FixedTimestep(clock=lambda: 0.0)
    assert [taken(timestep, 30.0), taken(timestep, DT)] == [15, 1]


def test_steps_slower_than_real_time_slow_the_game_and_not_the_frames():
    now, elapsed = 0.0, DT
    timestep = FixedTimestep(clock=lambda: now)
    for _ in range(50):
        started = now
        for _ in timestep.steps(elapsed, DT):
            now += 2.4 * DT
        elapsed = now - started
        assert elapsed <= 5 * DT


def test_quality_drops_for_many_slow_frames_but_not_for_one():
    adaptive = AdaptiveQuality(software=False)
    for seconds in (3.0, 0.01, 0.01, 2.0, 0.01):
        adaptive.note(seconds)
    assert adaptive.quality == BEST
    for _ in range(200):
        adaptive.note(0.1)
    assert adaptive.quality == QUALITY_LEVELS[-1]
