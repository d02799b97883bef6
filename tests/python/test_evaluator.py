"""Each snippet leaves its answer in `result`."""

import pytest

from tests.harness import document_of
from tl_lint.python.values import Unknown, is_known
from tl_lint.readers.program import Program
from tl_lint.rules import Example

# Run by Python too, which says what the right value is.
KNOWN = [
    "result = 7 // 2 + 2**5 - (1 << 3) % 5",
    "a, (b, *c) = 1, [2, 3, 4]\nresult = (a, b, c)",
    "def f(a, b=2, *rest, c=3, **more):\n    return a, b, rest, c, more\nresult = f(*[1, 5, 6], **{'c': 0, 'd': 9})",
    "def outer(n):\n    def inner():\n        return n * 2\n    n += 1\n    return inner\nresult = outer(4)()",
    "count = 0\ndef bump():\n    global count\n    count += 1\nbump(); bump()\nresult = count",
    "result = [f'{d}_{n:03d}' for d in ('a', 'b') for n in range(3) if n != 1]",
    "result = {k: v * 2 for k, v in zip('xy', (1, 2))} | dict(z=0)",
    "n = 1000\nwhile n > 64:\n    n //= 2\nresult = n",
    "for n in (3, 8, 12):\n    if n % 4:\n        continue\n    break\nelse:\n    n = 0\nresult = n",
    "sizes = []\nfor i in range(100):\n    sizes.append(i * i)\nresult = sum(sizes), max(sizes), len(sizes)",
    "import math\nresult = math.ceil(100 / 16), math.prod((2, 3)), (255).bit_length()",
    "import itertools as it\nresult = [a * b for a, b in it.product([1, 2], [10, 20])]",
    "from functools import partial, lru_cache\n@lru_cache(None)\ndef f(a, b): return a\nresult = partial(f, b=1)(5)",
    "class A:\n    k = 2\n    def __init__(s, n): s.n = n\n    @property\n    def d(s): return s.k\nresult = A(4).d",
    "class A:\n    def f(s): return 1\nclass B(A):\n    def f(s): return super().f() + 1\nresult = B().f()",
    "from dataclasses import dataclass\n@dataclass\nclass C:\n    m: int\n    n: int = 8\nresult = C(3).m * C(m=1).n",
    "try:\n    result = {'a': 1}['b']\nexcept KeyError:\n    result = 5",
    "def f(n):\n    assert n > 0\ntry:\n    result = f(-1)\nexcept AssertionError:\n    result = 0",
    "def cases():\n    for n in (1, 2):\n        yield n * 8\nresult = list(cases())",
    "match 'bf16':\n    case 'fp16' | 'bf16':\n        result = 2\n    case _:\n        result = 4",
    "result = (None or 0 or 'x', 3 and 4, 1 < 2 <= 2, 'a' in 'cat', sorted([3, 1, 2], key=lambda n: -n))",
    "seen = set()\nfor n in (3, 1, 3):\n    seen.add(n)\nxs = list(seen | {2})\nxs.sort(key=lambda n: -n)\nresult = xs",
    "result = next(b for b in (256, 128, 64) if 384 % b == 0)",
    "result = 'torch.float16'.split('.')[-1].upper()",
]

# Python would give a value here too, but not one that can be known without running it.
UNKNOWN = [
    "import lib\nresult = 1 if lib.flag else 2",
    "import lib\nresult = 1\nif lib.flag:\n    result = 2",
    "import lib\ndef f():\n    if lib.flag:\n        return 1\n    return 2\nresult = f()",
    "import lib\nresult = 0\nfor _ in lib.items():\n    result += 1",
    "import lib\nresult = 0\nfor n in (1, 2):\n    if lib.skip(n):\n        continue\n    result += n",
    "import lib\nresult = 0\nfor n in (1, 2, 3):\n    result = n\n    if lib.stop():\n        break",
    "import lib\nxs = [1]\nif lib.flag:\n    xs.append(2)\nresult = len(xs)",
    "import lib\nd = {}\nif lib.flag:\n    d['k'] = 1\nresult = d.get('k', 0)",
    "import lib\nd = {'a': 1}\nresult = d[lib.key()]",
    "import lib\nclass A: pass\na = A(); a.n = 1\nif lib.flag:\n    a.n = 2\nresult = a.n",
    "import lib\ndef f(n=4): return n\nresult = f(**lib.options())",
    "import lib\nresult = lib.size() or 128",
    "import lib\nxs = [1]\nlib.shuffle(xs)\nresult = xs[0]",
    "import argparse\np = argparse.ArgumentParser()\np.add_argument('--n', required=True)\nresult = p.parse_args().n",
]

HOSTILE = [
    "result = 9**9**9",
    "result = 1 << 10**12",
    "result = [0] * 10**12",
    "result = 'a' * 10**12",
    "result = list(range(10**18))",
    "result = sum(n for n in range(10**30))",
    "result = f'{1:9999999999}' + '%9999999999d' % 1 + '{:{}}'.format(1, 10**10)",
    "result = 2\nwhile True:\n    result *= result",
    "result = 'a'\nfor _ in range(10**9):\n    result += result",
    "t = (1,)\nfor _ in range(60):\n    t = (t, t)\nresult = {t: 1}[t] + len(str(t))",
    "xs = []\nxs.append(xs)\nresult = str(xs) + str(xs == [xs])",
    "def f(n): return f(n + 1)\nresult = f(0)",
    "def f(n): return f(n - 1) + f(n - 1) + f(n - 1) + f(n - 1) + f(n - 1) + f(n - 1) if n else 1\nresult = f(99)",
    "result = len([0 for a in range(9999) for b in range(9999) for c in range(9999)])",
    "import itertools\nresult = len(list(itertools.product(*[range(999)] * 9)))",
    "class A:\n    @property\n    def x(s): return s.x\nresult = A().x",
    "def copy(d):\n    return [copy(v) for v in d] if d else (copy(d.a), copy(d.b), copy(d.c))\nresult = len(copy(x))",
    "result = 1 / 0",
]


def result_of(subject):
    return Program(document_of(subject)).module.scope.names["result"]


@pytest.mark.parametrize("text", KNOWN)
def test_agrees_with_python(text):
    names = {"__name__": __name__}
    exec(text, names)
    result = result_of(text)
    assert is_known(result)
    assert result == names["result"]


@pytest.mark.parametrize("text", UNKNOWN + HOSTILE)
def test_does_not_guess(text):
    assert isinstance(result_of(text), Unknown)


def test_arms_that_agree_stay_known():
    assert result_of("import lib\nif lib.flag:\n    result = 4\nelse:\n    result = 2 * 2") == 4


def test_an_arm_that_raises_is_left_out():
    assert result_of("import lib\nresult = 1\nif lib.bad:\n    result = 2\n    raise ValueError") == 1


def test_options_have_their_defaults():
    text = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("-m", "--block-m", type=int, default="64")
        parser.add_argument("--fast", action="store_true")
        args, _ = parser.parse_known_args()
        result = args.block_m, args.fast
    """
    assert result_of(text) == (64, False)


@pytest.mark.parametrize(
    "text",
    [
        "from sizes import N as result",
        "from .sizes import *\nresult = N",
        "import sizes as s\nresult = s.N",
        "from pkg.inner import N as result",
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/pkg')\nfrom inner import N as result",
        "import importlib.util as u, pathlib\n"
        "result = u.module_from_spec(u.spec_from_file_location('s', pathlib.Path(__file__).parent / 'sizes.py')).N",
    ],
)
def test_follows_neighbouring_files(text):
    assert result_of(Example(text, beside={"sizes.py": "N = 12", "pkg/inner.py": "from sizes import N"})) == 12


def test_a_probe_of_the_device_is_unknown_unless_it_has_a_fallback():
    probe = "import torch\ndevice = torch.npu.get_device_properties(0)\n"
    assert isinstance(result_of(probe + "result = device.cube_core_num"), Unknown)
    assert result_of(probe + "result = getattr(device, 'cube_core_num', 24)") == 24


def test_an_import_cycle_ends():
    beside = {"a.py": "import b\nN = 3", "b.py": "from a import N\nimport kernel"}
    assert result_of(Example("from a import N as result", beside=beside)) == 3


def test_the_checked_code_is_not_run(tmp_path):
    marker = tmp_path / "marker"
    Program(document_of(f"import os, pathlib\nopen({str(marker)!r}, 'w')\npathlib.Path({str(marker)!r}).touch()"))
    assert not marker.exists()
