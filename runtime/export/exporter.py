"""The steps of an export, in order. All that can be refused is, before anything is downloaded."""

import shutil
from collections.abc import Callable
from pathlib import Path

from jostle.components import JostleError
from jostle.runtime.export import checks, interpreter, packages
from jostle.runtime.export.launchers import make_icon, write_launcher
from jostle.runtime.export.needs import BULLET, Needs
from jostle.runtime.export.output import check_replaceable, drafting, publish, seal
from jostle.runtime.export.project import Project, file_name, find_project
from jostle.runtime.export.targets import Target
from jostle.runtime.export.trial import STEPS, Outcome, try_out
from jostle.runtime.scenes.checking import counted, new_id

_NEVER_RUN = (
    "Jostle has never been run on macOS, nor has this app. It is for Apple silicon and is not signed, so the player "
    "must allow it under Privacy & Security."
)


def export(path: Path, targets: list[Target], out: Path, say: Callable[[str], None]) -> None:
    try:
        project = find_project(path)
        with drafting(out.absolute()) as draft:
            _Export(project, draft, say).run(targets, out)
    except OSError as error:
        place = f' at "{error.filename}"' if error.filename else ""
        raise JostleError(
            f"The export failed{place}: {error.strerror or error}. Check the permissions and the free space there."
        ) from None


class _Export:
    def __init__(self, project: Project, draft: Path, say: Callable[[str], None]) -> None:
        self._project, self._draft, self._say = project, draft, say
        self._needs = Needs(project)
        self._copy = draft / "game"
        self._outcomes: dict[bool, Outcome] = {}
        """By whether Bullet was there."""
        self._warned: set[str] = set()

    def run(self, targets: list[Target], out: Path) -> None:
        project, say = self._project, self._say
        for target in targets:
            project.check_portable(target.name)
        named = self._check()
        at_home = self._try(self._needs.has(BULLET), "in a short run")
        id, name = self._identify(at_home)
        icon = make_icon(at_home.icon, name)
        named[project.entry] = at_home.asked
        bullets = [self._choose_engine(target, at_home, named) for target in targets]
        stem = file_name(name)
        for target in targets:
            for ending in ("", target.archive):
                check_replaceable(out / f"{stem}-{target.name}{ending}", id)
        for reason in self._needs.reasons:
            say(reason)
        made = []
        for target, bullet in zip(targets, bullets, strict=True):
            say(f"Building {name} for {target.name}.")
            folder = self._draft / f"{stem}-{target.name}"
            self._fill(target, folder / target.data(stem), folder / "licenses", bullet)
            write_launcher(target, folder, stem, id, icon)
            made += [folder, seal(folder, target, stem, {"id": id, "name": name, "entry": project.entry})]
        publish(made, out, id)
        for target, archive in zip(targets, (out / path.name for path in made[1::2]), strict=True):
            launcher, size = target.launcher(stem).split("/")[0], archive.stat().st_size / 1e6
            say(f'Made "{archive}" ({size:.0f} MB). The player unpacks it, and opens "{launcher}".')
            if target.name == "macos":
                say(f"note: {_NEVER_RUN}")

    def _check(self) -> dict[str, str]:
        """Gives the engine that each scene names."""
        project = self._project
        tops = sorted({"".join(file.partition("/")[:2]) for file in project.files})
        listed = ", ".join(tops[:12]) + (f" and {len(tops) - 12} more" if len(tops) > 12 else "")
        self._say(f'Shipping {counted(len(project.files), "file")} from "{project.root}": {listed}.')
        project.copy_to(self._copy)
        self._warn([*project.notes, *checks.unshipped_names(project)])
        # Only a script knows the components that its scenes may use, so its run is its check.
        if project.is_python:
            return {}
        self._warn(checks.unrun_scripts(project))
        self._warn(checks.check_entry(project, self._copy))
        engines, warnings = checks.check_levels(project, self._copy)
        self._warn(warnings)
        return engines

    def _try(self, bullet: bool, when: str) -> Outcome:
        if bullet not in self._outcomes:
            copy = self._copy
            if self._project.is_python:
                # It may write files, which must not be shipped.
                self._project.copy_to(copy := self._draft / f"trial-{len(self._outcomes)}")
            try:
                self._outcomes[bullet] = try_out(copy / self._project.entry, self._needs.absent_modules(bullet=bullet))
            except JostleError as error:
                text = str(error).replace(str(copy), str(self._project.root))
                raise JostleError(f"The game failed {when}, so it was not exported.\n{text}") from None
            self._warn(self._outcomes[bullet].warnings)
        return self._outcomes[bullet]

    def _identify(self, outcome: Outcome) -> tuple[str, str]:
        """Its id and its name."""
        project, entry = self._project, Path(self._project.entry)
        home = "main.toml" if (project.root / "main.toml").is_file() or project.is_python else project.entry
        if outcome.id is None:
            id = new_id(project.root)
            remedy = f'Add id = "{id}" at the top of {home}.'
            if not (project.root / home).is_file():
                remedy = f'Give its scene one, as in jostle.Game({{"id": "{id}"}}).'
            raise JostleError(f"The game needs an id, under which its players' saves outlast an update. {remedy}")
        if not set(outcome.exclude) <= set(project.exclude):
            raise JostleError(f"exclude counts only in {home}. Move it there.")
        return outcome.id, outcome.name or (project.root.name if entry.stem == "main" else entry.stem)

    def _choose_engine(self, target: Target, at_home: Outcome, named: dict[str, str]) -> bool:
        """Tries the game on the engines that the target will have. Gives whether Bullet is one."""
        bullet = self._needs.has_bullet(target) and not {"auto", "bullet"}.isdisjoint(named.values())
        for file in [file for file, engine in named.items() if engine == "bullet" and not bullet]:
            raise JostleError(
                f'{file} names the bullet engine, which the {target.name} build cannot have. Name "rapier" instead, '
                "and play the game on it before you send it."
            )
        outcome, mine = at_home, " and then ".join(at_home.engines)
        if "bullet" in at_home.engines and not bullet:
            if not self._needs.has("rapier3d"):
                self._warn([f"The {target.name} build will run on rapier, which is not installed here to try."])
                return False
            outcome = self._try(False, f"on the engine that the {target.name} build has")
        theirs = " and then ".join(outcome.engines)
        self._say(f"It ran {STEPS} steps on {theirs}, as it will on {target.name}.")
        if theirs != mine:
            remedy = f'Set engine = "{outcome.engines[-1]}" in [physics] to play what your friend will.'
            self._warn([f"The engine differs: you play on {mine}, and the {target.name} build has {theirs}. {remedy}"])
        return bullet

    def _fill(self, target: Target, data: Path, licenses: Path, bullet: bool) -> None:
        needs, folder = self._needs, data / "packages"
        interpreter.copy_python(interpreter.fetch_python(target), data, licenses)
        packages.install_wheels(target, needs.requirements(target, bullet=bullet), needs.versions(), folder, licenses)
        packages.copy_jostle(folder, demos=needs.demos)
        packages.compile_modules(folder)
        shutil.copytree(self._copy, data / "game")

    def _warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                self._say(f"warning: {warning}")
