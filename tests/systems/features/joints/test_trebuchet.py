"""A trebuchet: a tonne on a hinge whips a light arm, a lighter sling and a stone round in a second."""

import math

import pytest

import jostle
from joinery import UNDAMPED, Z, joint
from support import G, ball, cube, floor

PIVOT, LONG, SHORT, HANGER, SLING = 3.0, 4.0, 1.0, 0.8, 3.0
MASSES = {"arm": 40, "weight": 1000, "sling": 1, "stone": 10}
INERTIAS = {"arm": 40 * 25.04 / 12, "weight": 1000 * 0.72 / 12, "sling": 9.0025 / 12, "stone": 0.4 * 10 * 0.15**2}


def trebuchet(sling="rod", **body):
    """The arm points down to the left, and the sling lies under it on a smooth floor. It throws to the right."""
    tilt = math.asin((PIVOT - 0.15) / LONG)

    def on_arm(distance):
        return distance * math.cos(tilt), PIVOT + distance * math.sin(tilt), 0

    def keys(id):
        collider = {"friction": 0, "collides_with": []} if id == "sling" else {"friction": 0}
        return {"body": {"mass": MASSES[id], **UNDAMPED, **body}, "collider": collider}

    (x, y, _), tip = on_arm(SHORT), on_arm(-LONG)
    pouch = (tip[0] + SLING, 0.15, 0)
    objects = [
        floor(),
        cube("arm", on_arm((SHORT - LONG) / 2), (5, 0.2, 0.2), rotation=[0, 0, math.degrees(tilt)], **keys("arm")),
        cube("weight", (x, y - HANGER, 0), (0.6, 0.6, 0.6), **keys("weight")),
        ball("stone", pouch, 0.15, **keys("stone")),
        joint("hinge", "arm", None, (0, PIVOT, 0), "axle", axis=Z),
        joint("hinge", "weight", "arm", (x, y, 0), "hanger", axis=Z),
    ]
    if sling == "rope":
        return [*objects, joint("distance", "stone", "arm", tip, "pouch", limits=[-SLING, 0])]
    return [
        *objects,
        cube("sling", (tip[0] + SLING / 2, 0.15, 0), (SLING, 0.05, 0.05), **keys("sling")),
        joint("hinge", "sling", "arm", tip, "tip", axis=Z),
        joint("point", "stone", "sling", pouch, "pouch"),
    ]


def energy(game):
    parts = [thing for thing in game.objects() if thing.id in MASSES]
    return sum(
        part.mass * (G * part.position[1] + math.hypot(*part.velocity) ** 2 / 2)
        + INERTIAS[part.id] * part.angular_velocity[2] ** 2 / 2
        for part in parts
    )


def throw(game):
    """Lets go as the stone climbs at 45°. Gives its speed, and the share of the weight's fall that went missing."""
    stone, start, top = game.object("stone"), energy(game), game.object("weight").position[1]
    while not 0 < stone.velocity[1] < stone.velocity[0] or stone.position[1] < PIVOT:
        game.step()
        assert game.time < 2
    lost = (start - energy(game)) / (MASSES["weight"] * G * (top - game.object("weight").position[1]))
    speed = math.hypot(*stone.velocity)
    game.object("pouch").destroy()
    game.step()
    return speed, lost


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize("sling", ["rod", "rope"])
def test_it_keeps_its_energy_and_the_stone_flies_free(sling, locked):
    with jostle.Game({"objects": trebuchet(sling, lock_2d=locked)}) as game:
        speed, lost = throw(game)
        assert abs(lost) < 0.05
        # The weight can fall 1.7 m, which would give the stone alone 58 m/s.
        assert 45 < speed < 50
        x, y, _ = game.object("stone").velocity
        game.step(30)
        assert game.object("stone").velocity == pytest.approx((x, y - G / 2, 0), abs=0.05)
        assert not game.report()["warnings"]


def test_a_named_engine_throws_as_far_or_names_the_sling(play, engine):
    game = play(*trebuchet())
    speed, lost = throw(game)
    if engine == "bullet":
        (warning,) = game.report()["warnings"]
        assert '"sling" needs heavily loaded chains' in warning
    else:
        assert 45 < speed < 50 and abs(lost) < 0.05
