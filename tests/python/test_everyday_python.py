"""The ways that scripts hold and change their sizes. Each paragraph leaves its answer in `result`."""

import os
import sys
import types
from unittest.mock import patch

import pytest

from tests.harness import document_of
from tl_lint.python.values import Unknown, is_known
from tl_lint.readers.program import Program
from tl_lint.rules import Example

IMPORTS = """\
import argparse, ast, asyncio, bisect, collections, contextlib, copy, dataclasses, enum, functools, itertools, json
import math, operator, os, re, shlex, sys, types, typing
from dataclasses import asdict, astuple, dataclass, field, replace
from unittest import mock
"""

SIZES = """
@dataclass
class Tile:
    h: int = 2
    w: int = 4
@dataclass
class Config:
    tile: Tile = field(default_factory=Tile)
    kind: typing.ClassVar[str] = "a"
    area: int = field(init=False)
    depth: int = 3
    def __post_init__(self):
        self.area = self.tile.h * self.tile.w
first = Config()
first.tile.h = 9
second = replace(Config(Tile(), 5), tile=Tile(w=8))
result = asdict(first), astuple(second), [each.name for each in dataclasses.fields(first)], dict(vars(Tile()))

@dataclass
class Base:
    m: int
    scale: dataclasses.InitVar[int] = 2
    def __post_init__(self, scale):
        self.m *= scale
class Child(Base):
    def __init__(self):
        super().__init__(4, 3)
result = Child().m, dataclasses.make_dataclass("D", ["a", ("b", int)])(1, 2).b

Tile = collections.namedtuple("Tile", "h w", defaults=[8])
class Wide(Tile):
    @property
    def area(self): return self.h * self.w
result = Tile(2)._asdict(), tuple(Tile._make([1, 2])._replace(w=5)), Tile._fields, [*Wide(3)], Wide(3).area

class Tile(typing.NamedTuple):
    h: int
    w: int = 8
Pair = typing.NamedTuple("Pair", [("a", int), ("b", int)])
h, w = Tile(2)
result = h, w, Tile(1) + (3,), Tile(4)[1:], Pair(1, 2).b, typing.TypedDict("S", {"a": int})(a=1)

class Size(enum.Enum):
    SMALL = (1, 2)
    LARGE = (3, 4)
    def __init__(self, h, w):
        self.area = h * w
class Tile(enum.IntEnum):
    A = 16
    B = 32
result = [each.area for each in Size], Size["LARGE"].value, Size((1, 2)).name, [int(n) for n in Tile], Tile(32) + 0

class Mode(enum.Enum):
    FAST = enum.auto()
    SAFE = enum.auto()
result = {Mode.FAST: 1, Mode.SAFE: 2}[Mode.SAFE], Mode.FAST is Mode.SAFE, Mode.FAST == Mode.FAST

class Sizes:
    def __init__(self, **given): self._given = given
    def __getattr__(self, name): return self._given[name]
    def __getitem__(self, name): return self._given[name]
    def __iter__(self): yield from self._given.values()
    def __len__(self): return len(self._given)
    def keys(self): return self._given.keys()
sizes = Sizes(h=1, w=2)
result = sizes.w, sizes["h"], [*sizes], len(sizes), {**sizes}

class Settings(dict):
    __getattr__ = dict.__getitem__
class Options(dict):
    def __init__(self, **given):
        super().__init__(**given)
        self["extra"] = 3
result = Settings(w=2).w, Settings({"h": 1})["h"], {**Options(a=1)}, Options(a=1).get("a")

class Config:
    tile = 4
    area = property(lambda self: self.tile**2)
    @classmethod
    def large(cls): return type("Large", (cls,), {"tile": 8})()
class Child(Config):
    @classmethod
    def large(cls): return super().large()
result = Child.large().area, type(Config()).tile, getattr(Config, "depth", 7)

result = (
    list(itertools.product((1, 2), repeat=2)), list(itertools.chain.from_iterable([[1], (2, 3)])),
    list(itertools.starmap(pow, [(2, 3)])), list(itertools.islice(itertools.count(64, 64), 3)),
    list(itertools.zip_longest([1], [2, 3], fillvalue=0)), list(itertools.combinations([1, 2, 3], 2)),
    list(itertools.takewhile(lambda n: n < 3, [1, 2, 3])), list(itertools.accumulate([1, 2, 3], operator.mul)),
    list(zip([1, 2, 3], itertools.cycle("ab"), itertools.repeat(0))), list(itertools.pairwise([1, 2, 3])),
    [(key, list(group)) for key, group in itertools.groupby([1, 3, 2], key=lambda n: n % 2)],
    list(filter(None, [0, 1])), list(reversed(range(3))), functools.reduce(operator.lshift, [1, 2, 3]),
    list(itertools.accumulate([1, 2], initial=0)), list(itertools.compress([1, 2], [0, 1])),
)

row = {"h": 1, "w": 2}
result = (
    operator.itemgetter("h", "w")(row), operator.attrgetter("a.b")(types.SimpleNamespace(a=argparse.Namespace(b=3))),
    operator.methodcaller("get", "w")(row), max([row, {"w": 5}], key=operator.itemgetter("w")), dict.fromkeys("ab", 1),
)

table = collections.defaultdict(list)
table["a"].append(1)
queue = collections.deque([1, 2])
queue.appendleft(0)
defaults = {"h": 1, "w": 2}
chain = collections.ChainMap({"w": 3}, defaults)
defaults["h"] = 4
result = dict(table), queue.popleft(), dict(chain), chain["w"], types.MappingProxyType(defaults)["h"]

base = {"tile": {"w": 1}}
other = copy.deepcopy(base)
other["tile"]["w"] = 2
result = base, other, copy.copy((1, 2))

result = (
    json.loads('{"a": [1, 2]}'), ast.literal_eval("(1, {'b': 2})"), eval("[3]"), [*map(int, "4x5".split("x"))],
    [int(n) for n in re.findall(r"\\d+", "512x1280x128x320")], re.split("[x,]", "1x2,3"), int("0x40", 16),
    re.fullmatch(r"(\\d+)x(?P<w>\\d+)", "128x320").groups(), shlex.split("--a 1"), bisect.bisect([1, 4], 2),
    math.comb(4, 2), round(2.6), format(7, "03d"), str.upper("a"), eval("2 * 64"),
)

def cases():
    yield 1
    yield from (2, 3)
stream, pairs = cases(), iter([4, 5])
result = next(stream), list(stream), next(pairs), next(pairs), next(pairs, 6), next(iter({"a": 7}.values()))

def pick(subject):
    match subject:
        case None: return 0
        case [first, *rest]: return first, rest
        case {"w": w}: return w
        case int(n) if n > 1: return n
        case Tile(h, w=3) as tile: return h, tile.w
@dataclass
class Tile:
    h: int
    w: int
result = [pick(each) for each in (None, (1, 2), {"w": 4}, 5, Tile(2, 3))]

def sized(width):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args): return function(*args, width=width)
        return wrapper
    return decorate
@sized(8)
def area(height, width=1): return height * width
result = area(2), functools.lru_cache(maxsize=None)(area)(3), functools.partial(area, 4).args

from concurrent.futures import ThreadPoolExecutor
async def double(n): return 2 * n
async def main(): return await double(4)
with ThreadPoolExecutor() as pool:
    result = list(pool.map(abs, [-1])), pool.submit(max, 1, 2).result(), asyncio.run(main())

parent = argparse.ArgumentParser(add_help=False)
parent.add_argument("--h", type=int, default=1)
parser = argparse.ArgumentParser(parents=[parent])
parser.add_argument("--shape", type=int, nargs=2, default=[2, 3])
parser.add_argument("--tile", type=lambda text: tuple(map(int, text.split(","))), default="4,5")
parser.add_argument("--fast", action="store_true")
result = dict(vars(parser.parse_args())), dict(vars(parser.parse_args("--shape 6 7 --fast --h=8".split())))

def setting(name, default):
    text = os.environ.get(name)
    if text is None:
        return default
    return int(text)
try:
    caught = int(os.environ["TILE"])
except KeyError:
    caught = 3
plain = 4
if "TILE" in os.environ:
    plain = int(os.environ["TILE"])
result = setting("TILE", 1), int(os.getenv("TILE") or 2), caught, plain, 0 if os.getenv("TILE") == "1" else 5

try:
    caught = int(sys.argv[1])
except IndexError:
    caught = 1
if len(sys.argv) == 3:
    h, w = map(int, sys.argv[1:])
else:
    h, w = 2, 3
result = caught, h, w, [int(word) for word in sys.argv[1:]] or [4], 0 if "--big" in sys.argv else 5

tile = 1
try:
    from absent_tuning import tile
except ImportError:
    pass
try:
    import absent_tuning
    width = absent_tuning.WIDTH
except ModuleNotFoundError:
    width = 2
with contextlib.suppress(ImportError):
    from absent_tuning import width
result = tile, width
"""

ASSIGNMENTS = """
class Config:
    w = 1
a, b, c, d = Config(), Config(), Config(), Config()
object.__setattr__(a, "w", 2)
vars(b)["w"] = 3
c.__dict__.update(w=4)
d.w = 5
del d.w
result = a.w, b.w, c.w, d.w

class Config:
    w = 1
    def __setattr__(self, name, value): super().__setattr__(name, min(value, 8))
    def widen(self): type(self).w = 2
    def replace(self): self.__dict__ = {"w": 3}
a, b = Config(), Config()
a.w = 99
b.widen()
result = a.w, b.w

class Capped:
    def __get__(self, instance, owner): return self.value
    def __set__(self, instance, value): self.value = min(value, 8)
class Config:
    w = Capped()
config = Config()
config.w = 99
result = config.w

class Config:
    w: int = 1
config = Config()
Config.w = 2
result = config.w

class Single:
    one = None
    w = 1
    def __new__(cls):
        cls.one = cls.one or super().__new__(cls)
        return cls.one
Single().w = 2
result = Single().w

a = b = c = d = 1
names = globals()
names["a"] = 2
vars().update(b=3)
setattr(sys.modules[__name__], "c", 4)
d = 5
[e := n for n in (6, 7)]
result = a, b, c, names["d"], e

os.environ.setdefault("A", "1")
os.environ.update(B="2", C="3")
del os.environ["C"]
result = [os.getenv(name, "0") for name in "ABC"], os.environ["A"]

parser = argparse.ArgumentParser()
parser.add_argument("--w", type=int, default=1)
sys.argv = ["script", "--w", "2"]
result = parser.parse_args().w

w = 1
@contextlib.contextmanager
def width(value):
    global w
    old, w = w, value
    try:
        yield value + 1
    finally:
        w = old
@width(4)
def read(): return w
with width(2) as more:
    inside = w
result = inside, more, read(), w

class Width:
    w = 1
    def __enter__(self):
        Width.w = 2
        return 3
    def __exit__(self, *failure): Width.w = 4
with Width() as given:
    inside = Width.w
result = inside, given, Width.w

w, table = 1, {"w": 1}
with mock.patch(f"{__name__}.w", 2), mock.patch.dict(table, w=3), mock.patch.dict(os.environ, {"W": "4"}):
    inside = w, table["w"], os.getenv("W", "0")
result = inside, w, table["w"], os.getenv("W", "0")

table, sizes = {"w": 1}, [1]
dict.update(table, w=2)
table.__setitem__("h", 3)
for size in sizes:
    if size < 4:
        sizes.append(size * 2)
result = table, sizes, size

w = 1
def fail():
    global w
    try:
        raise ValueError
    finally:
        w = 2
try:
    fail()
except ValueError:
    result = w
"""

# `lib` is unknown. Each statement may replace the 1 that the expression read before it.
STATE = """\
import lib
class Config:
    w = 1
w, table, nested, sizes, config = 1, {"w": 1}, {"tile": {"w": 1}}, [1], Config()
tile = nested["tile"]
"""
UNFOLLOWED = [
    ("lib.tune(table)", "table['w']"),
    ("lib.tune(nested)", "tile['w']"),
    ("lib.tuner().apply(sizes=sizes)", "sizes[0]"),
    ("lib.tune(config)", "config.w"),
    ("lib.tune(Config)", "config.w"),
    ("lib.tune(config)", "getattr(config, 'h', 1)"),
    ("lib.tune(globals())", "w"),
    ("table.update(lib.tuned())", "table['w']"),
    ("table |= lib.tuned()", "table['w']"),
    ("table = {**table, **lib.tuned()}", "table['w']"),
    ("table = dict(table, **lib.tuned())", "table['w']"),
    ("table[lib.key()] = lib.value()", "table['w']"),
    ("del table[lib.key()]", "table.get('w', 2)"),
    ("operator.setitem(table, 'w', 2)", "table['w']"),
    ("alias = sizes\nalias *= 2", "len(sizes)"),
    ("setattr(config, lib.key(), 2)", "config.w"),
    ("config.__dict__.update(lib.tuned())", "config.w"),
    ("config.__dict__ = lib.tuned()", "config.w"),
    ("if lib.flag:\n    vars(config)['w'] = 2", "config.w"),
    ("(config if lib.flag else Config()).w = 2", "config.w"),
    ("globals().update(lib.tuned())", "w"),
    ("globals()[lib.key()] = 2", "w"),
    ("exec('w = 2')", "w"),
    ("exec(lib.text())", "w"),
    ("exec(lib.text(), table)", "table['w']"),
    ("del w", "w"),
    ("from lib import *", "w"),
    ("os.environ.update(lib.tuned())", "os.getenv('W', 1)"),
    ("os.environ[lib.key()] = '2'", "os.getenv('W', 1)"),
    ("if lib.flag:\n    os.environ['W'] = '2'", "os.getenv('W', 1)"),
    ("sys.argv += lib.words()", "2 if len(sys.argv) > 1 else 1"),
    ("p = argparse.ArgumentParser()\np.add_argument('-w', default=1)\nsys.argv.append('-w2')", "p.parse_args().w"),
    ("@dataclass\nclass Tile:\n    w: int = 1", "Tile(**lib.tuned()).w"),
    ("class Tuned(lib.Base):\n    w = 1\ntuned = Tuned()\ntuned.load()", "tuned.w"),
    ("stream = iter([1, 2])\nfor _ in stream:\n    break", "next(stream)"),
    ("async def f():\n    global w\n    async for w in lib.sizes(): pass\nasyncio.run(f())", "w"),
    ("if os.getenv('W'):\n    w = 2\n    lib.run()", "w"),
]
HARMLESS = ["print(table, config)", "lib.logger.info('%s', table, config)", "json.dump(table, lib.file)", "lib.f(w)"]

HOSTILE = [
    "math.factorial(10**9)",
    "math.fsum(range(10**18))",
    "format(1, '9999999999')",
    "json.loads('[' * 9999)",
    "ast.literal_eval('-' * 9999 + '1')",
    "re.match('(a*)*b', 'a' * 40)",
    "re.match('a*' * 20 + 'b', 'a' * 40)",
    "re.match('a?' * 40 + 'a' * 20, 'a' * 20)",
    "list(itertools.permutations(range(9999)))",
    "list(itertools.product(range(2), repeat=10**9))",
    "list(itertools.repeat(1, 10**12))",
    "list(itertools.islice(itertools.count(), 10**12, 10**12 + 1))",
    "list(itertools.cycle([1]))",
    "len(list(itertools.chain.from_iterable([range(9999)] * 9999)))",
    "len(list(map(functools.partial(map, list), [[range(9999)] * 9999] * 9999))[-1][-1])",
    "copy.deepcopy([[[0] * 9999] * 9999] * 9999)[-1][-1][-1]",
    "eval('9**9**9')",
    "eval('__import__(\"os\").getpid()')",
]


def result_of(text, **beside):
    return Program(document_of(Example(IMPORTS + text, beside=beside))).module.scope.names["result"]


def paragraphs(text):
    return [pytest.param(each, id=each.rpartition("result = ")[2][:40]) for each in text.strip().split("\n\n")]


@pytest.mark.parametrize("text", paragraphs(SIZES) + paragraphs(ASSIGNMENTS))
def test_agrees_with_python(text):
    module = types.ModuleType("snippet")
    with patch.dict(sys.modules, snippet=module), patch.dict(os.environ, clear=True), patch("sys.argv", ["script"]):
        exec(compile(IMPORTS + text, "snippet", "exec", dont_inherit=True), vars(module))
    result = result_of(text)
    assert result == module.result
    assert is_known(result)


@pytest.mark.parametrize(("change", "read"), UNFOLLOWED)
def test_a_change_that_is_not_followed_leaves_no_old_value(change, read):
    assert isinstance(result_of(f"{STATE}{change}\nresult = {read}"), Unknown)


@pytest.mark.parametrize("call", HARMLESS)
def test_showing_a_value_does_not_change_it(call):
    assert result_of(f"{STATE}{call}\nresult = table['w'], config.w") == (1, 1)


@pytest.mark.parametrize("expression", HOSTILE)
def test_real_functions_get_bounded_work(expression):
    assert isinstance(result_of(f"result = {expression}"), Unknown)


def test_a_script_that_needs_its_arguments_is_still_followed():
    text = "def main():\n    if len(sys.argv) < 2 or not os.getenv('HOME'):\n        sys.exit(1)\n    return 8\n"
    assert result_of(text + "result = main()") == 8


def test_optional_settings_that_are_there_are_used():
    text = "try:\n    from tuning import W as result\nexcept ImportError:\n    result = 1"
    assert result_of(text, **{"tuning.py": "W = 2"}) == 2


def test_reads_a_json_file_beside_the_script():
    text = "with open(os.path.join(os.path.dirname(__file__), 'sizes.json')) as file:\n    result = json.load(file)"
    assert result_of(text, **{"sizes.json": '{"w": 2}'}) == {"w": 2}


def test_options_of_subcommands_and_click_have_their_defaults():
    text = """\
import click
@click.command()
@click.option("--tile-w", default=2)
def main(tile_w): return tile_w
parser = argparse.ArgumentParser()
parser.add_subparsers(dest="command").add_parser("run").add_argument("--h", default=1)
result = parser.parse_args().h, main()
"""
    assert result_of(text) == (1, 2)
