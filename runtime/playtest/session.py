"""A whole playtest: plays every seed, merges like findings, and makes a recording of each."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from jostle.runtime.playtest.jobs import Finding, Job, Outcome
from jostle.runtime.playtest.pool import Pool
from jostle.runtime.replay.recording import HASH_LENGTH, Recording
from jostle.systems.features.input.state import InputEvent

Track = Callable[[Iterator[tuple[int, Outcome]], str, int], Iterable[tuple[int, Outcome]]]
"""Shows the progress of some jobs. It is given their title and their number."""


def playtest(jobs: list[Job], pool: Pool, out: Path, track: Track) -> dict[str, Any]:
    """The report. Outcomes are put in the order of their jobs, so it does not depend on how those were shared out."""
    outcomes = _in_order(jobs, pool, track, "Playing")
    alike: dict[tuple[str, str], list[Finding]] = {}
    for finding in (finding for outcome in outcomes for finding in outcome.findings):
        alike.setdefault(finding.fault, []).append(finding)
    earliest = [min(alike[fault], key=lambda finding: (finding.step, finding.seed)) for fault in sorted(alike)]
    # What failed as it loaded cannot be played again.
    again = [jobs[0]._replace(seed=each.seed, finding=each) for each in earliest if not _failed_to_load(each)]
    faults = [job.finding.fault for job in again if job.finding]
    recorded = dict(zip(faults, _in_order(again, pool, track, "Recording"), strict=True))
    findings = []
    for finding in earliest:
        outcome = recorded.get(finding.fault)
        if outcome is not None and outcome.recording is not None:
            finding, recording = outcome.findings[0], outcome.recording
        else:
            recording = _unchecked_recording(finding, jobs[0])
        file = out / f"{finding.kind}-{hashlib.sha256(finding.key.encode()).hexdigest()[:8]}.json"
        recording.save(file)
        described = {name: getattr(finding, name) for name in ("kind", "message", "seed", "step")}
        findings.append({**described, "recording": str(file), "runs": len(alike[finding.fault])})
    warnings = dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings)
    return {"runs": len(jobs), "findings": findings, "warnings": list(warnings)}


def _in_order(jobs: list[Job], pool: Pool, track: Track, title: str) -> list[Outcome]:
    done = dict(track(pool(jobs), title, len(jobs))) if jobs else {}
    return [done[index] for index in range(len(jobs))]


def _failed_to_load(finding: Finding) -> bool:
    return finding.fatal and not finding.step


def _unchecked_recording(finding: Finding, job: Job) -> Recording:
    """Of a run that could not be repeated. It has the input but no true hashes, so it names no release."""
    inputs, hashes = list(map(InputEvent.from_table, finding.inputs)), ["0" * HASH_LENGTH] * max(finding.step, 1)
    return Recording(Path(job.path).name, finding.seed, job.engine or "auto", input=inputs, hashes=hashes, release=None)
