"""Sound, judged by the samples that `--audio` writes."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import jostle
from jostle.runtime.cli import main
from jostle.systems.features.audio.mixer import WavRecorder
from support import lua, near

RATE, STEP = 44_100, 735


def tone(hertz, seconds, rate=RATE):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def pitch_of(samples):
    return np.abs(np.fft.rfft(samples, RATE)).argmax()


@pytest.fixture(autouse=True)
def _files(tmp_path):
    """A sound that is 0.25 for a second, so that each sample shows the gain."""
    soundfile.write(tmp_path / "flat.wav", np.full(RATE, 0.25), RATE)
    (tmp_path / "broken.wav").write_bytes(b"RIFF....WAVEnonsense")


def scene_of(code, *objects, **camera):
    script = lua(f"local wait = timer.wait function init() timer.run(function() {code} end) end")
    return {"objects": [{"camera": {"mode": "fixed", **camera}}, *objects, {"id": "band", "script": script}]}


@pytest.fixture
def hear(tmp_path):
    def run(code, *objects, steps=60, flags=(), **camera):
        scene, out = tmp_path / "scene.json", tmp_path / "out.wav"
        scene.write_text(json.dumps(scene_of(code, *objects, **camera)))
        assert main(["run", str(scene), "--headless", "--steps", str(steps), "--audio", str(out), *flags]) == 0
        samples, rate = soundfile.read(out)
        assert (rate, samples.shape) == (RATE, (steps * STEP, 2))
        return samples

    return run


def gains(samples, *seconds):
    return [samples[round(second * RATE), 0] * 4 for second in seconds]


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        *(("a.wav", subtype, 22_050) for subtype in ("PCM_U8", "PCM_24", "DOUBLE", "IMA_ADPCM")),
        ("a.ogg", None, 48_000),
        ("a.mp3", None, 44_100),
        ("Ü b.FLAC", None, 96_000),
    ],
)
def test_each_format_keeps_its_pitch_sides_and_length(hear, tmp_path, name, subtype, rate):
    with (tmp_path / name).open("wb") as file:
        both = np.c_[tone(440, 0.5, rate), tone(1000, 0.5, rate) / 2]
        soundfile.write(file, both, rate, subtype, format=name.split(".")[1])
    samples = hear(f'audio.play("{name}")', steps=36)
    assert [pitch_of(side) for side in samples.T] == [440, 1000]
    assert samples[: RATE // 2].std(axis=0) * 2**0.5 == near((0.5, 0.25), 0.02)
    assert np.abs(samples[round(0.52 * RATE) :]).max() < 1e-3


@pytest.mark.parametrize("frames", [1, 1001, 140_001])
def test_a_loop_repeats_sample_for_sample_whether_held_or_streamed(hear, tmp_path, frames):
    noise = np.random.default_rng(frames).integers(-30_000, 30_000, (frames, 2), np.int16)
    soundfile.write(tmp_path / "noise.flac", noise, RATE)
    samples = hear('audio.play("noise.flac", {loop = true})', steps=200)
    assert (samples * 32768 == np.resize(noise, samples.shape)).all()


@pytest.mark.parametrize("name", ["music.ogg", "music.mp3"])
def test_compressed_music_loops_without_a_gap_and_ends_on_time(hear, tmp_path, name, capsys):
    soundfile.write(tmp_path / name, tone(100, 3.2), RATE)
    once = f'local h = audio.play("{name}", {{volume = 0, pitch = 4}}) wait(0.76) print(audio.isPlaying(h))'
    code = f'audio.play("{name}", {{loop = true, pitch = 4}}) {once} wait(0.08) print(audio.isPlaying(h))'
    assert np.abs(hear(code)[:, 0] - tone(400, 1)).max() < 0.06
    assert capsys.readouterr().out.startswith("true\nfalse\n")


@pytest.mark.parametrize("pitch", [0.25, 1.5, 5])
def test_pitch_scales_frequency_and_length(hear, tmp_path, pitch):
    soundfile.write(tmp_path / "a.wav", tone(400, 0.2), RATE)
    samples = hear(f'audio.play("a.wav", {{pitch = {pitch}}})')
    assert np.abs(samples[: round(0.19 / pitch * RATE), 1] - tone(400 * pitch, 0.19 / pitch)).max() < 1e-3
    assert samples[:, 0].nonzero()[0][-1] / RATE == near(0.2 / pitch)


def test_fades_are_linear_and_nothing_clicks(hear):
    samples = hear(
        """local h = audio.play("flat.wav", {loop = true, fade = 0.5}) wait(0.6)
        audio.set(h, {volume = 0.5}) wait(0.2) audio.stop(h, {fade = 0.5}) wait(0.6) assert(not audio.isPlaying(h))""",
        steps=90,
    )
    assert gains(samples, 0, 0.25, 0.55, 0.7, 1.05, 1.4) == near([0, 0.5, 1, 0.5, 0.25, 0], 0.04)
    assert np.abs(np.diff(samples, axis=0)).max() < 1e-3


def test_a_playing_sound_changes_pitch(hear, tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(400, 0.1), RATE)
    samples = hear('audio.set(audio.play("a.wav", {loop = true}), {pitch = 3, fade = 0.5})')[:, 0]
    assert pitch_of(samples[14 * STEP : 17 * STEP]) == near(800, 15)
    assert pitch_of(samples[RATE // 2 :]) == 1200


def test_buses_scale_their_own_sounds_and_master_all_even_while_paused(hear):
    samples = hear("""audio.play("flat.wav", {bus = "music"}) audio.play("flat.wav", {volume = 0.5})
        audio.setVolume("sfx", 0.2) wait(0.2) audio.setVolume("music", 0.5) wait(0.2)
        game.setPaused(true) audio.setVolume("master", 0, {fade = 0.4})""")
    assert gains(samples, 0.1, 0.3, 0.6, 0.9) == near([1.1, 0.6, 0.3, 0], 0.03)


@pytest.mark.parametrize(
    ("at", "camera", "expected"),
    [
        ("{0, 0, -5}", {}, (0.75, 0.75)),
        ("vmath.vector3(10, 0, 0)", {}, (0, 0.5)),
        ("{x = -6, y = 0, z = 8}", {}, (0.5, 0.2)),
        ("{0, 21, 0}", {}, (0, 0)),
        ("'mark'", {"target": "mark"}, (0.5, 0.5)),
        ("{4, 0, -300}", {"orthographic_size": 3}, (0.16, 0.8)),
    ],
)
def test_distance_and_side_are_from_the_camera(hear, at, camera, expected):
    mark = {"id": "mark", "position": [10, 0, 0]}
    samples = hear(f'audio.play("flat.wav", {{at = {at}, range = 20}})', mark, steps=2, **camera)
    assert samples[-1] * 4 == near(expected)


@pytest.mark.parametrize(
    ("scale", "size", "height", "options", "gain"),
    [(1, 9, 25, "", 0.5), (0.02, 9, 500, "", 0.8), (1, 180, 180, "", 0.8), (0.02, 180, 180, "range = 360", 0.5)],
)
def test_the_usual_range_follows_the_scale_and_a_wide_view(tmp_path, scale, size, height, options, gain):
    scene = scene_of(f'audio.play("flat.wav", {{at = {{0, {height}, 0}}, {options}}})', orthographic_size=size)
    with jostle.Game({**scene, "physics": {"scale": scale}}, folder=tmp_path) as game:
        with game.sounding_on(recorder := WavRecorder(tmp_path / "out.wav", game.journal)):
            game.step(2)
        with pytest.raises(jostle.JostleError, match="the handle that play gave"):
            game.audio.stop("flat.wav")
    recorder.save()
    assert soundfile.read(tmp_path / "out.wav")[0][-1] * 4 == near((gain, gain))


def test_a_sound_follows_its_object_and_only_a_loop_ends_with_it(hear):
    code = """local car = gameObject.getObject("car")
        audio.play("flat.wav", {at = car, range = 10}) audio.play("flat.wav", {at = car, range = 10, loop = true})
        wait(0.2) car.setPosition(5, 0, 0) wait(0.2) car.destroy()"""
    samples = hear(code, {"id": "car", "position": [-5, 0, 0]}) * 4
    assert samples[[6 * STEP, 18 * STEP, 40 * STEP]].ravel() == near([1, 0, 0, 1, 0, 0.5])


def test_a_flood_is_capped_spares_the_music_and_clips(hear):
    assert gains(hear('for _ = 1, 200 do audio.play("flat.wav") end', steps=1), 0) == [3]
    code = """local music = audio.play("flat.wav", {bus = "music", volume = 0})
        for _ = 1, 200 do audio.play("flat.wav", {loop = true, volume = %s}) end assert(audio.isPlaying(music))"""
    assert gains(hear(code % 0.1, steps=1), 0) == near([3.1])
    assert (hear(code % 100, steps=1) == 32767 / 32768).all()


def test_a_replay_sounds_the_same_and_listening_changes_no_hash(hear, tmp_path):
    code = """while true do local h = audio.play("flat.wav", {pitch = 4 + 4 * math.random(), volume = math.random()})
        while audio.isPlaying(h) do wait(0.01) end gameObject.setPosition(h, 0, 0) end"""
    recording = str(tmp_path / "run.json")
    first = hear(code, flags=["--record", recording, "--seed", "5"])
    assert (hear(code, flags=["--replay", recording]) == first).all() and len(np.unique(first)) > 4
    assert main(["run", str(tmp_path / "scene.json"), "--headless", "--replay", recording]) == 0


def test_the_hash_tells_apart_sounds_that_will_end_at_different_times(tmp_path):
    soundfile.write(tmp_path / "short.wav", tone(440, 0.1), RATE)

    def hash_with(file, **options):
        with jostle.Game(scene_of("", {"id": "bee"}), folder=tmp_path) as game:
            game.audio.play(file, **{key: game.object(at) if key == "at" else at for key, at in options.items()})
            return game.state_hash()

    assert hash_with("short.wav") == hash_with("short.wav", volume=0.5) != hash_with("flat.wav")
    # A loop ends only when what it follows is destroyed.
    assert hash_with("short.wav", loop=True) == hash_with("flat.wav", loop=True)
    assert hash_with("flat.wav", loop=True, at="bee") != hash_with("flat.wav", loop=True, at="band")


def test_python_has_the_same_calls_and_a_restart_keeps_only_the_buses(tmp_path):
    with jostle.Game(scene_of(""), folder=tmp_path) as game:
        recorder, quiet = WavRecorder(tmp_path / "out.wav", game.journal), game.state_hash()
        handle = game.play_sound("flat.wav", pitch=2)
        assert game.state_hash() != quiet
        game.step(29)
        assert game.audio.is_playing(handle)
        game.step()
        assert not game.audio.is_playing(handle)
        handle = game.audio.play("flat.wav", loop=True)
        game.audio.set_volume("sfx", 0.5)
        game.restart()
        assert not game.audio.is_playing(handle)
        game.audio.set(game.audio.play("flat.wav", at=game.object("band")), volume=0.5)
        with game.sounding_on(recorder):
            game.step()
        with pytest.raises(jostle.JostleError, match="fade"):
            game.audio.stop(fade=-1)
    recorder.save()
    assert soundfile.read(tmp_path / "out.wav")[0] * 4 == near(0.25)


def test_music_resumes_from_where_a_rewind_leaves_it(tmp_path):
    soundfile.write(tmp_path / "rise.wav", np.arange(4 * RATE) / (4 * RATE), RATE)
    with jostle.Game(scene_of('audio.play("rise.wav")'), folder=tmp_path) as game:
        recorder = WavRecorder(tmp_path / "out.wav", game.journal)
        with game.sounding_on(recorder):
            game.step(90)
            game.rewind(60)
            game.step(2)
    recorder.save()
    samples = soundfile.read(tmp_path / "out.wav")[0]
    assert (len(samples), samples[-1, 0]) == (92 * STEP, near(62 / 240))


def test_a_broken_sound_is_one_warning_and_plays_once_it_is_mended(tmp_path):
    script = lua('function update() game.state.on = audio.isPlaying(audio.play("broken.wav")) end')
    with jostle.Game({"objects": [{"id": "band", "script": script}]}, folder=tmp_path) as game:
        game.step(3)
        (warning,) = game.journal.warnings
        assert warning.startswith('Object "band" cannot play "broken.wav"') and not game.state["on"]
        soundfile.write(tmp_path / "broken.wav", tone(440, 0.1), RATE)
        game.step()
        assert game.state["on"] and not game.journal.errors


@pytest.mark.parametrize("folder", [False, True], ids=["missing", "a folder"])
def test_a_lost_sound_is_one_warning_for_a_prefab_and_plays_once_it_is_there(tmp_path, folder):
    if folder:
        (tmp_path / "flta.wav").mkdir()
    bee = {"script": lua('function update() game.state.on = audio.isPlaying(audio.play("flta.wav")) end')}
    with jostle.Game({"prefabs": {"bee": bee}}, folder=tmp_path) as game:
        game.spawn_prefab("bee")
        game.spawn_prefab("bee")
        game.step(3)
        (warning,) = game.journal.warnings
        assert warning.startswith('Object "bee" cannot play "flta.wav"') and game.state["on"] is False
        assert ("Name a file" if folder else 'Did you mean "flat.wav"') in warning
        if folder:
            (tmp_path / "flta.wav").rmdir()
        (tmp_path / "flat.wav").rename(tmp_path / "flta.wav")
        game.step()
        assert game.state["on"] and not game.journal.errors


def test_a_loop_takes_up_its_saved_file_and_outlasts_a_broken_one(tmp_path):
    with jostle.Game(scene_of('audio.play("flat.wav", {loop = true})'), folder=tmp_path) as game:
        recorder = WavRecorder(tmp_path / "out.wav", game.journal)
        with game.sounding_on(recorder):
            game.step()
            (tmp_path / "flat.wav").write_bytes(b"")
            game.step(44)
            soundfile.write(tmp_path / "flat.wav", np.full(100, 0.5), RATE)
            game.step(30)
        (warning,) = game.journal.warnings
    recorder.save()
    assert gains(soundfile.read(tmp_path / "out.wav")[0], 0.7, 1.2) == [1, 2] and "empty" in warning


def test_check_finds_broken_cut_and_missing_sounds(tmp_path, capsys):
    (tmp_path / "steps").mkdir()
    (tmp_path / "steps" / "1.ogg").write_bytes(b"OggS" + bytes(24) + b"OpusHead")
    soundfile.write(cut := tmp_path / "cut.flac", tone(440, 8), RATE)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    code = """audio.play("flat.wav") audio.play("broken.wav") audio.play("flta.wav") local music = "cut.flac"
        audio.play("steps/" .. 1 .. ".ogg") -- audio.play("old.wav")\n"""
    (tmp_path / "scene.json").write_text(json.dumps(scene_of(code)))
    assert main(["check", str(tmp_path / "scene.json")]) == 2
    *problems, _ = capsys.readouterr().err.splitlines()
    expected = ['Did you mean "flat.wav"', '"broken.wav" will not play', "breaks off", "Opus"]
    assert all(words in line and '"band"' in line for words, line in zip(expected, problems, strict=True))


def test_check_finds_a_broken_sound_that_only_properties_name(tmp_path, capsys):
    (tmp_path / "theme.ogg").write_bytes(b"no sound")
    script = {"source": "audio.play(properties.tunes[1])", "properties": {"tunes": ["theme.ogg", "_end.ogg"]}}
    (tmp_path / "scene.json").write_text(json.dumps({"objects": [{"id": "radio", "script": script}]}))
    assert main(["check", str(tmp_path / "scene.json")]) == 2
    problem, _ = capsys.readouterr().err.splitlines()
    assert 'object "radio": script.properties: "theme.ogg" will not play' in problem


_SPEAKER = """
import sys, miniaudio
from jostle.systems.features.audio import speaker
class Device(miniaudio.PlaybackDevice):
    def __init__(self, backends, **options):
        if sys.argv[1] == "absent":
            raise miniaudio.MiniaudioError("failed to init device")
        super().__init__(backends=[miniaudio.Backend.NULL], **options)
    def _data_callback(self, device, output, input, count):
        super()._data_callback(device, output, input, count)
        print(miniaudio.ffi.cast("short *", output)[0], flush=True)
miniaudio.PlaybackDevice = Device
speaker.serve()
"""


@pytest.mark.parametrize("device", ["null", "absent"])
def test_the_speaker_plays_on_between_steps_and_needs_no_device(tmp_path, monkeypatch, device):
    from jostle.systems.features.audio.speaker import Speaker

    command, popen, started = [sys.executable, "-c", _SPEAKER, device], subprocess.Popen, []

    def start(_, **options):
        started.append(popen(command, **{**options, "stdout": subprocess.PIPE}))
        return started[0]

    monkeypatch.delenv("JOSTLE_AUDIO", raising=False)
    with jostle.Game(scene_of('audio.play("flat.wav", {loop = true})'), folder=tmp_path) as game:
        monkeypatch.setattr(subprocess, "Popen", start)
        with game.sounding_on(speaker := Speaker()), started[0].stdout as played:
            game.step()
            if device == "absent":
                assert started[0].wait(60) == 0
                game.step(700)
            else:
                assert any(int(played.readline()) for _ in range(2000))
                assert [int(played.readline()) for _ in range(20)] == [8192] * 20
            speaker.close()
        assert not game.journal.warnings


def warnings_of(code, folder):
    with jostle.Game(scene_of(code), folder=folder) as game:
        game.step(2)
        assert not game.journal.errors
        return "\n".join(game.journal.warnings)


@pytest.mark.parametrize(("typed", "meant"), [("muisc", "music"), ("SFX", "sfx"), ("sxf", "sfx"), ("voices", "voice")])
def test_a_misspelt_bus_gets_a_warning(tmp_path, typed, meant):
    for call in (f'audio.setVolume("{typed}", 0)', f'audio.play("flat.wav", {{bus = "{typed}"}})'):
        assert f'Did you mean "{meant}"?' in warnings_of(f'audio.setVolume("voice", 1) {call}', tmp_path)


def test_buses_of_a_games_own_get_no_warning(tmp_path):
    code = 'for _, bus in ipairs {"ui", "monster", "music2", "voice1", "voice2", "menu"} do audio.setVolume(bus, 1) end'
    assert warnings_of(code, tmp_path) == ""


def test_check_finds_a_bus_that_nothing_plays_on(tmp_path, capsys):
    code = 'audio.setVolume("effects", 0) audio.setVolume("ui", 0) audio.play("flat.wav", {bus = "ui"})'
    (tmp_path / "scene.json").write_text(json.dumps(scene_of(code)))
    assert main(["check", str(tmp_path / "scene.json")]) == 0
    said = capsys.readouterr().out
    assert 'the bus "effects"' in said and '"ui"' not in said


def test_stopping_a_nil_handle_stops_all_with_a_warning(tmp_path):
    code = 'local handle = audio.play("flat.wav") audio.stop(unset) assert(not audio.isPlaying(handle))'
    assert "audio.stop got nil" in warnings_of("local unset " + code, tmp_path)
    assert warnings_of("audio.stop() audio.stop(nil, {fade = 1}) audio.stop(7)", tmp_path) == ""


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('audio.play("flat.wav", {range = 5})', "a range but no at"),
        ('audio.set(audio.play("flat.wav"), {fade = 1})', "no volume or pitch"),
    ],
)
def test_an_option_that_does_nothing_alone_warns(tmp_path, code, words):
    with jostle.Game(scene_of(code), folder=tmp_path) as game:
        game.step(2)
        assert words in str(game.journal.warnings)


def test_python_goes_on_without_a_sound_and_has_the_same_usual_range(tmp_path):
    with jostle.Game({**scene_of(""), "physics": {"scale": 0.02}}, folder=tmp_path) as game:
        assert not game.audio.is_playing(game.audio.play("gone.wav"))
        (warning,) = game.journal.warnings
        with pytest.raises(jostle.JostleError, match="outside"):
            game.audio.play("../flat.wav")
        game.audio.play("flat.wav", at=(0, 500, 0))
        with game.sounding_on(recorder := WavRecorder(tmp_path / "out.wav", game.journal)):
            game.step(2)
    recorder.save()
    assert '"gone.wav"' in warning and soundfile.read(tmp_path / "out.wav")[0][-1] * 4 == near((0.8, 0.8))
