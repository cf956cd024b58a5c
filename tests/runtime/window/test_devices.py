"""Game pads and keys. A test machine has no pad, so a made-up one stands in."""

from screens import require_opengl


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
