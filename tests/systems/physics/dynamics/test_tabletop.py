"""A pool break and a marble run, at life size."""

import math

import pytest

from support import G, ball, block, near


@pytest.mark.parametrize("gap", [0, 0.0002])
def test_a_pool_break_scatters_the_rack_and_stays_on_the_table(play, engine, gap):
    radius, flat = 0.0286, engine == "pymunk"

    def place(x, across, up):
        """pymunk sees the table from above."""
        return (x, across, up) if flat else (x, up, across)

    def pool_ball(id, x, across, speed=0):
        body = {"mass": 0.17, "velocity": [speed, 0, 0]}
        return ball(id, place(x, across, 0), radius, body=body, collider={"restitution": 0.95, "friction": 0.05})

    cushion, pitch = {"collider": {"restitution": 0.8, "friction": 0.2}}, 2 * radius + gap
    table = [block(f"end{side}", place(1.295 * side, 0, 0), place(0.05, 1.4, 0.08), **cushion) for side in (-1, 1)]
    table += [block(f"side{side}", place(0, 0.66 * side, 0), place(2.7, 0.05, 0.08), **cushion) for side in (-1, 1)]
    table += [] if flat else [block("bed", (0, -radius - 0.02, 0), (2.7, 0.04, 1.4), collider={"friction": 0.8})]
    spots = [(0.635 + row * pitch * 3**0.5 / 2, (n - row / 2) * pitch) for row in range(5) for n in range(row + 1)]
    balls = [pool_ball(f"b{n}", *spot) for n, spot in enumerate(spots)] + [pool_ball("cue", -0.635, 0.003, 10)]
    physics = {"gravity": [0, 0 if flat else -G, 0], "bounce_threshold": 0.05}
    game = play(*table, *balls, physics=physics, all_contacts=False)
    bodies, energies = [game.object(each["id"]) for each in balls], []
    for _ in range(60):
        game.step()
        energies.append(
            sum(math.hypot(*b.velocity) ** 2 + 0.4 * (radius * math.hypot(*b.angular_velocity)) ** 2 for b in bodies)
        )
        for body in bodies:
            x, across, up = place(*body.position)
            assert abs(x) < 1.27 - radius / 2 and abs(across) < 0.635 - radius / 2 and -0.003 < up < radius
    assert all(later < earlier * 1.01 for earlier, later in zip([100, *energies], energies, strict=False))
    assert energies[11] > 55
    assert (
        sum(math.dist(body.position, each["position"]) > 2 * radius for body, each in zip(bodies, balls, strict=True))
        >= 11
    )
    assert not game.journal.warnings


def test_marbles_run_down_a_zigzag_of_thin_ramps_in_order(play):
    radius, slope, wood = 0.008, 10, {"collider": {"friction": 0.5}}
    glass = {"collider": {"friction": 0.5, "restitution": 0.5}}
    ramps = [
        block(
            f"ramp{n}", (-0.025 * side, 0.4 - 0.12 * n, 0), (0.41, 0.004, 0.1), rotation=[0, 0, -slope * side], **wood
        )
        for n, side in enumerate((1, -1, 1))
    ]
    frame = [block(f"wall{side}", (0.222 * side, 0.25, 0), (0.004, 0.6, 0.1), **wood) for side in (-1, 1)]
    frame.append(block("tray", (0, -0.002, 0), (0.5, 0.004, 0.1), **wood))
    frame += [block(f"glass{side}", (0, 0.25, 0.052 * side), (0.5, 0.6, 0.004), **wood) for side in (-1, 1)]
    tilt = math.radians(slope)
    starts = [
        (x, 0.4 - (x + 0.025) * math.tan(tilt) + (radius + 0.002) / math.cos(tilt), 0) for x in (-0.2, -0.17, -0.14)
    ]
    marbles = [ball(f"m{n}", start, radius, **glass) for n, start in enumerate(starts)]
    game = play(*ramps, *frame, *marbles, physics={"bounce_threshold": 0.2}, all_contacts=False)
    bodies, visited = [game.object(each["id"]) for each in marbles], set()
    game.step(30)
    for body in bodies:
        assert math.hypot(*body.velocity) == pytest.approx(5 / 7 * G * math.sin(tilt) / 2, rel=0.05)
    for _ in range(240):
        game.step()
        for body, start in zip(bodies, starts, strict=True):
            x, y, _ = body.position
            assert abs(x) < 0.22 and y > 0
            assert y + math.hypot(*body.velocity) ** 2 / (2 * G) < start[1] + 0.002
            visited |= {(body.id, round((0.41 - y) / 0.12))} if abs(x) < 0.02 else set()
    assert visited >= {(body.id, level) for body in bodies for level in (1, 2)}
    assert [body.position.y for body in bodies] == near([radius] * 3, 0.002)
