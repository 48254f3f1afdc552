"""What the JSON report and the page say of a plan."""

import html
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def embed(page: str, height: int) -> str:
    """A frame keeps a page's styles and scripts apart from a notebook's."""
    return (
        f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(page)}"'
        f' style="width: 100%; height: {height}px; border: 0"></iframe>'
    )


@dataclass(frozen=True)
class Buffer:
    """A buffer of the entry point; docs/reports.md describes the fields."""

    pool: str
    kind: str
    size: int
    lower: int
    upper: int
    offsets: tuple[int, ...]
    name: str | None
    type: str | None
    written_by: tuple[str, ...]
    location: str | None


class Report:
    """Where the bytes of a plan go."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.json: dict[str, Any] = json.loads((folder / "plan.json").read_bytes())
        self.html = (folder / "plan.html").read_text(encoding="utf-8")
        self._entry = next(f for f in self.json["functions"] if f["name"] == name)

    @property
    def total(self) -> int | None:
        """The bytes that a budget counts, or None if they have no bound."""
        total: int | None = self._entry["pools"][0].get("total")
        return total

    @property
    def seconds(self) -> float:
        """The predicted time of a call."""
        seconds: float | None = self._entry["seconds"]
        return float("inf") if seconds is None else seconds

    @property
    def traffic(self) -> int:
        """The bytes that cross the link to the host in a call."""
        swaps = self._entry.get("swaps", {})
        return int(swaps.get("bytes_to_host", 0) + swaps.get("bytes_from_host", 0))

    @property
    def buffers(self) -> list[Buffer]:
        return [
            Buffer(
                pool=pool["name"],
                **{key: buffer[key] for key in ("kind", "size", "lower", "upper")},
                offsets=tuple(buffer.get("offsets", ())),
                name=buffer.get("name"),
                type=buffer.get("type"),
                written_by=tuple(buffer.get("written_by", ())),
                location=buffer.get("location"),
            )
            for pool in self._entry["pools"]
            for buffer in pool["buffers"]
        ]

    def __repr__(self) -> str:
        size = "no bound" if self.total is None else f"{self.total} bytes"
        return f"<stowage.{type(self).__name__} of @{self.name}: {size}>"

    def _repr_html_(self) -> str:
        return embed(self.html, height=720)
