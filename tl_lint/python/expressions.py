"""Evaluates expressions."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from tl_lint.base.source import Site
from tl_lint.python import containers, definitions, joins, limits, operators
from tl_lint.python.flow import LoopAllowance
from tl_lint.python.machine import Machine
from tl_lint.python.operators import binary, truth, within_limits
from tl_lint.python.presumed import Presumed, presumed_truth
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.values import SPREAD as SPREAD
from tl_lint.python.values import SPREAD_KEYWORD as SPREAD_KEYWORD
from tl_lint.python.values import External, Items, Keywords, Table, Unknown, Value, is_known, table_of

SPELLING: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.MatMult: "@",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.USub: "neg",
    ast.Invert: "~",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
}

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def evaluate(machine: Machine, node: ast.expr, scope: Scope) -> Any:
    if type(node) is not ast.Name:  # names, the commonest nodes, take no further call
        return _HANDLERS[type(node)](machine, node, scope)
    name, current = node.id, scope
    while name not in current.names:
        if current.parent is None:
            machine.node = node
            return machine.libraries.undefined(name, scope)
        current = current.parent
    return current.names[name]


def _constant(machine: Machine, node: ast.Constant, scope: Scope) -> object:
    value = node.value
    if type(value) is int:
        return value if value < 1 << 62 else within_limits(value)
    return value if type(value) is str or type(value) not in (complex, bytes) else within_limits(value)


def _attribute(machine: Machine, node: ast.Attribute, scope: Scope) -> object:
    owner = evaluate(machine, node.value, scope)
    machine.node = node
    return owner.attribute(machine, node.attr) if type(owner) is External else machine.attribute(owner, node.attr)


def _subscript(machine: Machine, node: ast.Subscript, scope: Scope) -> object:
    container, key = evaluate(machine, node.value, scope), evaluate(machine, node.slice, scope)
    machine.node = node
    return containers.item(machine, container, key)


def _slice(machine: Machine, node: ast.Slice, scope: Scope) -> object:
    return slice(*[part and evaluate(machine, part, scope) for part in (node.lower, node.upper, node.step)])


def _binary(machine: Machine, node: ast.BinOp, scope: Scope) -> object:
    left, right = evaluate(machine, node.left, scope), evaluate(machine, node.right, scope)
    machine.node = node
    return binary(machine, SPELLING[type(node.op)], left, right)


def _unary(machine: Machine, node: ast.UnaryOp, scope: Scope) -> object:
    operand, op = evaluate(machine, node.operand, scope), type(node.op)
    if op is ast.USub and type(operand) is int:
        return -operand
    if machine.parser and op is ast.Not:
        machine.parser.note_test(node, operand, scope)
    machine.node = node
    return operand if op is ast.UAdd else operators.unary(machine, SPELLING[op], operand)


def _connected(machine: Machine, op: str, undecided: Sequence[object], scope: Scope) -> object:
    if len(undecided) == 1:
        return undecided[0]
    if machine.parser and scope.on_device:
        return machine.parser.calculate(op, undecided)
    return operators.derived(machine, op, *undecided)


def _boolean(machine: Machine, node: ast.BoolOp, scope: Scope) -> object:
    op = SPELLING[type(node.op)]
    undecided: list[object] = []
    value = None
    presumes = False
    for operand in node.values:
        value = evaluate(machine, operand, scope)
        known = truth(value)
        if known is None and not undecided and not scope.on_device:
            known = presumed_truth(value)
            presumes |= known is not None
        if presumes and (value is None or isinstance(value, bool)):
            value = Presumed(value)
        if known is None:
            undecided.append(value)
            if machine.parser and operand is not node.values[-1]:
                machine.parser.note_test(node, value, scope)
        elif known == (op == "or"):
            if not undecided or isinstance(value, bool):
                return value
            undecided.append(value)
            break
    machine.node = node
    if not undecided:
        return value
    if undecided[-1] is not value and not isinstance(value, bool):  # `unknown and 4` is 4 or the unknown
        undecided.append(value)
    if not scope.on_device and not all(isinstance(each, Unknown) for each in undecided):
        return machine.join_all(undecided) if len(undecided) > 1 else undecided[0]
    return _connected(machine, op, undecided, scope)


def _comparison(machine: Machine, node: ast.Compare, scope: Scope) -> object:
    left = evaluate(machine, node.left, scope)
    undecided = []
    for op, operand in zip(map(type, node.ops), node.comparators, strict=True):
        right = evaluate(machine, operand, scope)
        machine.node = node
        if op in SPELLING:
            answer = binary(machine, SPELLING[op], left, right)
            if machine.parser and operand is not node.comparators[-1]:
                machine.parser.note_test(node, answer, scope)
        elif op is ast.Is or op is ast.IsNot:
            answer = operators.identical(machine, left, right)
        else:
            answer = operators.contains(machine, right, left)
            if machine.parser and isinstance(right, (tuple, list, range)):
                machine.parser.note_test(node, left, scope)
        if op is ast.IsNot or op is ast.NotIn:
            answer = operators.unary(machine, "not", answer)
        if answer is False:
            return False
        if answer is not True:
            undecided.append(answer)
        left = right
    return _connected(machine, "and", undecided, scope) if undecided else True


def _conditional(machine: Machine, node: ast.IfExp, scope: Scope) -> object:
    test = evaluate(machine, node.test, scope)
    known = presumed_truth(test) if type(test) is Presumed else truth(test)
    if known is not None:
        return evaluate(machine, node.body if known else node.orelse, scope)
    if machine.parser:
        machine.parser.note_test(node, test, scope)
    arms = [machine.perhaps(evaluate, machine, arm, scope) for arm in (node.body, node.orelse)]
    machine.node = node
    if machine.parser and scope.on_device and not isinstance(test, Unknown):
        return machine.parser.calculate("select", [test, *arms])
    return machine.join_all([arm for arm in arms if arm is not MISSING])


def _spread(machine: Machine, nodes: Sequence[ast.expr], scope: Scope) -> list[Any]:
    values: list[Any] = []
    for node in nodes:
        if type(node) is not ast.Starred:
            values.append(evaluate(machine, node, scope))
        else:
            found = containers.few_elements(machine, evaluate(machine, node.value, scope))
            values += [SPREAD] if found is None or len(values) > limits.CONTAINER_ITEMS else found
    return values


def has_spread(values: Sequence[object]) -> bool:
    return id(SPREAD) in map(id, values)


def _tuple(machine: Machine, node: ast.Tuple | ast.List | ast.Set, scope: Scope) -> tuple[object, ...] | Unknown:
    values = _spread(machine, node.elts, scope)
    return Unknown() if has_spread(values) else tuple(values)


def _list(machine: Machine, node: ast.List, scope: Scope) -> object:
    values = _tuple(machine, node, scope)
    return Items(values, machine.now()) if type(values) is tuple else values


def _set(machine: Machine, node: ast.Set, scope: Scope) -> object:
    values = _tuple(machine, node, scope)
    return machine.call_external("set", [values], {}) if type(values) is tuple else values


def _dict(machine: Machine, node: ast.Dict, scope: Scope) -> object:
    table = Table((), machine.now())
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key = key_node and evaluate(machine, key_node, scope)
        value = evaluate(machine, value_node, scope)
        if key_node and containers.is_hashable(key):
            table[key] = value
            table.key_sites[key] = Site(machine.activation.source, key_node)
        elif not key_node:
            given = table_of(machine, value)
            table = machine.merged(table, Table((), 0, vague=True) if given is None else given)
        else:
            table.vague = True
    return table


def _call(machine: Machine, node: ast.Call, scope: Scope) -> object:
    callee = evaluate(machine, node.func, scope)
    args = _spread(machine, node.args, scope)
    keywords: Keywords = {}
    for keyword in node.keywords:
        value = evaluate(machine, keyword.value, scope)
        if keyword.arg:
            keywords[keyword.arg] = value
            continue
        value = table_of(machine, value)
        if isinstance(value, Table):
            keywords.update({key: entry for key, entry in value.items() if isinstance(key, str)})
        if not isinstance(value, Table) or value.vague:
            keywords[SPREAD_KEYWORD] = SPREAD
    machine.node, machine.scope = node, scope
    return callee.call(machine, args, keywords) if isinstance(callee, Value) else Unknown()


def _comprehension(machine: Machine, node: Comprehension, scope: Scope) -> object:
    results = Items((), machine.now())
    iterable = evaluate(machine, node.generators[0].iter, scope)
    if presumed_truth(iterable) is False:
        return Presumed(results)
    inner = Scope(scope, {}, machine.now(), scope.on_device)
    inner.around = scope.around or scope
    _generate(machine, node, 0, inner, results, iterable)
    if isinstance(node, ast.DictComp):
        pairs = [pair for pair in results if containers.is_hashable(pair[0])]
        return Table(pairs, machine.now(), results.vague or len(pairs) < len(results))
    return machine.call_external("set", [results], {}) if isinstance(node, ast.SetComp) else results


def _generate(machine: Machine, node: Comprehension, level: int, scope: Scope, results: Items, first: object) -> None:
    if level == len(node.generators):
        if isinstance(node, ast.DictComp):
            results.append((evaluate(machine, node.key, scope), evaluate(machine, node.value, scope)))
        else:
            results.append(evaluate(machine, node.elt, scope))
        return
    generator = node.generators[level]
    iterable = evaluate(machine, generator.iter, scope) if level else first
    values = containers.few_elements(machine, iterable)
    if values is None:
        results.vague = True
        values = [joins.any_element(machine, iterable)]
    allowance = LoopAllowance(machine, values)
    for value in values:
        if not allowance.allows():
            results.vague = True
            allowance.note_cutoff(node)
            return
        machine.assign(generator.target, value, scope)
        tests = [truth(evaluate(machine, test, scope)) for test in generator.ifs]
        if False not in tests:
            results.vague |= None in tests
            if None in tests and not machine.parser:
                machine.perhaps(_generate, machine, node, level + 1, scope, results, first)
            else:
                _generate(machine, node, level + 1, scope, results, first)


def _formatted_string(machine: Machine, node: ast.JoinedStr, scope: Scope) -> object:
    parts = _spread(machine, node.values, scope)
    return within_limits("".join(parts)) if set(map(type, parts)) <= {str} else PartlyKnownText(parts)


class PartlyKnownText(Unknown):
    """An f-string with a field that is not known. `text` has `?` in its place."""

    __slots__ = ("text",)

    def __init__(self, parts: Sequence[object]) -> None:
        super().__init__()
        self.text: str = "".join(part if isinstance(part, str) else "?" for part in parts)


def _field(machine: Machine, node: ast.FormattedValue, scope: Scope) -> object:
    value = evaluate(machine, node.value, scope)
    if type(value) is int and not node.format_spec:
        return str(value)
    spec = evaluate(machine, node.format_spec, scope) if node.format_spec else ""
    if isinstance(value, Value) and not isinstance(value, Unknown):
        value = machine.call_external("str", [value], {})
    if (
        type(value) is Unknown
        or not isinstance(spec, str)
        or operators.WIDE_FORMAT.search(spec)
        or not is_known(value, 100)
    ):
        return Unknown()
    try:
        return format(repr(value) if node.conversion == ord("r") else value, spec)
    except (TypeError, ValueError, OverflowError):
        return Unknown()


def _walrus(machine: Machine, node: ast.NamedExpr, scope: Scope) -> object:
    value = evaluate(machine, node.value, scope)
    if outer := scope.around:
        name = node.target.id
        machine.bind(name, machine.updated(scope.born, outer.names.get(name, value), value), outer)
    machine.assign(node.target, value, scope)
    return value


def _yield(machine: Machine, node: ast.Yield | ast.YieldFrom, scope: Scope) -> object:
    value = node.value and evaluate(machine, node.value, scope)
    activation = machine.activation
    if activation.function and (resume := machine.at_yield.pop(activation.function.node, None)):
        resume(value)
    if activation.yields is None:
        activation.yields = Items((), scope.born)
    method = machine.attribute(activation.yields, "append" if isinstance(node, ast.Yield) else "extend")
    machine.call(method, [value], {})
    return Unknown()


_HANDLERS: dict[type[ast.AST], Callable[[Machine, Any, Scope], Any]] = {
    **dict.fromkeys(ast.expr.__subclasses__(), lambda *_: Unknown()),
    ast.Constant: _constant,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _comparison,
    ast.IfExp: _conditional,
    ast.Tuple: _tuple,
    ast.List: _list,
    ast.Set: _set,
    ast.Dict: _dict,
    ast.Call: _call,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.DictComp: _comprehension,
    ast.JoinedStr: _formatted_string,
    ast.FormattedValue: _field,
    ast.NamedExpr: _walrus,
    ast.Lambda: definitions.make_function,
    ast.Await: lambda machine, node, scope: evaluate(machine, node.value, scope),
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
}
