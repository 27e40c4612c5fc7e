"""`assert_conforms` on a function of the backend."""

import dataclasses
import os
import threading

import msgspec
import numpy as np
import pytest

import oneshade as osh
from oneshade import registry
from oneshade.device import ComputePipeline
from oneshade.testing import assert_conforms

GGX = osh.Function("float ggx(float3 h, float alpha) { return 0.75 * D_GGX(unit(h), alpha); }", "ggx")
FACETS = np.random.default_rng(0).random((200, 3))
PAIR = ["vulkan:lavapipe", "webgpu:lavapipe"]


def lobes(backend):
    return {"lobe": GGX(FACETS, [[0.1], [0.5]], backend=backend)}


def tampering_plugin():
    """A backend that is WebGPU, but for one number in its WGSL, which is 2% larger."""

    def adapters():
        return [
            dataclasses.replace(each, backend="tampered") for each in registry.backends["webgpu"].adapters()
        ]

    def open_device(adapter):
        device = registry.backends["webgpu"].open(dataclasses.replace(adapter, backend="webgpu"))
        create = device.create

        def tampered(resource):
            if isinstance(resource, ComputePipeline):
                code = resource.program.code.replace(b"0.75f", b"0.765f")
                object.__setattr__(resource, "program", msgspec.structs.replace(resource.program, code=code))
            create(resource)

        device.create = tampered
        return device

    class Plugin:
        @osh.hookimpl
        def oneshade_backends(self):
            return [osh.BackendType("tampered", adapters, open_device, priority=None)]

    return Plugin()


def test_an_honest_function_conforms_across_drivers_and_in_the_browser():
    report = assert_conforms(lobes, backends=["vulkan", "webgpu", "browser"])
    checks = report.cases[0].checks
    assert len(checks) == len(report.targets) - 1
    assert {"one driver", "across drivers"} == {check.kind for check in checks}


def test_two_percent_planted_in_wgsl_fails_unless_it_is_allowed(plugin):
    plugin(tampering_plugin())
    backends = ["vulkan:lavapipe", "tampered"]
    with pytest.raises(
        AssertionError, match=r"tampered.*result\['lobe'\]: .* differ, the worst at \[\d, \d+\]"
    ):
        assert_conforms(lobes, backends=backends)
    assert_conforms(lobes, backends=backends, rtol=0.021, atol=0)


def on_webgpu(usual, other):
    return lambda backend: other if backend.startswith("webgpu") else usual


@pytest.mark.parametrize(
    ("usual", "other", "enough", "message"),
    [
        ([1e-9, 2e-9], [1e-9, 2.1e-9], {"atol": 2e-10}, r"50.000% .* at \[1\]: 2.1e-09, not 2e-09"),
        ([1e6, 1.0, 1.0], [1e6, 1.0, 1.01], {"outliers": 0.34}, r"at \[2\]"),
        (2**31, 2**31 + 1, {"atol": 1}, "result: 100.000%"),
        ((0.0, [np.inf, np.nan]), (0.0, [np.inf, np.nan]), {"outliers": 0.5}, r"result\[1\].*nan, not nan"),
    ],
)
def test_tolerances(usual, other, enough, message):
    with pytest.raises(AssertionError, match=message):
        assert_conforms(on_webgpu(usual, other), backends=PAIR)
    assert_conforms(on_webgpu(usual, other), backends=PAIR, **enough)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (on_webgpu(np.ones(2), np.ones((2, 1))), r"float64\[2, 1\]"),
        (lambda _: None, "is a NoneType"),
        (lambda _: {"none": np.ones(0)}, "nothing to compare"),
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda backend: os._exit(3) if backend.startswith("webgpu") else 1, "webgpu.*crashed"),
    ],
)
def test_what_cannot_be_compared_fails(function, message):
    with pytest.raises(AssertionError, match=message):
        assert_conforms(function, backends=PAIR)


def test_mistakes_are_errors():
    lock = threading.Lock()
    for function, options, message in (
        (lobes, {"rtoll": 1}, "Did you mean 'rtol'"),
        (lobes, {"atol": -1}, "atol"),
        (lobes, {"references": "folder"}, "references"),
        (lambda _: lock.locked(), {}, "cannot be sent"),
    ):
        with pytest.raises(osh.Error, match=message):
            assert_conforms(function, backends=PAIR, **options)
