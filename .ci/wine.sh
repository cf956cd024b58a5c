#!/usr/bin/env bash
# Jostle for Windows, under Wine. Needs wine, MinGW's binutils and micromamba.
#   .ci/wine.sh --install               installs this tree, and the first time also Python
#   .ci/wine.sh python -m jostle demo   runs a Windows program
#   .ci/wine.sh --bare Game.exe         runs one as on a machine with no Python
#   .ci/wine.sh --stop                  ends all that this script started
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=$root/.venv-wine
python=$cache/python
site=$python/Lib/site-packages

export WINEPREFIX=$cache/prefix WINEDEBUG=-all WINEPATH="Z:$python;Z:$python/Library/bin"
# No offers to download Mono and Gecko, no debugger waiting after a crash, and Microsoft's own C library.
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=;ucrtbase=n,b"
export ALSA_CONFIG_PATH=$cache/alsa.conf
unset PYTHONPATH PYTHONDONTWRITEBYTECODE

# Under Wine, Python starts only if its three streams are pipes.
piped() { true | "$@" 2>&1 | cat; }

install_python() {
    command -v micromamba >/dev/null || { echo "Install micromamba, which fetches Python for Windows." >&2; exit 1; }
    rm -rf "$python" "$WINEPREFIX"
    mkdir -p "$cache"
    "${PYTHON:-python3}" -m venv "$cache/tools"
    "$cache/tools/bin/pip" install -q uv
    micromamba create -q -y --override-channels -r "$cache/mamba" -p "$python" --platform win-64 -c conda-forge python=3.12
    # To Windows, this folder of packages for any platform would be the same as Lib.
    rm -rf "$python/lib"

    # Wine 8 lacks a call that platform.uname() makes through this optional module.
    rm "$python/DLLs/_wmi.pyd"
    # Without this call, which it lacks too, shutil copies files itself.
    echo 'import _winapi; del _winapi.CopyFile2' >"$python/Lib/sitecustomize.py"
    # It also lacks the library from which Rust gets random bytes. This one forwards to the older call.
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >"$cache/random.def"
    x86_64-w64-mingw32-as -o "$cache/nothing.o" /dev/null
    x86_64-w64-mingw32-ld --shared -e 0 -o "$python/bcryptprimitives.dll" "$cache/nothing.o" "$cache/random.def"
    # Sound starts only with a device to play on.
    echo 'pcm.!default { type null }' >"$ALSA_CONFIG_PATH"

    piped env -u DISPLAY wineboot --init
    piped env -u DISPLAY wine winecfg -v win10
    wineserver --wait
    # Windows 10 has both of these, so an exported game does not bring them.
    cp --remove-destination "$python/bcryptprimitives.dll" "$python/ucrtbase.dll" "$WINEPREFIX/drive_c/windows/system32"
}

install_jostle() {
    # uv, unlike pip, chooses dependencies for another platform than the one that it runs on.
    "$cache/tools/bin/uv" pip install -q --python "$cache/tools/bin/python" --python-platform x86_64-pc-windows-msvc \
        --python-version 3.12 --link-mode copy --target "$site" --reinstall-package jostle "$root" \
        pytest pytest-timeout jsonschema tomlkit
    # Wine 8's XInput exports this function by name only.
    sed -i 's/= lib\[108\]/= lib.XInputGetCapabilities/' "$site/pyglet/input/win32/xinput.py"
}

case $1 in
--install)
    # A change to this script starts afresh.
    cmp -s "$root/.ci/wine.sh" "$cache/installed-by" || install_python
    cp "$root/.ci/wine.sh" "$cache/installed-by"
    install_jostle
    ;;
--stop) wineserver --kill && wineserver --wait ;;
--bare) piped env -u WINEPATH wine "${@:2}" ;;
*) piped wine "$@" ;;
esac
