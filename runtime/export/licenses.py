"""The licences of all that a build holds: a folder for each library."""

import re
import shutil
from importlib import metadata
from pathlib import Path, PurePosixPath

_TERMS = re.compile(r"(?i)(?:^|/)(?:licen[cs]e|copying|notice|authors|sboms/)")
_ABOUT = "ABOUT.txt"


def add_license(licenses: Path, name: str, version: str, terms: str, texts: dict[str, bytes]) -> None:
    about = f"{name} {version}\n" + (f"Licence: {terms}\n" if terms else "")
    for path, data in {**texts, _ABOUT: about.encode()}.items():
        file = licenses.joinpath(name, *(part for part in PurePosixPath(path).parts if part.strip("./")))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    # Rapier's wheel only names its licence. OpenSSL, which comes with Python, has the same text.
    apache = licenses / "openssl" / "LICENSE.txt"
    if terms == "Apache-2.0" and not any(map(re.compile("(?i)licen[cs]e").search, texts)) and apache.is_file():
        shutil.copyfile(apache, licenses / name / apache.name)


def add_library_license(licenses: Path, dist: metadata.Distribution) -> None:
    about = dist.metadata
    named = [line.rpartition(" :: ")[2] for line in about.get_all("Classifier", ()) if line.startswith("License ::")]
    terms = next(iter(about.get_all("License-Expression") or about.get_all("License") or named), "")
    texts = {
        re.sub(r"^[^/]*\.dist-info/(?:licenses/)?", "", file.as_posix()): Path(str(file.locate())).read_bytes()
        for file in dist.files or ()
        if _TERMS.search(file.as_posix()) and file.suffix not in (".py", ".pyc") and Path(str(file.locate())).is_file()
    }
    add_license(licenses, dist.name, dist.version, terms, texts)
