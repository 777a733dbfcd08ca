"""conversion_report.json and conversion_summary.txt."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from .actions import Status
from .conversion import Conversion
from .settings import PLACEHOLDER_PROJECT
from .verification import Verification

HEADINGS = {
    Status.TO_DO: "Left to do",
    Status.DIFFERENT: "Converted with a difference",
    Status.CONVERTED: "Converted",
    Status.LEFT_OUT: "Left out",
}


@dataclass
class Report:
    conversion: Conversion
    verification: Verification | None

    @property
    def counts(self) -> Counter[Status]:
        return Counter(entry.status for entry in self.conversion.entries)

    def as_json(self) -> str:
        report = {
            "project": self.conversion.name,
            "counts": {status.value: self.counts[status] for status in Status},
            "verification": asdict(self.verification) if self.verification else None,
            "nodes": [
                {
                    "unique_id": entry.unique_id,
                    "resource_type": entry.resource_type,
                    "status": entry.status.value,
                    "source_file": entry.source_file,
                    "output_file": entry.output_file,
                    "reasons": entry.reasons,
                    "verified": entry.verified,
                }
                for entry in self.conversion.entries
            ],
        }
        return json.dumps(report, indent=2, ensure_ascii=False) + "\n"

    def as_text(self) -> str:
        return "\n".join([*self.overview(), *self.details(*HEADINGS)]) + "\n"

    def overview(self) -> Iterator[str]:
        counts = ", ".join(f"{self.counts[status]} {heading.lower()}" for status, heading in HEADINGS.items())
        yield f"{self.conversion.name}: {counts}."
        if self.verification:
            errors = self.verification.compile_errors
            yield (
                f"dataform compile: {self.verification.verified} of {self.verification.actions} actions verified, "
                f"{len(errors)} compile errors."
            )
            yield from (f"  {error}" for error in errors)
        if self.conversion.settings.project == PLACEHOLDER_PROJECT:
            yield "No BigQuery project was given: set defaultProject in workflow_settings.yaml."

    def details(self, *statuses: Status) -> Iterator[str]:
        for status in filter(self.counts.__contains__, statuses):
            yield f"\n{HEADINGS[status]}"
            for entry in self.conversion.entries:
                if entry.status is status:
                    yield f"  {entry.unique_id}"
                    yield f"    {entry.source_file}" + (f" -> {entry.output_file}" if entry.output_file else "")
                    yield from (f"    - {reason}" for reason in entry.reasons)
