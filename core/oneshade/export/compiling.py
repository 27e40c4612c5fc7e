"""What both kinds of export need: code for a target, and a material's data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Gpu
from oneshade.errors import ShaderError
from oneshade.shading.binding import MaterialInstance
from oneshade.shading.tables import WHITE, TableStore
from oneshade_slang import CompileError, Program, Unit, compile_unit


def compiled(unit: Unit, target: Any) -> Program:
    try:
        return compile_unit(unit, target)
    except CompileError as error:
        raise ShaderError(str(error)) from error


def numbers_and_tables(bound: MaterialInstance, backend: str | None) -> tuple[NDArray[np.float32], bytes]:
    """The material's numbers, and the tables that they point into."""
    if not bound.tables:
        return bound.numbers, WHITE.tobytes()
    with Gpu(backend) as gpu:
        store = TableStore(gpu)
        return bound.numbers_in(store), store.contents()
