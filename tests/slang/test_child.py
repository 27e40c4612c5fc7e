"""The compiler's process: it may die or hang, and must not disturb or outlive its parent."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from oneshade_slang import CompileError, compile_unit, pool
from oneshade_slang.child import Child, Pool

# Each macro is twice the one before, so the compiler would need hours.
ENDLESS = "#define M0\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40)) + "M40"

PREAMBLE = """
import os, sys
from oneshade_slang import *
from oneshade_slang import pool
def size(count):
    return reflect("Sized", (Source(f"struct Sized {{ uint x[{count}]; }}"),)).size
"""


def script(body, **options):
    return subprocess.Popen([sys.executable, "-c", PREAMBLE + body], stdout=subprocess.PIPE, **options)


def running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_a_crash_is_an_error_and_the_next_request_works(kernel, monkeypatch):
    call = Child.call

    def crash_then_call(child, *arguments, timeout):
        child.process.send_signal(signal.SIGSEGV)
        return call(child, *arguments, timeout=timeout)

    with monkeypatch.context() as patch, pytest.raises(CompileError, match=r"crashed .* on plugin\.py"):
        patch.setattr(Child, "call", crash_then_call)
        compile_unit(kernel(before=ENDLESS, file="plugin.py"), "wgsl")
    assert b"321" in compile_unit(kernel("321"), "wgsl").code


def test_a_hang_is_an_error_and_the_next_request_works(kernel, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(CompileError, match="hung"):
        patch.setattr(pool, "TIME_LIMIT", 0.3)
        compile_unit(kernel(before=ENDLESS), "wgsl")
    assert b"321" in compile_unit(kernel("321"), "wgsl").code


def test_an_interrupted_request_does_not_answer_the_next(kernel, monkeypatch):
    def interrupt(pipe):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("oneshade_slang.child._receive", interrupt)
        compile_unit(kernel("123"), "wgsl")
    assert b"321" in compile_unit(kernel("321"), "wgsl").code


def test_ctrl_c_does_not_reach_the_child(kernel):
    compile_unit(kernel(), "wgsl")
    child = pool._pool.children[0].process
    child.send_signal(signal.SIGINT)
    compile_unit(kernel(), "wgsl")
    assert child.poll() is None and os.getpgid(child.pid) != os.getpgid(0)


def test_threads_get_their_own_answers(kernel):
    values = [str(9000 + number) for number in range(12)]
    with ThreadPoolExecutor(6) as threads:
        programs = list(threads.map(lambda value: compile_unit(kernel(value), "wgsl"), values))
    assert all(value.encode() in program.code for value, program in zip(values, programs, strict=True))


def test_a_fork_leaves_its_parent_working_and_a_later_process_needs_no_child():
    first = script("""
assert size(1) == 4
if not os.fork():
    print(size(2))
    sys.exit()
os.wait()
print(size(3), len(pool._pool.children))
""")
    assert first.communicate(timeout=120)[0].split() == [b"8", b"12", b"1"]
    later = script("print(size(2), pool._pool.children, {'numpy', 'slangpy', 'ctypes'} & set(sys.modules))")
    assert later.communicate(timeout=120)[0].split() == [b"8", b"[]", b"set()"]


@pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc.")
def test_a_busy_child_ends_when_its_parent_is_killed():
    parent = script(f"""
import threading
size(1)
print(pool._pool.children[0].process.pid, flush=True)
sys.stdin.read()
threading.Timer(0.1, os.kill, [os.getpid(), 9]).start()
compile_unit(Unit((Source({ENDLESS!r}),), ()), "wgsl")
""", stdin=subprocess.PIPE)  # fmt: skip
    child = parent.stdout.readline().decode().strip()
    assert running(child)
    parent.communicate(timeout=120)
    for _ in range(100):
        if not running(child):
            return
        time.sleep(0.1)
    os.kill(int(child), signal.SIGKILL)
    pytest.fail("The compiler outlived its parent.")


def importing(module):
    """A child whose service is a module of the standard library."""
    return Child("importlib:import_module", module, errors=(LookupError, RuntimeError))


def test_a_child_keeps_its_pipes_off_standard_input_and_output():
    """On Windows, loading a library can hang while a thread waits on the pipe that is descriptor 0."""
    child = importing("os")
    assert os.path.samestat(child.call("fstat", 0, timeout=60), os.stat(os.devnull))  # noqa: PTH116
    assert child.call("write", 1, b"noise\n", timeout=60) == 6
    child.kill()
    child.close()


def test_errors_come_back_as_the_callers_own_and_the_child_lives_on():
    child = importing("operator")
    with pytest.raises(LookupError, match=r"^'absent'$"):
        child.call("getitem", {}, "absent", timeout=60)
    with pytest.raises(RuntimeError, match=r"(?s)Traceback.*ZeroDivisionError"):
        child.call("truediv", 1, 0, timeout=60)
    large = os.urandom(1 << 20)  # More than a pipe holds.
    assert child.call("add", large, b"!", timeout=60) == large + b"!"
    child.close()
    assert child.process.returncode == 0


def test_a_pool_replaces_a_child_that_died_while_idle():
    children = Pool()
    with children.borrow(lambda: importing("operator")) as first:
        pass
    first.process.kill()
    first.process.wait()
    with children.borrow(lambda: importing("operator")) as second:
        assert second.call("neg", 1, timeout=60) == -1
    assert children.children == [second]
    children.close()
    assert second.process.returncode == 0
