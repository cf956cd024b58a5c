"""Sound and game pads. A test machine has neither, so pyglet's silent driver and a made-up device stand in."""

import time
import wave

import pytest

import jostle
from screens import require_opengl
from support import lua, near


@pytest.fixture
def speaker(tmp_path):
    require_opengl()
    import pyglet

    from jostle.systems.features.audio.player import Audio

    pyglet.options.audio = ("silent",)
    with wave.open(str(tmp_path / "beep.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(800))
    (tmp_path / "broken.wav").write_bytes(b"RIFF....WAVEnonsense")
    made = []

    def start(code):
        game = jostle.Game({"objects": [{"script": lua(f"function init() {code} end")}]}, folder=tmp_path)
        made.append((game, audio := Audio(game.journal)))
        audio.update(game.simulation.app)
        assert not game.journal.errors
        return game, audio

    yield start
    for game, audio in made:
        audio.stop_all()
        game.close()


def test_a_sound_plays_as_asked_and_says_nothing_of_a_missing_device(speaker, capfd):
    game, audio = speaker('audio.play("beep.wav", {volume = 0.5, pitch = 2, loop = true})')
    (player,) = audio.voices.values()
    assert (player.playing, player.volume, player.pitch, player.loop) == (True, 0.5, 2, True)
    assert player.source.duration == near(0.05)
    game.change_scene(jostle.Game().simulation.scene)
    audio.update(game.simulation.app)
    assert not audio.voices and not player.playing
    assert not game.journal.warnings and capfd.readouterr() == ("", "")


def test_a_finished_sound_is_let_go_and_a_loop_is_not(speaker):
    import pyglet

    game, audio = speaker('audio.play("beep.wav") audio.play("beep.wav", {loop = true})')
    deadline = time.monotonic() + 30
    while len(audio.voices) > 1 and time.monotonic() < deadline:
        time.sleep(0.02)
        pyglet.app.platform_event_loop.dispatch_posted_events()
        audio.update(game.simulation.app)
    assert [player.loop for player in audio.voices.values()] == [True]


def test_a_broken_sound_is_one_warning(speaker):
    game, audio = speaker('audio.play("broken.wav") audio.play("broken.wav") audio.play("beep.wav")')
    (warning,) = game.journal.warnings
    assert '"broken.wav"' in warning and "WAV" in warning
    assert len(audio.voices) == 1


def test_a_flood_of_sounds_is_capped(speaker):
    assert len(speaker('for _ = 1, 200 do audio.play("beep.wav") end')[1].voices) == 3
    assert len(speaker('for _ = 1, 200 do audio.play("beep.wav", {loop = true}) end')[1].voices) == 32


def test_a_game_pad_drives_the_pad_keys_until_it_is_unplugged(window):
    desk = window(size=(32, 32))
    desk("plug_in(a=True, x=10, y=-59)")
    desk.frames()
    assert desk("game.input.strengths") == {"pad_a": 1, "pad_left_stick_up": 0.5}
    desk("player._pads.on_disconnect(pad)")
    desk.frames()
    assert not desk("game.input.strengths")


def test_every_key_of_the_keyboard_has_a_symbol():
    require_opengl()
    from jostle.runtime.window.devices import KEY_NAMES
    from jostle.systems.features.input.state import KEYS

    keyboard = {key for key in KEYS if not key.startswith(("mouse_", "pad_"))}
    assert set(KEY_NAMES.values()) == keyboard - {"shift", "ctrl", "alt"}
