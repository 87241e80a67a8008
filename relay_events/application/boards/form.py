"""A board as an outside agent writes it, with its limits."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from relay_events.aggregates.terms import MOST_OPTIONS, Kind, Ordinal
from relay_events.errors import Refused
from relay_events.exhibits.form import MOST_EXHIBITS, ExhibitForm, Line, Prose, with_own_titles
from relay_events.setting_values import AnyCase
from relay_events.text import decode

LARGEST_BOARD = 1_000_000
MOST_QUESTIONS = 20

Words = Annotated[Prose, StringConstraints(min_length=1)]


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


class OptionForm(Form):
    label: Line
    key: Line | None = None
    detail: Prose | None = Field(None, description="What follows from choosing it.")
    image: Line | None = Field(None, description="A picture's path, from the repository's root.")
    if_check: Literal["fails", "passes"] | None = Field(None, description="Recommend it on this result of the check.")


class BoardExhibit(ExhibitForm, Form):
    """Something to look at: exactly one of picture, diff, table, text, chart and diagram."""


class QuoteForm(Form):
    path: Line
    line: Ordinal
    text: Words


class ClaimForm(Form):
    by: Line
    text: Words


class CheckForm(Form):
    """A shell line that a person may choose to run on the base branch."""

    command: Words
    runs: int = Field(1, ge=1, le=100)


class QuestionForm(Form):
    kind: Annotated[Kind, AnyCase] = Field(
        description="decide: a product question. correct: code and spec disagree. pick: several fixes work. "
        "investigate: claims disagree. confirm: it cannot be undone, and Relay gives the options."
    )
    title: Line
    options: list[OptionForm] = Field([], max_length=MOST_OPTIONS)
    why: Prose | None = Field(None, description="Why this needs a person.")
    topic: Line | None = None
    paths: list[Line] = Field([], max_length=100, description="The files concerned. Their owners are asked.")
    recommended: Ordinal | None = Field(None, description="An option's number, from 1.")
    quotes: list[QuoteForm] = Field([], max_length=10)
    claims: list[ClaimForm] = Field([], max_length=10)
    check: CheckForm | None = None
    exhibits: list[BoardExhibit] = Field([], max_length=MOST_EXHIBITS)
    word: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{2,39}$")] = Field(
        "confirm", description="For confirm: what the person types to go ahead."
    )

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        count = len(self.options)
        if self.kind == "confirm" and count:
            # Otherwise the step that cannot be undone could be put under an option that takes no word.
            raise ValueError("is a confirm, whose options are Relay's: leave them out, and name the loss in its title")
        if self.kind != "confirm" and count < 2:
            raise ValueError(f"needs from 2 to {MOST_OPTIONS} options")
        if len({option.label.casefold() for option in self.options}) < count:
            raise ValueError("needs a label of its own for each option")
        if self.recommended and self.recommended > count:
            raise ValueError("recommends an option that it does not have")
        if self.check and self.kind != "investigate":
            raise ValueError("offers a check, which only the kind investigate can")
        with_own_titles(self.exhibits)
        return self


class BoardForm(Form):
    title: Line
    questions: list[QuestionForm] = Field(min_length=1, max_length=MOST_QUESTIONS)


def parse_board(raw: bytes) -> BoardForm:
    if len(raw) > LARGEST_BOARD:
        cause = f"The board is larger than {LARGEST_BOARD:,} bytes, which is the limit."
        raise Refused("too_long", f"{cause} Show only the parts of a diff or a table that bear on the answer.")
    try:
        return BoardForm.model_validate_json(decode(raw))
    except UnicodeError:
        raise bad_board("it is not UTF-8 or UTF-16 text") from None
    except ValidationError as invalid:
        raise bad_board(_explain(invalid)) from None


def bad_board(problem: str) -> Refused:
    return Refused("bad_board", f"The board cannot be asked: {problem}. Mend that and ask again.")


def _explain(invalid: ValidationError) -> str:
    # A misspelt key also makes the right one missing, and is the better thing to report.
    error = min(invalid.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = "".join(f" {part + 1}" if isinstance(part, int) else f", {part[:60]}" for part in error["loc"])
    place = place.replace("s ", " ").removeprefix(", ") or "it"
    match error["type"]:
        case "json_invalid":
            return f"it is not valid JSON ({error['ctx']['error']})"
        case "extra_forbidden":
            return f"{place} is not a key that a board has"
        case "missing":
            return f"{place} is missing"
        case "value_error":
            return f"{place} {error['ctx']['error']}"
    return f"{place}: {error['msg'][:1].lower()}{error['msg'][1:]}"
