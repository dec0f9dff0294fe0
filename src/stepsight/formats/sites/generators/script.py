"""Settings in JavaScript or TypeScript, from their syntax tree. What only running them could tell is unknown."""

from pathlib import Path
from typing import Any

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from stepsight import limits
from stepsight.formats.sites.generators.config import OTHER_KEYS, UNKNOWN, Config, text_of

_PASS_THROUGH = ("parenthesized_expression", "as_expression", "satisfies_expression", "await_expression")
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_DEEPEST = 50


def read_script(file: Path) -> Config:
    """What the file exports. A call such as `defineConfig({...})` stands for its object."""
    code = text_of(file).encode(errors="replace")
    if not code.strip():
        return Config({})
    if len(code) > limits.SITE_CONFIG_BYTES:
        return Config(UNKNOWN)
    root = Parser(Language(tree_sitter_typescript.language_typescript())).parse(code).root_node
    return Config(UNKNOWN if root.has_error else _Module(root).exported())


class _Module:
    def __init__(self, root: Node) -> None:
        self._declared: dict[str, Node | None] = {}
        """None for a name that is declared twice, or changed."""
        self._values: dict[str, Any] = {}
        self._export: Node | None = None
        waiting = [root]
        while waiting:
            waiting += (node := waiting.pop()).named_children
            self._note(node)

    def exported(self) -> Any:
        return self._value(self._export, 0, is_export=True)

    def _note(self, node: Node) -> None:
        field = node.child_by_field_name
        if node.type in ("variable_declarator", "function_declaration"):
            name = _text(field("name"))
            self._declared[name] = None if name in self._declared else field("value") or node
        elif node.type == "export_statement" and any(child.type == "default" for child in node.children):
            self._export = field("value") or field("declaration")
        elif node.type in ("assignment_expression", "augmented_assignment_expression"):
            if (target := _text(field("left"))) == "module.exports":
                self._export = field("right")
            else:
                self._declared[target.replace("[", ".").partition(".")[0]] = None
        elif node.type == "call_expression" and (called := _text(field("function"))).endswith((".push", ".unshift")):
            self._declared[called.partition(".")[0]] = None

    def _value(self, node: Node | None, depth: int, is_export: bool = False) -> Any:
        if node is None or depth > _DEEPEST:
            return UNKNOWN
        inner = [child for child in node.named_children if child.type != "comment"]
        if node.type in _CONSTANTS:
            return _CONSTANTS[node.type]
        if node.type in ("string", "template_string"):
            return "".join(map(_text, inner)) if all(c.type == "string_fragment" for c in inner) else UNKNOWN
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._named(_text(node), depth, is_export)
        if node.type == "array":
            return [self._value(member, depth + 1) for member in inner]
        if node.type == "object":
            return self._object(inner, depth)
        if node.type in _PASS_THROUGH and inner:
            return self._value(inner[0], depth + 1, is_export)
        if is_export and node.type == "call_expression" and (arguments := node.child_by_field_name("arguments")):
            given = [child for child in arguments.named_children if child.type != "comment"]
            return self._value(given[0], depth + 1, True) if len(given) == 1 else UNKNOWN
        if is_export and node.type in _FUNCTIONS and (body := node.child_by_field_name("body")):
            return self._value(_returned(body), depth + 1, True)
        return UNKNOWN

    def _named(self, name: str, depth: int, is_export: bool) -> Any:
        """Worked out once, since names that name each other would multiply."""
        if name not in self._values:
            self._values[name] = UNKNOWN
            self._values[name] = self._value(self._declared.get(name), depth + 1, is_export)
        return self._values[name]

    def _object(self, members: list[Node], depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for member in members:
            key = member.child_by_field_name("key") or member.child_by_field_name("name")
            if member.type == "shorthand_property_identifier":
                found[_text(member)] = self._value(member, depth + 1)
            elif key and key.type != "computed_property_name":
                found[_text(key).strip("\"'")] = self._value(member.child_by_field_name("value"), depth + 1)
            else:
                spread = self._value(member.named_child(0), depth + 1) if member.type == "spread_element" else UNKNOWN
                if not isinstance(spread, dict) or OTHER_KEYS in spread:  # it may replace any key above it
                    found = dict.fromkeys([*found, OTHER_KEYS], UNKNOWN)
                found |= spread if isinstance(spread, dict) else {}
        return found


def _returned(body: Node) -> Node | None:
    """None unless a function has one way to return, at its end."""
    if body.type != "statement_block":
        return body
    *before, last = [child for child in body.named_children if child.type != "comment"] or [body]
    returns_early = any(node.type.endswith("_statement") and "return" in _text(node) for node in before)
    return last.named_child(0) if last.type == "return_statement" and not returns_early else None


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
