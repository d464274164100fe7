"""Whether code that leaves one place lives on: moved, extracted into a helper, or under other names."""

from collections import Counter, defaultdict
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from gitevolve.guard.passages import Passage, collect_words
from gitevolve.syntax.conditions import find_clauses, find_handlers, find_subject
from gitevolve.syntax.statements import (
    Statement,
    Tokens,
    find_callees,
    find_qualifiers_of,
    find_token_words,
    is_name,
    is_variable_at,
    list_names,
    unqualify_fields,
)

# The share of their words that two statements have in common if one is the other's new form.
COUNTERPART_SHARE = 0.4
# Far from its place, the share of a statement's words that another must have to be the same one.
MOVED_SHARE = 0.75
# A new name is declared and used, so it occurs this often. One that occurs once was there before.
NEW_NAME_USES = 2
# How many statements of a block, with its heading, tell which it is.
BLOCK_START = 4


class ArrivingTest(NamedTuple):
    passage: Passage
    clauses: list[Tokens]
    # The first statements that it guards.
    block: list[Statement]


class Arrivals:
    """All the code that a change adds, in any file."""

    def __init__(self, passages: list[Passage]) -> None:
        self.passages = passages

    @cached_property
    def statements(self) -> list[Statement]:
        return [statement for passage in self.passages for statement in passage.come]

    @cached_property
    def words(self) -> set[str]:
        return collect_words(self.statements)

    @cached_property
    def new_names(self) -> set[str]:
        """The names that may stand for old ones: renamed variables and functions, and a helper's parameters."""
        uses: Counter[str] = Counter()
        for statement in self.statements:
            uses.update(list_names(statement.tokens))
        for passage in filter(lambda passage: passage.come, self.passages):
            uses.subtract(token for statement in passage.gone for token in statement.tokens)
        return {name for name, count in uses.items() if count >= NEW_NAME_USES}

    def find_clause(self, clause: Tokens, passage: Passage) -> bool:
        """Return whether a clause that leaves a passage arrives in another."""
        if self._find_elsewhere(self._clauses, clause, passage) or clause in self._clauses_on_fields:
            return True
        # A helper may be given `config.base` as `base`.
        subject = find_subject(clause)
        shortened = subject - find_qualifiers_of(clause, subject)
        if len(shortened) > 1:
            subject = shortened
        if len(subject) < 2:
            return False
        arrived = (pair for pairs in self._clauses.values() for pair in pairs)
        return any(place is not passage and subject <= set(other) for place, other in arrived)

    def is_test_moved(self, test: Statement, passage: Passage) -> bool:
        """Return whether a test arrives elsewhere in other words: one of as many clauses guards the same code there."""
        guarded = list_block(test, passage.old)
        if not guarded or guarded[0] not in passage.gone:
            return False
        needed = len(find_clauses(test.tokens))
        for other in self._tests:
            is_as_strict = other.passage is not passage and len(other.clauses) >= needed
            if is_as_strict and any(_is_retouched(guarded[0], below) for below in other.block):
                return True
        return False

    def is_result_tested_elsewhere(self, clause: Tokens, passage: Passage) -> bool:
        """Return whether a clause tests only a call's result, which another passage now gets and tests."""
        subject = find_subject(clause)
        sources = [statement for statement in passage.gone if {statement.target} == subject]
        callees = {name for statement in sources for name in find_callees(statement.tokens)}
        if not callees:
            return False
        calls = [statement for statement in self.statements if callees <= statement.words]
        results = callees | {statement.target for statement in calls}
        tests = (test for test in self._tests if test.passage is not passage)
        return any(not results.isdisjoint(other) for test in tests for other in test.clauses)

    def is_gained_elsewhere(self, word: str, passage: Passage) -> bool:
        """Return whether another passage has more of a word than it had."""
        others = (place for place in self.passages if place is not passage and word in place.come_words)
        return any(place.growth[word] > 0 for place in others)

    def count_places_leaving(self, word: str) -> int:
        """Return how many of the change's removed lines have a word."""
        return sum(word in line for passage in self.passages for edit in passage.edits for line in edit.removed)

    def is_reworked(self, name: str) -> bool:
        """Return whether a function loses its name while its body lives on: it is renamed, or inlined."""
        for passage in self.passages:
            if not any(name in line for edit in passage.edits for line in edit.removed):
                continue
            for heading in passage.gone:
                if name in find_callees(heading.tokens)[:1] and heading.is_definition:
                    return self._has_living_body(heading, passage)
        return False

    def _has_living_body(self, heading: Statement, passage: Passage) -> bool:
        body = list_block(heading, passage.old)
        # Parameters take other names where a function is inlined.
        words = collect_words(body) - heading.words
        living = self.words | collect_words([statement for statement in body if statement not in passage.gone])
        return len(words & living) >= MOVED_SHARE * len(words)

    def find_statement(self, statement: Statement, passage: Passage) -> bool:
        """Return whether a statement that leaves a passage arrives in another, perhaps retouched."""
        if self._find_elsewhere(self._statements, statement.tokens, passage):
            return True
        if len(statement.words) < 2:
            return False
        # Two copies may become one, under a test that serves both.
        if any(other.tokens == statement.tokens for other in self._newly_guarded):
            return True
        others = (other for place in self.passages if place is not passage for other in place.come)
        return any(_is_retouched(statement, other) for other in others)

    def has_new_handler(self, passage: Passage) -> bool:
        """Return whether another passage gains a handler of errors."""
        others = (other for place in self.passages if place is not passage for other in place.come)
        return any(find_handlers(other.tokens) for other in others)

    def is_renamed(self, old: Tokens, new: Tokens, passage: Passage) -> bool:
        """Return whether two pieces of code differ at most in names that the change brings."""
        if len(old) != len(new):
            return False
        for before, after in zip(old, new, strict=True):
            is_new_name = after in self.new_names and after not in passage.old_words
            if before != after and not (is_new_name and is_name(before)):
                return False
        return True

    def _find_elsewhere(self, arrived: dict[int, list[tuple[Passage, Tokens]]], tokens: Tokens, own: Passage) -> bool:
        for passage, other in arrived[len(tokens)]:
            if passage is own:
                continue
            # A lone name under another name could be anything.
            if other == tokens or (len(find_token_words(tokens)) > 1 and self.is_renamed(tokens, other, own)):
                return True
        return False

    @cached_property
    def _clauses_on_fields(self) -> set[Tokens]:
        """The arriving clauses that test an object's fields, as they would read with variables."""
        arrived = {clause for pairs in self._clauses.values() for _, clause in pairs}
        return set(map(unqualify_fields, arrived)) - arrived

    @cached_property
    def _tests(self) -> list[ArrivingTest]:
        tests = []
        for passage in self.passages:
            come = set(passage.come)
            for position, statement in enumerate(passage.new):
                if statement in come and (clauses := find_clauses(statement.tokens)):
                    block = list_block(statement, passage.new[position : position + BLOCK_START])
                    tests.append(ArrivingTest(passage, clauses, block))
        return tests

    @cached_property
    def _newly_guarded(self) -> list[Statement]:
        return [statement for passage in self.passages for statement in passage.newly_guarded]

    @cached_property
    def _statements(self) -> dict[int, list[tuple[Passage, Tokens]]]:
        """The statements that arrive, by their length."""
        by_length = defaultdict(list)
        for passage in self.passages:
            for statement in passage.come:
                by_length[len(statement.tokens)].append((passage, statement.tokens))
        return by_length

    @cached_property
    def _clauses(self) -> dict[int, list[tuple[Passage, Tokens]]]:
        """The clauses that arrive, by their length. A helper may return one as its value."""
        by_length = defaultdict(list)
        for passage in self.passages:
            had = set(list_clauses(passage.gone))
            returned = [statement.tokens[1:] for statement in passage.come if statement.tokens[0] == "return"]
            for clause in list_clauses(passage.come) + returned:
                if clause not in had:
                    by_length[len(clause)].append((passage, clause))
        return by_length


def list_block(heading: Statement, statements: list[Statement]) -> list[Statement]:
    """Return the statements that are indented below a heading."""
    below = statements[statements.index(heading) + 1 :]
    return list(takewhile(lambda statement: statement.indent > heading.indent, below))


def list_clauses(statements: list[Statement]) -> list[Tokens]:
    return [clause for statement in statements for clause in find_clauses(statement.tokens)]


def find_counterpart(statement: Statement, passage: Passage) -> Statement | None:
    """Return the new form of a statement that goes: the most like it of those that come, unless another's is."""
    best = max(passage.come, key=lambda other: _measure_likeness(statement, other), default=None)
    if best is None:
        return None
    likeness = _measure_likeness(statement, best)
    if likeness < COUNTERPART_SHARE or any(_measure_likeness(rival, best) > likeness for rival in passage.gone):
        return None
    return best


def _is_retouched(old: Statement, new: Statement) -> bool:
    """Return whether a statement far from another has enough of its words to be the same one."""
    return len(old.words) > 1 and len(old.words & new.words) >= MOVED_SHARE * len(old.words)


def _measure_likeness(old: Statement, new: Statement) -> float:
    shared = len(old.words & new.words)
    if not shared:
        return 0
    likeness = shared / len(old.words | new.words)
    # A call that loses most of its arguments is still that call, and a test of as many tokens still that test.
    starts_alike = old.tokens[:2] == new.tokens[:2] and old.tokens[0] in old.words
    has_same_shape = old.tokens[0] == new.tokens[0] and len(old.tokens) == len(new.tokens)
    return likeness + COUNTERPART_SHARE if starts_alike or has_same_shape else likeness


def differs_in_variables(old: Tokens, new: Tokens) -> bool:
    """Return whether two pieces of code are the same but for the names of their variables."""
    if len(old) != len(new):
        return False
    for position, (before, after) in enumerate(zip(old, new, strict=True)):
        if before != after and not (is_variable_at(old, position) and is_variable_at(new, position)):
            return False
    return True
