"""All that the theorems need of a model: its geometry, and the parsing of expressions in it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import ExpressionLike, PointsLike
from paperlib._numerics.formulas.breaks import find_break_functions
from paperlib._numerics.formulas.symbolic import Symbols, as_tensor, parse_expression
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._validation.containers import align_to_names
from paperlib.exceptions import InvalidArgumentError, UnsupportedError
from paperlib.geometry.base import Geometry
from paperlib.geometry.fields import ExpressionField, Field, FieldLike, HasField
from paperlib.geometry.numeric import ModelGeometry, NumericGeometry
from paperlib.geometry.symbolic import SymbolicGeometry


def _normalize_name(name: sp.Symbol | str) -> str:
    return str(name).replace("_", "").lower()


class Manifold(ABC):
    """A statistical manifold in one chart. Every `Model` is one."""

    former_names: frozenset[str]  # of the coordinates in earlier charts

    @property
    @abstractmethod
    def geometry(self) -> ModelGeometry: ...

    @property
    @abstractmethod
    def confusable_names(self) -> tuple[str, ...]:
        """Names that are rejected as constants, because they likely stand for a coordinate."""

    @property
    def space(self) -> ParameterSpace:
        return self.geometry.space

    @property
    def coords(self) -> Symbols:
        """The coordinates, as SymPy symbols."""
        return self.geometry.space.coords

    def get_symbolic_geometry(self) -> SymbolicGeometry:
        if not isinstance(self.geometry, SymbolicGeometry):
            raise UnsupportedError(
                f"the tensors of {self} are sums over its rows, and have no formulas: pass `at`. "
                "For other coordinates, change X or the chart of the base model"
            )
        self.geometry.validate()
        return self.geometry

    def get_numeric_geometry(self, at: PointsLike) -> NumericGeometry:
        return self.geometry.evaluate_at(self.space.parse_points(at))

    def get_geometry(self, at: PointsLike | None = None) -> Geometry:
        return self.get_symbolic_geometry() if at is None else self.get_numeric_geometry(at)

    def convert_field_to_result(self, h: Field) -> sp.ImmutableMatrix | Field:
        """Return a column of formulas, or `h` itself if the geometry has no formulas."""
        if isinstance(self.geometry, SymbolicGeometry):
            return sp.ImmutableMatrix(h.evaluate(self.get_symbolic_geometry()))
        return h

    def parse_scalar(self, value: ExpressionLike, name: str) -> sp.Expr:
        """Return a user's expression in the model's symbols; other symbols are constants."""
        expression = parse_expression(value, self.coords, name)
        for constant in sorted(
            symbol.name for symbol in expression.free_symbols - set(self.coords)
        ):
            if constant in self.former_names:
                raise InvalidArgumentError(
                    f"{name} contains {constant}, a coordinate of another chart: "
                    f"write it in {self.coords}"
                )
            reserved = {*map(_normalize_name, self.coords), *self.confusable_names}
            if _normalize_name(constant) in reserved:
                raise InvalidArgumentError(
                    f"{name} contains {constant}, which looks like a coordinate but is not one of "
                    f"{self.coords}: use those, or give the constant another name"
                )
        return expression

    def parse_estimand(
        self, psi: ExpressionLike, alpha: ExpressionLike, at: PointsLike | None
    ) -> sp.Expr:
        """Return a smooth function of the coordinates, which has a value at any points `at`."""
        if alpha != -1:
            raise InvalidArgumentError(f"estimand, whose loss is squared error, excludes {alpha=}")
        psi = self.parse_scalar(psi, "estimand")
        if psi.free_symbols.isdisjoint(self.coords) or find_break_functions([psi]):
            raise InvalidArgumentError(f"estimand must be smooth in {self.coords}, not {psi}")
        self.get_geometry(at).evaluate(as_tensor(psi), f"estimand = {psi}")
        return psi

    def parse_field(self, value: FieldLike, name: str = "h") -> Field:
        """Return a field, the field of an estimator, or one from an expression per coordinate."""
        if isinstance(value, type) and issubclass(value, HasField):
            raise InvalidArgumentError(f"{name} is a class: call it, as in {value.__name__}()")
        if isinstance(value, Field | HasField):
            return value if isinstance(value, Field) else value.get_field(self)
        entries = self.parse_components(value, name)
        return ExpressionField(tuple(self.parse_scalar(entry, name) for entry in entries))

    def parse_components(self, value: Any, name: str) -> list[Any]:
        """Return one entry for each coordinate, from a sequence, labels or a single entry."""
        if entries := align_to_names(value, [coord.name for coord in self.coords], name):
            # A data frame of one row has each entry as a column.
            return [np.ravel(x)[0] if np.shape(x) == (1,) else x for x in entries]
        if isinstance(value, set | frozenset):
            raise InvalidArgumentError(
                f"{name} must be a list or a tuple, not {value}: a set has no order"
            )
        entries = list(value) if np.iterable(value) and not isinstance(value, str) else [value]
        if len(entries) != len(self.coords):
            raise InvalidArgumentError(
                f"{name} needs one component for each of {self.coords}, but has {len(entries)}"
            )
        return entries


def require_model[M: Manifold](model: M) -> M:
    """Return `model`, or raise an error that says what to pass instead."""
    if isinstance(model, Manifold):
        return model
    if getattr(model, "__module__", "").startswith("paperlib.families"):
        raise InvalidArgumentError(
            f"model must be built first: call it, as in {model.__name__}(...)"
        )
    raise InvalidArgumentError(
        "model must come from paperlib.families, Model.from_scipy or Model.from_log_density, "
        f"not be a {type(model).__name__}"
    )
