"""Helpers for the commands that ask questions."""

from localqa.cli.output import print_message
from localqa.errors import InputError
from localqa.result import DEFAULT_LIMIT, Result
lazy from localqa.knowledge_base import KnowledgeBase

MAX_ALTERNATIVE_NUMBER_LENGTH = 3  # more digits are a reading id


def ask_or_error(kb: KnowledgeBase, question: str, limit: int = DEFAULT_LIMIT) -> Result:
    """Return an error reply in place of raising InputError, so that a batch continues."""
    try:
        return kb.ask(question, limit=limit)
    except InputError as error:
        return Result(question, "error", str(error))


def print_skipped_rows(*messages: str) -> None:
    for message in messages:
        print_message(f"Skipped {message}")


def resolve_reading(kb: KnowledgeBase, question: str, choice: str) -> str:
    """Return the reading id for `choice`: the number of one of the question's alternatives, or an id itself."""
    if not (choice.isdecimal() and len(choice) <= MAX_ALTERNATIVE_NUMBER_LENGTH):
        return choice
    alternatives = kb.ask(question).alternatives
    if not 1 <= int(choice) <= len(alternatives):
        raise InputError(f"There is no reading {choice}: `localqa ask` lists {len(alternatives)} for this question.")
    return alternatives[int(choice) - 1].reading
