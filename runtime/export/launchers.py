"""What the player double-clicks, with the game's icon."""

import io
import plistlib
import re
import zipfile
import zlib
from importlib import metadata, resources
from pathlib import Path

import distlib
from PIL import Image, ImageDraw, ImageFont, ImageOps

from jostle.components import JostleError
from jostle.runtime.export.binaries import with_icon
from jostle.runtime.export.licenses import add_library_license
from jostle.runtime.export.targets import MACOS, Target

_SIZE = 512
_SCRIPT = """#!/bin/sh
self=$0
[ -L "$self" ] && self=$(readlink -f -- "$self")
case $self in */*) ;; *) self=./$self ;; esac
exec "${{self%/*}}/{python}" -B -m jostle_start "$@"
"""


def make_icon(file: str | None, name: str) -> Image.Image:
    """Square. A game without one gets its initial on a colour."""
    if file is None:
        icon = Image.new("RGBA", (_SIZE, _SIZE))
        draw, color = ImageDraw.Draw(icon), f"hsv({zlib.crc32(name.encode()) % 360}, 70%, 70%)"
        draw.rounded_rectangle((16, 16, _SIZE - 16, _SIZE - 16), _SIZE // 5, color)
        # Pillow's own font has few other letters.
        initial = "".join(re.findall("[A-Za-z0-9]", name)[:1]).upper()
        draw.text((_SIZE / 2, _SIZE / 2), initial, "white", ImageFont.load_default(_SIZE * 0.7), "mm")
        return icon
    try:
        with Image.open(file, formats=("PNG", "JPEG")) as image:
            # Pixel art stays crisp.
            method = Image.Resampling.NEAREST if max(image.size) <= 64 else Image.Resampling.LANCZOS
            return ImageOps.pad(ImageOps.exif_transpose(image).convert("RGBA"), (_SIZE, _SIZE), method, (0, 0, 0, 0))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise JostleError(f'window.icon: "{Path(file).name}" cannot be read. Save it again as a PNG.') from None


def write_launcher(target: Target, folder: Path, name: str, id: str, icon: Image.Image) -> None:
    launcher, data = folder / target.launcher(name), folder / target.data(name)
    launcher.parent.mkdir(parents=True, exist_ok=True)
    icon.resize((256, 256), Image.Resampling.LANCZOS).save(data / "icon.png")
    if target.name == "windows":
        launcher.write_bytes(_windows_launcher(f"data/{target.interpreter}", icon))
        add_library_license(folder / "licenses", metadata.distribution("distlib"))
        return
    python = f"{'../Resources' if target.name == 'macos' else 'data'}/{target.interpreter}"
    launcher.write_bytes(_SCRIPT.format(python=python).encode())
    if target.name == "macos":
        icon.save(data / "icon.icns")
        about = {
            "CFBundleExecutable": name,
            "CFBundleName": name,
            "CFBundleIdentifier": re.sub(r"[^A-Za-z0-9.]", "-", id),
            "CFBundleIconFile": "icon.icns",
            "CFBundlePackageType": "APPL",
            "LSMinimumSystemVersion": MACOS,
            # Otherwise macOS takes a script for an Intel program, and asks for Rosetta.
            "LSArchitecturePriority": ["arm64"],
            "NSHighResolutionCapable": True,
        }
        (data.parent / "Info.plist").write_bytes(plistlib.dumps(about))


def _windows_launcher(python: str, icon: Image.Image) -> bytes:
    """pip's launcher for windowed scripts. It runs the zip file at its end, on the Python that is named before it."""
    with zipfile.ZipFile(script := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", "import jostle_start\njostle_start.main()\n")
    line = f"#!<launcher_dir>/{python} -B\r\n".replace("/", "\\")
    return with_icon((resources.files(distlib) / "w64.exe").read_bytes(), icon) + line.encode() + script.getvalue()
