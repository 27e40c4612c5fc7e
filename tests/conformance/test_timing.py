"""Verdicts, on samples that were recorded or drawn. Nothing here reads a clock."""

import json
from pathlib import Path

import numpy as np
import pytest

from oneshade.conformance import CaseResult, FrameTime, Ratio, Report, Timing
from oneshade.conformance.page import save_html
from oneshade.conformance.timing import FEWEST_ROUNDS, interleave, ratio_of, verdict_with_overhead


@pytest.fixture(scope="module")
def recorded():
    """Frames on lavapipe, in ms: processor time is "steady", and a loaded machine's clock "busy"."""
    return json.loads(Path(__file__).with_name("frame_times.json").read_text())


def ratio(samples, slower=1.0):
    return Ratio.of(slower * np.array(samples["webgpu"]), samples["vulkan"])


def test_recorded_backends_match(recorded):
    assert ratio(recorded["steady"]).verdict(0.15) == "match"


@pytest.mark.parametrize("slower", [1.5, 1 / 1.5])
def test_half_as_slow_again_is_a_mismatch_either_way(recorded, slower):
    assert ratio(recorded["steady"], slower).verdict(0.15) == "mismatch"


@pytest.mark.parametrize(("slower", "slow", "fast"), [(2, "webgpu", "vulkan"), (0.5, "vulkan", "webgpu")])
def test_the_slower_target_is_blamed(open_report, tmp_path, slower, slow, fast):
    first = Timing("vulkan", FrameTime(1), 1, ())
    second = Timing(
        "webgpu", FrameTime(slower), 1, (), "vulkan", Ratio(slower, slower, slower), "mismatch", 0.15
    )
    report = Report({}, [], 0.15, [CaseResult("case", timings=[first, second], timed_size=(8, 8))])
    assert report.failures == [f"case: {slow} takes 2.00 (2.00 to 2.00) times as long as {fast}"]
    save_html(report, tmp_path / "report.html")
    assert open_report(tmp_path / "report.html").page.inner_text("tr:has(.too-slow) td") == slow


def test_a_ratio_at_the_end_of_the_band_is_inconclusive(recorded):
    at_the_end = 1.15 / ratio(recorded["steady"]).value
    assert ratio(recorded["steady"], at_the_end).verdict(0.15) == "inconclusive"


def test_a_busy_machine_cannot_settle_a_narrow_band(recorded):
    assert ratio(recorded["steady"]).verdict(0.05) == "match"
    assert ratio(recorded["busy"]).verdict(0.05) == "inconclusive"


def test_a_stall_or_a_drift_changes_nothing(recorded):
    steady = recorded["steady"]
    drift = np.linspace(1, 3, len(steady["vulkan"]))
    stalled = drift * steady["webgpu"]
    stalled[4] *= 20
    assert Ratio.of(stalled, drift * steady["vulkan"]).verdict(0.15) == "match"


def test_too_few_rounds_decide_nothing():
    assert Ratio.of([2] * (FEWEST_ROUNDS - 1), [1] * (FEWEST_ROUNDS - 1)).verdict(0.15) == "inconclusive"
    assert Ratio.of([2] * FEWEST_ROUNDS, [1] * FEWEST_ROUNDS).verdict(0.15) == "mismatch"


@pytest.mark.parametrize("rounds", [6, 12, 20])
def test_the_interval_holds_the_truth_95_times_in_100(rounds):
    noise = 1 + np.random.default_rng(1).pareto(2, (2000, 2, rounds))
    intervals = [Ratio.of(1.2 * times, base) for times, base in noise]
    assert 0.945 < np.mean([each.low <= 1.2 <= each.high for each in intervals]) < 0.98


def test_a_baseline_flags_30_percent_and_not_the_same_again(recorded):
    halves = [{name: times[half::2] for name, times in recorded["steady"].items()} for half in (0, 1)]
    assert ratio(halves[1]).over(ratio(halves[0])).verdict(0.1) != "mismatch"
    assert ratio(halves[1], 1.3).over(ratio(halves[0])).verdict(0.1) == "mismatch"


def in_a_browser(native, slower, noise, seed):
    """Ten noisy rounds of a case and a plain one. On SwiftShader, Chromium took 40 ms more than 1.4 times."""
    random = np.random.default_rng(seed)
    times = [slower * (40 + 1.4 * native), native, 40 + 1.4 * 100, 100]
    drift = np.linspace(1, 2, 10)
    return verdict_with_overhead(*(each * drift * random.lognormal(0, noise, 10) for each in times), 0.15)[0]


@pytest.mark.parametrize("native", [2, 22, 100, 204, 5000])
def test_a_browsers_own_overhead_never_fails_a_case_however_heavy(native):
    assert "mismatch" not in {in_a_browser(native, 1, 0.08, seed) for seed in range(300)}


@pytest.mark.parametrize(("native", "slower"), [(22, 2.5), (100, 2), (204, 2), (5000, 2), (204, 0.4)])
def test_a_case_that_is_slow_on_one_side_fails_despite_the_overhead(native, slower):
    """The noise is an idle machine's, a few times that of the steady recording."""
    assert {in_a_browser(native, slower, 0.02, seed) for seed in range(30)} == {"mismatch"}


@pytest.mark.parametrize(("native", "browser"), [(22, 67), (39, 193), (94, 290), (204, 326), (387, 580)])
def test_recorded_cases_are_within_the_recorded_overhead_and_far_slower_ones_are_not(native, browser):
    """Medians in ms on SwiftShader, where the plain case took 295, and 565 in Chromium."""
    rounds = np.ones(6)
    plain = 565 * rounds, 295 * rounds
    assert verdict_with_overhead(browser * rounds, native * rounds, *plain, 0.15)[0] == "match"
    assert verdict_with_overhead(3 * (browser + 100) * rounds, native * rounds, *plain, 0.15)[0] == "mismatch"


def test_with_no_overhead_a_browser_has_the_native_band():
    verdict, band = verdict_with_overhead([1.2] * 6, [1] * 6, [3] * 6, [3] * 6, 0.15)
    assert (verdict, band) == ("mismatch", pytest.approx(0.15))


def test_transport_is_not_rendering():
    assert ratio_of([FrameTime(wall=3, transport=2)] * 6, [FrameTime(wall=1)] * 6).value == 1


def test_rounds_alternate_and_warm_up_is_dropped():
    calls = []
    runners = {name: lambda name=name: calls.append(name) or FrameTime(len(calls)) for name in "ab"}
    samples = interleave(runners, 2)
    assert "".join(calls) == "abbaabba"
    assert [sample.wall for sample in samples["a"]] == [5, 8]
