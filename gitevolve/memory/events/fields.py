"""Typed fields over a JSON object. The object is kept whole, so keys that no field names pass through."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

MAX_COUNT = 2**32 - 1


class Shape(Generic[T]):
    """What a field's JSON value must look like, and the type that the code sees."""

    def fits(self, value: object) -> bool:
        raise NotImplementedError

    def read(self, value: Any) -> T:
        typed: T = value
        return typed

    def write(self, value: T) -> object:
        return value


class Plain(Shape[T]):
    """A value of exactly one of some JSON types. A whole number must fit in 32 bits."""

    def __init__(self, *types: type[T]) -> None:
        self._types = types

    def fits(self, value: object) -> bool:
        if type(value) is int and not 0 <= value <= MAX_COUNT:
            return False
        return type(value) in self._types


class Matching(Shape[str]):
    """Text of a certain form. The pattern is compiled at its first use, which most hooks never reach."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def fits(self, value: object) -> bool:
        return isinstance(value, str) and self._regex.fullmatch(value) is not None

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)


class OrNull(Shape[T | None]):
    def __init__(self, shape: Shape[T]) -> None:
        self._shape = shape

    def fits(self, value: object) -> bool:
        return value is None or self._shape.fits(value)


class ListOf(Shape[list[T]]):
    """A list of plain values."""

    def __init__(self, item: Shape[T]) -> None:
        self._item = item

    def fits(self, value: object) -> bool:
        return isinstance(value, list) and all(map(self._item.fits, value))


TEXT = Plain(str)
FLAG = Plain(bool)
COUNT = Plain(int)
NUMBER: Shape[float] = Plain(float, int)
OBJECT: Shape[Json] = Plain(dict)
TEXTS = ListOf(TEXT)


class Field(Generic[T]):
    """One key of a record, read and set as an attribute. Made by `required`, `optional` or `lenient`."""

    def __init__(self, shape: Shape[Any], default: Any, key: str, is_required: bool, is_lenient: bool) -> None:
        self.key = key
        self._shape = shape
        self._default = default
        self._is_required = is_required
        self._is_lenient = is_lenient

    if TYPE_CHECKING:
        # In a record's class, `as_property` stands in for the field.
        def __get__(self, record: "Record", owner: type) -> T: ...

        def __set__(self, record: "Record", value: T) -> None: ...

    def as_property(self) -> property:
        """Return the attribute that reads and sets this key.

        A fold reads so many fields that each gets a reader which does only what it needs.
        """
        key = self.key
        shape = self._shape
        default = self._default
        is_lenient = self._is_lenient

        def read_plain(record: "Record") -> Any:
            value = record.data.get(key)
            return default if value is None else value

        def read_with_shape(record: "Record") -> Any:
            value = record.data.get(key)
            if value is None or (is_lenient and not shape.fits(value)):
                return default
            return shape.read(value)

        def write(record: "Record", value: T) -> None:
            record.data[key] = shape.write(value)

        is_converted = type(shape).read is not Shape.read
        return property(read_with_shape if is_lenient or is_converted else read_plain, write)

    def accepts(self, data: Json) -> bool:
        """Return whether an object has this key as it should be, or may go without it."""
        if self.key not in data:
            return not self._is_required
        return self._is_lenient or self._shape.fits(data[self.key])


def required(shape: Shape[T], key: str = "") -> Field[T]:
    """Define a field without which a line is damaged. `key` is its JSON name, if that is not the attribute's."""
    return Field(shape, None, key, is_required=True, is_lenient=False)


def optional(shape: Shape[T], default: T, key: str = "") -> Field[T]:
    """Define a field that reads as `default` when it is absent."""
    return Field(shape, default, key, is_required=False, is_lenient=False)


def nullable(shape: Shape[T], key: str = "") -> Field[T | None]:
    """Define a field that reads as None when it is absent."""
    return Field(shape, None, key, is_required=False, is_lenient=False)


def lenient(shape: Shape[T], default: T, key: str = "") -> Field[T]:
    """Define a field that reads as `default` when it is absent or malformed.

    Use this for any field added to a released type: earlier releases pass such a key along unchecked.
    """
    return Field(shape, default, key, is_required=False, is_lenient=True)


class Record:
    """A JSON object with typed fields. Set a field only on a record that you made or copied."""

    FIELDS: ClassVar[dict[str, Field[Any]]] = {}

    def __init__(self, data: Json) -> None:
        self.data = data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.data == other.data

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.data!r})"

    def __init_subclass__(cls) -> None:
        cls.FIELDS = dict(cls.FIELDS)
        for name, field in list(cls.__dict__.items()):
            if isinstance(field, Field):
                field.key = field.key or name
                cls.FIELDS[field.key] = field
                setattr(cls, name, field.as_property())

    def copy(self) -> Self:
        return type(self)(self.data.copy())

    def find_bad_key(self) -> str | None:
        """Return the first key that is missing or malformed, if there is one."""
        for key, field in self.FIELDS.items():
            if not field.accepts(self.data):
                return key
        return None


# Bound to the class and not its name: a name starts the compiler, which costs a hook a millisecond.
R = TypeVar("R", bound=Record)


class Nested(Shape[R]):
    """A record inside another."""

    def __init__(self, record_type: type[R]) -> None:
        self._record_type = record_type

    def fits(self, value: object) -> bool:
        return isinstance(value, dict) and not self._record_type(value).find_bad_key()

    def read(self, value: Any) -> R:
        return self._record_type(value)

    def write(self, value: R) -> object:
        return value.data
