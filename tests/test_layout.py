"""Imports between the packages run one way."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import te_ner

ROOT = Path(te_ner.__file__).parent


def imports():
    """Each module's package, and the module and the names of each of its imports from te_ner."""
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        package = ".".join(["te_ner", *parts[:-1]])
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                found = [(module, [alias.name for alias in node.names])]
            else:
                found = [(alias.name, []) for alias in node.names] if isinstance(node, ast.Import) else []
            yield from ((parts[0], module, names) for module, names in found if module.startswith("te_ner."))


def test_no_two_packages_import_each_other():
    needs = {}
    for package, module, _ in imports():
        needs.setdefault(package, set()).update({module.split(".")[1]} - {package})
    order = list(TopologicalSorter(needs).static_order())  # raises if there is a cycle
    layers = ["errors", "support", "data", "taxonomy", "model", "report", "learn", "label", "commands", "cli"]
    assert [package for package in order if package in layers] == layers


def test_no_module_imports_a_private_name():
    assert [(module, name) for _, module, names in imports() for name in names if name[0] == "_"] == []
