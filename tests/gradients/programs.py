"""Seeded random Slang programs, each with a twin in NumPy whose float64 differences judge its gradient.

`python -m gradients.programs FIRST COUNT [BACKEND]`, run in tests/, judges more of them than the tests do.
"""

import collections
import copy
import random
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import oneshade as osh
from oneshade.shading.specialization import Specialization, constants
from oneshade_slang import Derivative

SHARED = Path(__file__).with_suffix(".slang").read_text()
POINTS = 4  # For each program: one for each `n`.
STEP = 2e-5
MOST_TURNS = 64  # Of loops within one another.
RAMP = np.random.default_rng(0).uniform(-1, 1, (5, 4)).astype("f4")
RAMP_DIRECTION = np.array([1, -2, 3, 1]) + np.arange(5)[:, None]
WEIGHTS = np.array([1, -0.7, 0.4])


def forms(text):
    return re.split(r" *[;\n] *", text.strip())


# Each $ is filled at random: F with a float, V a vector, M a matrix, B a test, I an index under 4,
# J one under 3 and C a constant. Small letters are variables.
GRAMMAR = {
    "f": forms("""x; y; z; x; y; k.x; k.y; k.z; k.w; u.x; v.y; w.z; a[$I]; a[$I]; a[2]; s.gain
        s.w[$I % 2]; v[$J]; m[$J][$J]; layers[$I % 2].gain; grid[$I % 2][$J]; WEIGHTS[$I]; memory
        float($I); $C; ramp.load($I).y"""),
    "v": forms("v; w; v; w; k.xyz; k.wzy; u.yzw; v.zxy; s.tint; layers[$I % 2].tint; m[$J]"),
    "F": forms("""($F + $F); ($F - $F); ($F * $F); ($F * $F); ($F / (1.5 + sin($F))); (-$F)
        pick($B, $F, $F); sin($F); cos($F); tan(sin($F)); asin(0.9 * sin($F)); acos(0.9 * sin($F))
        atan($F); atan2($F, 2 + sin($F)); atan2(2 + sin($F), $F); sinh(sin($F)); cosh(sin($F)); tanh($F)
        exp(sin($F)); exp2(sin($F)); exp10(0.3 * sin($F)); log(0.2 + abs($F)); log2(2 + sin($F))
        log10(2 + sin($F)); sqrt(0.2 + abs($F)); rsqrt(2 + sin($F)); rcp(2 + sin($F))
        pow(0.2 + abs($F), sin($F)); ldexp($F, sin($F)); min($F, $F + $C); max($F, $F + $C)
        clamp($F + $C, -1 + 0.5 * sin($F), 1 + 0.5 * sin($F)); saturate($F + $C); mad($F, $F, $F)
        lerp($F, $F, sin($F)); smoothstep(-2 + sin($F), 2 + sin($F), $F); frac($F + $C); radians($F)
        fmod($F + $C, 2 + sin($F)); (abs($F + $C) % (2 + sin($F))); (0.02 * degrees($F))
        (step($C, $F) * $F); (floor($F + $C) * sin($F)); (sign($F + $C) * $F); select($B, $F, $F)
        dot($V, $V); length($V + $C); distance($V, $V + $C); determinant($M); $V.x; $V[$J]; total(a)
        total(s.w); twice(Soft($F), $F); twice(Hard($F + $C), $F); ramp.sample(0.5 + 0.4 * sin($F)).x"""),
    "V": forms("""($V + $V); ($V * $V); ($V * $F); ($F * $V); ($V - $F); ($V / (2 + sin($F)))
        ($F / (2 + sin($V))); float3($F, $F, $F); float3($V.zy, $F); float3($F); sin($V); tanh($V)
        abs($V + $C); exp(sin($V)); frac($V + $C); pow(0.2 + abs($V), sin($V)); sqrt(2 + sin($V))
        min($V, $F + $C); max($V, $V + $C); saturate($V + $C); clamp($V + $C, -0.5, 0.7)
        lerp($V, $V, sin($F)); smoothstep(-1, 2, $V); fmod($V + $C, 2 + sin($V)); mad($V, $V, $V)
        atan2($V, 2 + sin($V)); normalize($V + $C); cross($V, $V); reflect($V, normalize($V + $C))
        mul($M, $V); mul($V, $M); refract(normalize($V + $C), normalize($V + $C), 0.7 + 0.2 * sin($F))
        pick($B, $V, $V); select($V > $C, $V, $V); $V.yyx; ramp.load($I).xzw"""),
    "m": ["m"],
    "M": forms("float3x3($v, $V, $v); transpose($M); mul($M, $m); ($M * $f); ($M + $m)"),
    "B": forms("""($F > $C); ($F < $F + $C); ($F > $C); ($I == n); (n > 1); ($B && $B); ($B || $B)
        any($V > $C)"""),
    "b": forms("($f > $C); (n < 2)"),
    "S": forms("""x = sin($F); y = tanh($F); z = sin($F); x += 0.1 * $f * $f; y += 0.2 * sin($F)
        z *= cos($F); v = sin($V); w += 0.2 * tanh($V); v *= tanh($f); w = v * x; v.y = sin($F)
        w.zx = sin($V).xy; v[$J] = sin($F); a[$I] = sin($F); a[$I] += 0.3 * sin($F); a[1] = $f
        m[$J] = sin($V); m[$J][$J] = sin($F); m = transpose(m); s.gain = sin($F); s.tint.z = sin($F)
        s.w[$I % 2] = sin($F); s.absorb($F); layers[$I % 2] = s; s = layers[$I % 2]
        layers[$I % 2].tint[$J] = sin($F); layers[$I % 2].absorb($F); grid[$I % 2][$J] = sin($F)
        memory = sin($F + memory); sincos($F, x, z); y = modf($F + $C, z)"""),
}  # fmt: skip

# Every function has these, and a helper shares the first four with its caller.
VARIABLES = {
    "float x": "k.x * u.y", "float3 v": "k.yzw * u.z", "float a[4]": "{k.x, k.y * k.w, u.w, k.z}",
    "Layer s": "Layer(k.w, k.xyz, {k.y, 0.5})", "float y": "k.z", "float z": "0", "float3 w": "u.xyz",
    "float3x3 m": "float3x3(k.xyz, u.xyz, k.wyx)", "Layer layers[2]": "{s, Layer(u.x, v, {x, 1})}",
    "float grid[2][3]": "{{k.x, 1, x}, {0, k.z, u.y}}",
}  # fmt: skip
GIVEN, PASSED = "k, u, n, ramp", "x, v, a, s"

# A program returns the sum of those that it changes.
RESULTS = {
    "x": "x * k.wyz", "y": "y", "z": "z", "v": "v", "w": "w", "a": "a[0] + a[1] * a[2] - a[3]",
    "m": "mul(m, u.xyz)", "s": "s.gain * s.tint + s.w[1]", "layers": "layers[1].tint * layers[0].gain",
    "grid": "grid[1][2] + grid[0][1]", "memory": "memory",
}  # fmt: skip


class Writer:
    """Writes one program in both languages."""

    def __init__(self, seed):
        self.name, self.random, self.slang, self.python = f"program{seed}", random.Random(seed), [], []
        self.helpers, self.counters, self.turns, self.depth, self.left = [], [], 1, 0, 0
        self.line("static float memory = 0.25;", "")
        for index in range(self.random.randrange(3)):
            self.function(f"{self.name}_helper{index}", statements=2)
        self.function(self.name, statements=6)

    def line(self, slang, python):
        self.slang += ["    " * self.depth + slang.replace("memory", f"{self.name}_memory")] if slang else []
        self.python.append("    " * self.depth + python.replace("&&", "and").replace("||", "or"))

    def filled(self, form, depth=2):
        return re.sub(r"\$(\w)", lambda found: self.expression(found[1], depth), form)

    def expression(self, kind, depth):
        if kind == "C":
            return f"({self.random.uniform(-1, 1):.4f})"
        if kind in "IJ":
            index = self.random.choice([*self.counters * 2, "n", "1", "int(abs(7 * x + 0.37))"])
            return f"(({index} + {self.random.randrange(3)}) % {4 if kind == 'I' else 3})"
        is_leaf = depth <= 0 or self.random.random() < 0.25
        return self.filled(self.random.choice(GRAMMAR[kind.lower() if is_leaf else kind]), depth - 1)

    def function(self, name, statements):
        self.left, self.most_turns = statements, 1
        passed = list(VARIABLES)[:4] if name != self.name else []
        parameters = ", ".join(["float4 k, float4 u, int n, Table1D ramp", *(f"inout {p}" for p in passed)])
        names = f"{GIVEN}, {PASSED}" if passed else GIVEN
        self.line(f"float3 {name}({parameters}) {{", f"def {name}({names}):")
        self.depth += 1
        self.line("", "global memory")
        for declaration, value in VARIABLES.items():
            listed = value.replace("{", "[").replace("}", "]")
            if declaration not in passed:
                self.line(f"{declaration} = {value};", f"{re.split(r'[ []', declaration)[1]} = own({listed})")
        start = len(self.python)
        while self.left > 0:
            self.statement(jumps=())
        changed = re.findall(r"^ +(\w+)", "\n".join(self.python[start:]), re.MULTILINE)
        self.leave(" + ".join(["k.xyz", *(RESULTS[name] for name in RESULTS if name in changed)]))
        self.depth -= 1
        self.line("}", "")
        self.helpers.append((name, self.most_turns))

    def leave(self, result):
        self.line(f"return {result};", f"return {result}, {PASSED}")

    def block(self, slang, python, jumps, closing="}", first=None):
        self.line(slang, python)
        self.depth += 1
        self.line("", first or "pass")
        for _ in range(self.random.choice([1, 2, 2])):
            self.statement(jumps)
        self.depth -= 1
        self.line(closing, "")

    def statement(self, jumps):
        self.left -= 1
        kinds = {self.assignment: 5, self.call: 1, self.jump: 2.5 if jumps else 0.4}
        kinds |= {self.loop: 4, self.branch: 2, self.switch: 0.5} if self.depth < 5 and self.left > 0 else {}
        self.random.choices(list(kinds), list(kinds.values()))[0](jumps)

    def assignment(self, jumps):
        text = self.filled(self.random.choice(GRAMMAR["S"]), self.random.choice([1, 1, 2]))
        python = re.sub(r"^sincos\((.*), x, z\)", r"x, z = sincos(\1)", text)
        python = re.sub(r"^y = modf\((.*), z\)", r"y, z = np.modf(\1)", python)
        self.line(f"{text};", re.sub(r" = (.*)", r" = own(\1)", python))

    def call(self, jumps):
        if not (helpers := [each for each in self.helpers if each[1] * self.turns <= MOST_TURNS]):
            return self.assignment(jumps)
        name, turns = self.random.choice(helpers)
        self.most_turns = max(self.most_turns, turns * self.turns)
        self.line(f"w = {name}({GIVEN}, {PASSED});", f"w, {PASSED} = {name}({GIVEN}, {PASSED})")
        self.line("w = sin(w + x * v + a[1] + s.gain);", "w = sin(w + x * v + a[1] + s.gain)")

    def jump(self, jumps):
        test, jump = self.filled("$B", 1), self.random.choice([*jumps * 2, "return"])
        self.line(f"if ({test}) {{", f"if {test}:")
        self.depth += 1
        if self.random.random() < 0.5:
            self.assignment(jumps)
        self.leave(self.filled("v * x + $V")) if jump == "return" else self.line(f"{jump};", jump)
        self.depth -= 1
        self.line("}", "")

    def branch(self, jumps):
        test = self.filled("$B")
        self.block(f"if ({test}) {{", f"if {test}:", jumps)
        if self.random.random() < 0.5:
            self.block("else {", "else:", jumps)

    def switch(self, jumps):
        """Its first case falls through."""
        index, case = self.filled("$I"), f"case{self.depth}"
        jumps = tuple(jump for jump in jumps if jump != "break")
        self.line(f"switch ({index}) {{", f"{case} = {index}")
        self.block("case 0: {", f"if {case} == 0:", jumps)
        self.block("case 1: case 3: {", f"if {case} != 2:", jumps, "break; }")
        self.block("default: {", f"if {case} == 2:", jumps, "} }")

    def loop(self, jumps):
        ends = {"2": 2, "3": 3, "4": 4, "9": 9, "16": 16, "n": 3, "n + 1": 4, "5 * n": 15}
        ends |= {f"{counter} % 3": 2 for counter in self.counters}
        if not (ends := [each for each in ends.items() if each[1] * self.turns <= MOST_TURNS]):
            return self.assignment(jumps)
        (end, turns), i, test = self.random.choice(ends), f"i{self.depth}", self.filled("$B", 1)
        upward = f"for {i} in range({end}):"
        slang, python, *rest = self.random.choice([
            *[(f"for (int {i} = 0; {i} < {end}; {i}++) {{", upward)] * 3,
            (f"for (int {i} = {end}; {i} > 0; {i} -= 2) {{", f"for {i} in range({end}, 0, -2):"),
            (f"{{ int {i} = -1; while (++{i} < {end}) {{", upward, "} }"),
            (f"{{ int {i} = 0; do {{", f"for {i} in range(max({end}, 1)):", f"}} while (++{i} < {end}); }}"),
            (f"for (int {i} = 0; {i} < {end} && {test}; {i}++) {{", upward, "}", f"if not {test}: break"),
        ])  # fmt: skip
        self.counters.append(i)
        self.turns *= turns
        self.most_turns = max(self.most_turns, self.turns)
        self.block(slang, python, ("break", "continue"), *rest)
        self.turns //= turns
        self.counters.pop()


class Vector(np.ndarray):
    """A vector or a matrix, with swizzles."""

    def __getattr__(self, name):
        if name.strip("xyzw"):
            raise AttributeError(name)
        return self[["xyzw".index(letter) for letter in name] if name[1:] else "xyzw".index(name)]

    def __setattr__(self, name, value):
        self[["xyzw".index(letter) for letter in name]] = value


def vector(*parts):
    return np.hstack(parts, dtype=float).view(Vector)


@dataclass
class Layer:
    gain: float
    tint: Vector
    w: list

    def absorb(self, x):
        self.gain = 0.5 * self.gain + np.sin(x)
        self.tint.y -= 0.1 * self.gain


@dataclass
class Ramp:
    texels: np.ndarray

    def load(self, index):
        return vector(self.texels[index])

    def sample(self, u):
        return vector(*(np.interp(u * 5 - 0.5, range(5), channel) for channel in self.texels.T))


def own(value):
    """A copy that shares nothing, even among its parts."""
    return type(value)(map(own, value)) if isinstance(value, list | tuple) else copy.deepcopy(value)


def smoothstep(a, b, x):
    t = np.clip((x - a) / (b - a), 0, 1)
    return t * t * (3 - 2 * t)


def refract(i, n, eta):
    return eta * i - (eta * (n @ i) + np.sqrt(1 - eta**2 * (1 - (n @ i) ** 2))) * n


SAME = "sin cos tan sinh cosh tanh exp exp2 log log2 log10 sqrt fmod floor sign degrees radians transpose"
TWINS = {name: getattr(np, name) for name in SAME.split()} | {
    "np": np, "own": own, "Layer": Layer, "WEIGHTS": [0.5, -0.25, 0.75, 1.25], "smoothstep": smoothstep,
    "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "atan2": np.arctan2, "pow": np.power,
    "min": np.minimum, "max": np.maximum, "clamp": np.clip, "dot": np.dot, "mul": np.matmul,
    "length": np.linalg.norm, "determinant": np.linalg.det,
    "float3": lambda *parts: vector(*parts) * np.ones(3),
    "float3x3": lambda *rows: np.array(rows).view(Vector), "pick": lambda test, a, b: a if test else b,
    "select": lambda test, a, b: vector(np.where(test, a, b)) if np.ndim(test) else a if test else b,
    "exp10": lambda x: 10**x, "rsqrt": lambda x: x**-0.5, "rcp": lambda x: 1 / x,
    "ldexp": lambda x, e: x * 2**e, "saturate": lambda x: np.clip(x, 0, 1),
    "frac": lambda x: x - np.floor(x), "mad": lambda a, b, c: a * b + c,
    "lerp": lambda a, b, t: a + (b - a) * t, "step": lambda edge, x: float(x >= edge),
    "sincos": lambda x: (np.sin(x), np.cos(x)), "cross": lambda a, b: a.yzx * b.zxy - a.zxy * b.yzx,
    "distance": lambda a, b: np.linalg.norm(a - b), "normalize": lambda a: a / np.linalg.norm(a),
    "reflect": lambda i, n: i - 2 * (n @ i) * n, "refract": refract,
    "Soft": lambda bias: lambda x: np.tanh(x + bias), "Hard": lambda bias: lambda x: max(x, bias),
    "twice": lambda curve, x: curve(curve(x) - 0.3),
    "total": lambda a: sum(x / (i + 1) for i, x in enumerate(a)),
}  # fmt: skip


def differences(writer, k, u):
    """For each `n`: the slopes by `k` and the ramp, or None where a kink or a step is near."""
    names = dict(TWINS)
    exec("\n".join(writer.python), names)

    def value(n, move):
        names["memory"] = 0.25
        ramp = Ramp(RAMP + move[4] * RAMP_DIRECTION)
        return float(WEIGHTS @ names[writer.name](vector(k[n] + move[:4]), vector(u[n]), n, ramp)[0])

    for n in range(POINTS):
        middle = value(n, np.zeros(5))
        ahead, behind = (np.array([value(n, m) - middle for m in h * np.eye(5)]) / h for h in (STEP, -STEP))
        central = (ahead + behind) / 2
        yield central if np.all(abs(ahead - behind) <= allowed(central)) else None


def allowed(slopes):
    """1% of each, and a little for float32 where large terms cancel."""
    return 0.01 * abs(slopes) + 1e-4 * (1 + abs(slopes).max())


def slopes(bodies, k, u, backend):
    """What the device finds for these functions, by name, in one shader. Arrays are (programs, n, ...)."""
    given = "(k, q.u, q.n, q.ramp)"
    calls = "".join(f"if (q.program == {n}) return {name}{given};\n" for n, name in enumerate(bodies))
    chosen = f"float3 chosen(Query q) {{ let k = tracked_k(q.k);\n{calls}return 0; }}"
    variant = Specialization(derivative=Derivative("chosen", "Query", 16)) + constants(TRACKED_TABLES=1)
    function = osh.Function("\n".join([SHARED, *bodies.values(), chosen]), "slopes").specialized(variant)
    query = {"program": np.arange(len(bodies))[:, None], "k": k, "u": u, "n": np.arange(POINTS), "ramp": RAMP}
    found = function(query, WEIGHTS, backend=backend)
    assert not found["was_cut"].any()
    return np.dstack([found["k"], found["ramp"]])


def verdicts(seeds, backend):
    """For each seed "right", "unjudged" if it is nowhere smooth, or else what is wrong."""
    writers = [Writer(seed) for seed in seeds]
    k, u = np.stack([np.random.default_rng(s).uniform(-1, 1, (2, POINTS, 4)).astype("f4") for s in seeds], 1)
    gradients = slopes({each.name: "\n".join(each.slang) for each in writers}, k, u, backend)
    found = {}
    for index, seed in enumerate(seeds):
        found[seed] = "unjudged"
        for n, expected in enumerate(differences(writers[index], k[index], u[index])):
            if expected is None:
                continue
            gradient, found[seed] = gradients[index, n], "right"
            if not np.all(abs(gradient - expected) <= allowed(expected)):
                found[seed] = f"wrong: at n={n}, {gradient} for {expected}"
                break
    return found


if __name__ == "__main__":
    first, count, tally = int(sys.argv[1]), int(sys.argv[2]), collections.Counter()
    for start in range(first, first + count, 3):
        try:
            found = verdicts(range(start, min(start + 3, first + count)), (*sys.argv, "vulkan")[3])
        except osh.Error as error:
            found = {start: f"refused: {error}"}
        for seed, verdict in found.items():
            tally[verdict.partition(":")[0]] += 1
            print(seed, verdict, flush=True)
    print(dict(tally))
