"""The habits in CONTRIBUTING.md that ruff has no rule for, checked on the source."""

import ast
from graphlib import TopologicalSorter

import pytest

from support.paths import ROOT

SOURCE = ROOT / "src"


def module_name(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")


def faults_in(text, tree):
    """Yield the line and the name of each broken habit."""
    lines = text.splitlines()
    if not ast.get_docstring(tree):
        yield 1, "no docstring"
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Tuple()], value=ast.Tuple()):
                yield node.lineno, "several assignments on one line"
            case ast.IfExp(body=ast.IfExp()) | ast.IfExp(orelse=ast.IfExp()):
                yield node.lineno, "nested conditional expression"
            case ast.BinOp(op=ast.Mult() | ast.Add() | ast.Sub()) if is_boolean(node.left) or is_boolean(node.right):
                yield node.lineno, "arithmetic on a boolean"
            case ast.With() if any(map(is_suppress, node.items)) and not has_comment(lines, node):
                yield node.lineno, "suppressed without a reason"
            case ast.ExceptHandler() if discards_exception(node) and not has_comment_inside(lines, node):
                yield node.lineno, "suppressed without a reason"


def is_boolean(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Call(func=ast.Name(id="bool")):
            return True
    return False


def is_suppress(item):
    return ast.unparse(item.context_expr).startswith("suppress(")


def has_comment(lines, node):
    """Look from the line before a block to its first statement."""
    return any("# " in line for line in lines[max(node.lineno - 2, 0) : node.body[0].lineno])


def has_comment_inside(lines, node):
    return any("# " in line for line in lines[node.lineno - 1 : node.end_lineno])


def discards_exception(handler):
    """Tell whether a handler neither raises, nor uses its exception, nor logs."""
    for node in ast.walk(handler):
        match node:
            case ast.Raise() | ast.Call(func=ast.Attribute(value=ast.Name(id="log" | "logger" | "logging"))):
                return False
            case ast.Name(id=handler.name):
                return False
    return True


@pytest.fixture(scope="module")
def modules():
    texts = {module_name(path): path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")}
    return {name: (text, ast.parse(text)) for name, text in texts.items()}


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("a, b = 1, 2", "several assignments on one line"),
        ("a = 1 if b else 2 if c else 3", "nested conditional expression"),
        ("a = 's' * (count > 1)", "arithmetic on a boolean"),
        ("with suppress(OSError):\n    f()", "suppressed without a reason"),
        ("try:\n    f()\nexcept OSError:\n    pass", "suppressed without a reason"),
        ("try:\n    f()\nexcept OSError:\n    a = None", "suppressed without a reason"),
        ("try:\n    f()\nexcept OSError as error:\n    g()", "suppressed without a reason"),
    ],
)
def test_each_broken_habit_is_found(code, fault):
    text = f'"""A module."""\n{code}'
    assert [name for _, name in faults_in(text, ast.parse(text))] == [fault]


@pytest.mark.parametrize("body", ["raise", "g(error)", "log.exception('It failed.')", "pass  # The file is optional."])
def test_a_handler_may_raise_use_log_or_explain_its_exception(body):
    text = f'"""A module."""\ntry:\n    f()\nexcept OSError as error:\n    {body}'
    assert list(faults_in(text, ast.parse(text))) == []


def test_the_source_keeps_the_habits(modules):
    faults = [f"{name}:{line}: {fault}" for name, module in modules.items() for line, fault in faults_in(*module)]
    assert faults == []


def test_no_modules_import_each_other_as_they_load(modules):
    """Such a cycle passes the type check, and breaks only the program that enters it from the wrong side."""
    imports_of = {}
    for name, (_, tree) in modules.items():
        imports_of[name] = set()
        for node in tree.body:
            if isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    submodule = f"{node.module}.{alias.name}"
                    imports_of[name].add(submodule if submodule in modules else node.module)
    load_order = list(TopologicalSorter(imports_of).static_order())  # It raises an error that names any cycle.
    assert load_order.index("samestream.core.entries") < load_order.index("samestream.core.fold")
