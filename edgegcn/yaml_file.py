"""Reading the YAML that people type: settings and layouts."""

import math
import re
from pathlib import Path
from typing import Any

import yaml

from edgegcn.errors import InputError, blaming

MAX_YAML_BYTES = 256 << 10
_MAX_VALUES = 100_000


class _Checked(yaml.composer.Composer):
    """Refuses a key that is listed twice, and aliases that multiply a small file into a huge one."""

    def compose_document(self) -> yaml.Node | None:
        self._sizes: dict[yaml.Node, float] = {}
        return super().compose_document()

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        node = super().compose_node(parent, index)
        if node in self._sizes:
            return node
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            children, keys = [child for pair in node.value for child in pair], dict[str, yaml.Node]()
            for key, _ in node.value:
                if isinstance(key, yaml.ScalarNode) and keys.setdefault(key.value, key) is not key:
                    raise InputError(f"line {key.start_mark.line + 1}: {key.value} is listed twice")
        self._sizes[node] = 1 + sum(self._sizes.get(child, math.inf) for child in children)
        if self._sizes[node] > _MAX_VALUES:
            raise InputError(f"line {node.start_mark.line + 1} holds more than the limit of {_MAX_VALUES:,} values")
        return node


class _Names(_Checked, yaml.BaseLoader):
    pass


class _Settings(_Checked, yaml.SafeLoader):
    def whole_number(self, node: yaml.ScalarNode) -> int | str:
        """Read digits as decimal. YAML would take 010 as eight and 1:30 as ninety."""
        if re.fullmatch(r"[-+]?[0-9]+", node.value):
            return int(node.value)
        return node.value if ":" in node.value else self.construct_yaml_int(node)


_Settings.add_constructor("tag:yaml.org,2002:int", _Settings.whole_number)
_Settings.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"[-+]?[0-9]+$"), list("-+0"))
# PyYAML would leave 1e-4 as text.
_Settings.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def read_settings(path: Path) -> dict[str, Any]:
    return _read(path, _Settings) or {}


def read_names(path: Path) -> dict[str, Any] | None:
    """Every value is text, even `1` or `no`."""
    return _read(path, _Names)


def _read(path: Path, loader: type[_Names | _Settings]) -> dict[str, Any] | None:
    with blaming(path), path.open("rb") as file:
        text = file.read(MAX_YAML_BYTES + 1)
        if len(text) > MAX_YAML_BYTES:
            raise InputError(f"the file has more than the limit of {MAX_YAML_BYTES:,} bytes")
        try:
            content = yaml.load(text, loader)
        except InputError:
            raise
        except Exception as error:  # Its constructors raise what they meet, for a date such as 2024-13-01.
            raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from None
        if not isinstance(content, dict | None):
            raise InputError("expected keys and values")
    return content
