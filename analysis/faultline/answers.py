"""The answers of the commands that write no result file."""

from functools import cached_property
from typing import Any, Mapping

from faultline._values import scenario_of


class Answer(dict[str, Any]):
    """The object that the command prints with --json. It prints as the command's `text`."""

    def __init__(self, fields: Mapping[str, Any], text: str) -> None:
        super().__init__(fields)
        self.text = text

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        from faultline._notebook import answer_html
        return answer_html(self)


class Fit(Answer):
    """A fit to a log. `toml` is the file that faultline-fit writes."""

    def __init__(self, fields: Mapping[str, Any], text: str, toml: str) -> None:
        super().__init__(fields, text)
        self.toml = toml

    @cached_property
    def scenario(self) -> dict[str, Any]:
        """The fitted tables, to be run with those of a job."""
        return scenario_of(self.toml)
