"""Long lists come a part at a time."""

from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja import Field, Schema

Row = TypeVar("Row", bound=Model)

ROWS_PER_PAGE = 48


def page_of(request: HttpRequest, rows: Any) -> "Page[Any]":
    """`rows` is a QuerySet, or anything else that can be counted and sliced."""
    return Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))


class Window(Schema):
    """The part of a list that an API call asks for."""

    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, lt=2**31)

    def of(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        return rows[self.offset : self.offset + self.limit]
