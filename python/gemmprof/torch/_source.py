"""What the source of a module's `forward` proves of it."""

import ast
import functools
import inspect
import itertools
import textwrap
from collections.abc import Callable, Iterator

from torch import nn


@functools.cache
def _definition(forward: Callable[..., object]) -> ast.FunctionDef | None:
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(forward))).body[0]
    except (OSError, TypeError, SyntaxError):
        return None
    return node if isinstance(node, ast.FunctionDef) and node.args.args else None


def is_one_formula(module: nn.Module) -> bool:
    """Whether it only computes from one argument and its children, so that a trace stays true."""
    if type(module) is nn.Sequential:
        return True
    forward = _definition(type(module).forward)
    if forward is None or forward.decorator_list or len(forward.args.args) != 2:
        return False
    if forward.args.vararg or forward.args.kwarg or forward.args.kwonlyargs:
        return False
    body = forward.body[1:] if ast.get_docstring(forward) else forward.body
    if not all(isinstance(statement, ast.Assign | ast.Return) for statement in body):
        return False
    nodes = [node for statement in body for node in ast.walk(statement)]
    owners = [
        node.func.value
        for node in nodes
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in module._modules
    ]
    selves = forward.args.args[0].arg, "super"
    return not any(
        isinstance(node, ast.IfExp | ast.BoolOp)
        or (isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.Name) and node.id in selves and node not in owners)
        for node in nodes
    )


def _joins_rows(node: ast.AST) -> bool:
    """A view such as x.view(-1, size) or x.view(batch, tokens * size) needs contiguous rows."""
    match node:
        case ast.Call(ast.Attribute(attr="view"), sizes):
            match sizes:
                case [ast.UnaryOp() | ast.BinOp(), *_] | [ast.Name(), ast.UnaryOp()]:
                    return True
            return any(isinstance(getattr(size, "op", None), ast.Mult) for size in sizes)
    return False


def _writes_in_place(node: ast.AST) -> bool:
    match node:
        case ast.AugAssign() | ast.Subscript(ctx=ast.Store()) | ast.keyword("out" | "inplace"):
            return True
        case ast.Call(ast.Attribute(attr=name)):
            return name.endswith("_")
    return False


def _aliases(forward: ast.FunctionDef) -> Iterator[set[str]]:
    for node in ast.walk(forward):
        match node:
            case ast.Assign([ast.Name(one)], ast.Name(other)):
                yield {one, other}


def _child_calls(statement: ast.stmt, self_name: str) -> Iterator[tuple[str, ast.Name]]:
    """Each self.child(name) that the statement is sure to run once."""
    branches = ast.IfExp, ast.BoolOp, ast.Lambda, ast.comprehension
    nodes = list(ast.walk(statement))
    if isinstance(statement, ast.Assign | ast.Return) and not any(
        isinstance(node, branches) for node in nodes
    ):
        for node in nodes:
            match node:
                case ast.Call(ast.Attribute(ast.Name(owner), child), [ast.Name() as name], []):
                    if owner == self_name:
                        yield child, name


def _blocks(forward: ast.FunctionDef) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(forward):
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if isinstance(block, list):
                yield block


def children_sharing_input(module_type: type[nn.Module], children: set[str]) -> list[list[str]]:
    """Groups of children that are called on one variable, which nothing between the calls uses."""
    forward = _definition(module_type.forward)
    if forward is None or any(map(_joins_rows, ast.walk(forward))):
        return []
    aliases = list(_aliases(forward))
    groups: list[list[str]] = []
    for block in _blocks(forward):
        waiting: dict[str, list[str]] = {}
        for statement in block:
            calls = [
                (child, name)
                for child, name in _child_calls(statement, forward.args.args[0].arg)
                if child in children
            ]
            for node in ast.walk(statement):
                if _writes_in_place(node):
                    waiting, calls = {}, []
                elif isinstance(node, ast.Name) and all(node is not name for _, name in calls):
                    used = {node.id}.union(*(pair for pair in aliases if node.id in pair))
                    waiting = {name: group for name, group in waiting.items() if name not in used}
                    calls = [(child, name) for child, name in calls if name.id not in used]
            for child, name in calls:
                if name.id not in waiting:
                    groups.append(waiting.setdefault(name.id, []))
                waiting[name.id].append(child)
    groups = [group for group in groups if len(group) > 1]
    named = list(itertools.chain(*groups))
    return [group for group in groups if all(named.count(child) == 1 for child in group)]
