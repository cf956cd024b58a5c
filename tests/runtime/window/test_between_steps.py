"""Frames that fall between two steps, and what a camera carries."""

import pytest
from PIL import Image

from gltfs import arm
from jostle.systems.rendering.interpolation import Interpolator
from screens import coloured, pixels
from support import block, lua, near

RED = (1, 0, 0)
GUN = block("gun", (0.3, -0.2, -1), (0.2, 0.2, 0.2), collider={"visual_only": True}, material={"color": RED, "glow": 1})


def frames(shot, fractions):
    """Takes a step, as the window does."""
    viewer = shot.offscreen._viewer
    viewer.scene.interpolator.save_previous()
    shot.game.step()
    return [pixels(shot.offscreen._renderer.capture(viewer.frame((240, 160), f), (240, 160))) for f in fractions]


@pytest.mark.parametrize(
    "move",
    [
        "local odd = game.getStep() % 2 gameObject.setPosition(30 * odd, 2, 0) gameObject.setEuler(0, 60 * odd, 0)",
        "gameObject.setEuler(0, 40 * game.getStep(), 0)",
        "game.shakeCamera(0.4, 1)",
    ],
)
def test_a_cameras_child_holds_still_on_the_screen(studio, move):
    eye = {"camera": {}, "children": [GUN], "script": lua(f"function lateUpdate() {move} end")}
    shot = studio(eye, camera=False)
    still = shot.extent(coloured(shot.frame(), RED))
    for _ in range(3):
        for frame in frames(shot, (0.5,)):
            assert shot.extent(coloured(frame, RED)) == still


def test_a_camera_that_a_script_cuts_does_not_fly(studio):
    script = lua("function update() gameObject.setPosition(30 * (game.getStep() % 2), 0, 9) end")
    shot = studio({"camera": {}, "script": script}, block("far", (15, 0, -20), (60, 9, 1)), camera=False)
    for _ in range(3):
        early, late = frames(shot, (0.1, 1))
        assert (early == late).all()


@pytest.mark.parametrize("gun", [GUN, {"position": [0.3, -0.2, -1], "sprite": {"image": "gun.png"}}])
def test_what_a_camera_holds_does_not_sink_into_a_wall_but_its_backdrop_stays_behind(studio, tmp_path, gun):
    Image.new("RGB", (6, 6), "red").save(tmp_path / "gun.png")
    backdrop = block("sky", (0, 0, -50), (200, 200, 1), material={"color": [0, 0, 1], "glow": 1})
    eye = {"camera": {}, "children": [gun, backdrop]}
    clear, walled = studio(eye, camera=False), studio(eye, block("wall", (0, 0, -0.6), (9, 9, 0.1)), camera=False)
    frame = walled.frame()
    assert walled.extent(coloured(frame, RED)) == clear.extent(coloured(clear.frame(), RED))
    assert not coloured(frame, (0, 0, 1)).any()


@pytest.mark.parametrize("clip", ["none", "bend"])
def test_a_model_that_a_running_player_holds_is_still_and_in_front_of_a_wall(studio, tmp_path, clip):
    arm().save(tmp_path / "arm.glb")
    sight = {**GUN, "position": [0, 0, 0.1], "attachment": {"node": "hand"}}
    model = {"file": "arm.glb", "scale": 0.2, "animation": clip, "loop": False, "speed": 60}
    gun = {"position": [0, -0.2, -1], "model": model, "material": {"glow": 1}, "children": [sight]}
    player = {"id": "player", "character": {}, "script": lua("gameObject.setCharacterVelocity(6, 0, 0)")}
    eye = {"camera": {"mode": "first_person", "target": "player"}, "children": [gun]}
    shot = studio(player, eye, block("wall", (5, 0, -0.45), (9.4, 9, 0.1)), camera=False)
    shot.game.step()
    seen = [frame for _ in range(8) for frame in frames(shot, (0.3, 0.8))][2:]
    assert (seen[0][:, :60].max(), seen[-1][:, :60].max(axis=2).min() > 0) == (0, True)
    for color in (RED, (0, 1, 0)):
        # Smoothed edges take some of what is behind them, so only whole pixels count.
        first, *later = (coloured(frame, color, 8) for frame in seen)
        assert first.sum() > 100
        assert all((mask == first).all() for mask in later)


def test_a_scripts_move_is_interpolated_unless_it_breaks_from_its_course(studio):
    game = studio({"id": "it", "children": [{"id": "child", "position": [0, 1, 0]}]}).game
    world = game.simulation.world
    poses = Interpolator(world)
    for x, drawn in [(0.5, 0.25), (1.9, 1.2), (4, 2.95), (6.1, 5.05), (-20, -20), (-20.2, -20.1)]:
        poses.save_previous()
        game.object("it").position = (x, 0, 0)
        game.step()
        poses.update(0.5)
        assert [poses.pose_of(world.nodes[id])[0] for id in ("it", "child")] == near([drawn, drawn])
