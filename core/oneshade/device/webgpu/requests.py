"""What executor.js is asked to do, as JSON. A request's `do` names one of its methods."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from oneshade.device.resources import ComputePipeline, RasterPipeline, Resource
from oneshade.device.webgpu.objects import New, Ref, describe
from oneshade.device.webgpu.plans import Copy, PassPlan, Plan

EXECUTOR = Path(__file__).with_name("executor.js")


def creation(resource: Resource, plan: Plan | None = None) -> Iterator[dict[str, Any]]:
    """The requests that create a resource. A recording comes with its `plan`."""
    if plan:
        yield from ({"do": "create", "id": id, "object": new} for id, new in plan.objects.items())
        parts = {"passes": plan.passes, "resolve": plan.resolve, "copies": plan.copies}
        yield {"do": "record", "id": resource.id, "owned": list(plan.objects), **parts}
    elif isinstance(resource, RasterPipeline | ComputePipeline):
        new = describe(resource)
        yield {"do": "createPipeline", "id": resource.id, "kind": new.kind, "descriptor": new.descriptor}
    else:
        yield {"do": "create", "id": resource.id, "object": describe(resource)}


def plain(value: New | Ref | PassPlan | Copy | np.generic) -> Any:
    """The `default` with which `json` writes a request."""
    if isinstance(value, Ref):
        return {"$ref": value.id}
    if isinstance(value, New):
        return {"$new": value.kind, "descriptor": value.descriptor, "texture": value.texture}
    if isinstance(value, Copy):
        return vars(value) | {"staging": value.staging.descriptor}
    return vars(value) if isinstance(value, PassPlan) else value.item()
