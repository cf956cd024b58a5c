"""A few bodies are handled in plain arithmetic, and many in arrays. Each must move the same either way."""

import pytest

from support import NO_GRAVITY, ball, cube, lua, near

STEERING = lua("function update() gameObject.setLinearVelocity(math.sin(3 * game.getTime()), 1, 0) end")
SPIN = {"angular_velocity": [0, 0, 2]}
KINDS = {
    "damped": ball(body={"velocity": [1, 0, 0], "linear_damping": 0.5, **SPIN}),
    "falling asleep": ball(body={"velocity": [0.1, 0, 0], "linear_damping": 30}),
    "off balance": cube(body={"center_of_mass": [0.2, 0.1, 0], **SPIN}),
    "steered": ball(body={"lock_rotation": True}, script=STEERING),
    "kinematic": cube(body={"motion": "kinematic", "velocity": [1, 0, 0], **SPIN}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_body_moves_the_same_alone_and_among_many(play, kind):
    results = []
    for count in (1, 20):
        bodies = [{**KINDS[kind], "id": f"body{n}", "position": [0, -4 * n, 0]} for n in range(count)]
        game = play(*bodies, physics=NO_GRAVITY)
        game.step(50)
        body = game.object("body0")
        results.append([*game.poses()[1][0], *body.velocity, *body.angular_velocity])
    assert results[0] == near(results[1], 1e-9)
    assert results[0][0]
