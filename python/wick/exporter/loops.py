"""Rewrites Inductor's loop nests so that threads share them and clang vectorises them.

It works on the text, which has one brace or statement on each line. A nest that it does not
recognise is left as it was. shim/prelude/loops.h has the other half.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

REDUCTION = "#pragma clang loop vectorize(enable)"
"""Marks a reduction's loop, and lets clang reorder that one sum. A flag would reorder them all."""

# Costs count simple operations. A nest that surely has fewer gets no other versions.
_LEAST_COST = 1 << 15
_SLOW_COST = 20
_SLOW = re.compile(
    r"\b(wick::(exp|erf|tanh|divide)|std::(?!numeric_|make_|abs|m(in|ax)|sqrt)\w+|calc_\w+"
    r"|floor_divide_integral|mod)\("
)
# Outer loops are shared as one until they have this many steps.
_ENOUGH_STEPS = 32
_LONG_LOOP = 1024

_FOR = re.compile(
    r"for\(int64_t (\w+)=static_cast<int64_t>\(INT64_C\(0\)\); \1<(static_cast<int64_t>\(.*\)); "
    r"\1\+=static_cast<int64_t>\(INT64_C\(1\)\)\)"
)
_FIXED = re.compile(r"static_cast<int64_t>\(INT64_C\((\d+)\)\)")
_ALIAS = re.compile(r"auto \w+ = in_out_ptr\d+;")
_BUFFER = re.compile(r"std::unique_ptr<(.+) \[\]> buf_(\w+) = std::make_unique<.+ \[\]>\((.*)\);")
_BUFFER_POINTER = re.compile(r".+\* (\w+) = buf_\1\.get\(\);")
_STORE = re.compile(r"(\w+)\[(.*)\] (\+?)= .*;")
_VALUE = re.compile(r"auto (tmp\d+) = (.*);")
_INDEX_CHECK = re.compile(r"if \(.*\) wick::refuse_index\(.*\);")
_LAMBDA = re.compile(r"\[&\](\(\))?$")
_INLINE = "__attribute__((always_inline))"
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
# Workers may not allocate, and these may.
_ALLOCATES = re.compile(r"Helper<|std::vector|make_unique|\bnew\b")


@dataclass
class _Block:
    """Braces, and the loop or lambda that they belong to."""

    head: list[str] = field(default_factory=list)
    items: list[_Block | str] = field(default_factory=list)
    end: str = "}"

    @property
    def loop(self) -> re.Match[str] | None:
        """Its groups are the variable and the size."""
        return _FOR.fullmatch(self.head[-1]) if self.head else None

    def blocks(self) -> Iterator[_Block]:
        yield self
        for item in self.items:
            if isinstance(item, _Block):
                yield from item.blocks()

    def statements(self) -> list[str]:
        texts = (item for block in self.blocks() for item in block.items if isinstance(item, str))
        return [_STRING.sub('""', text) for text in texts]

    def lines(self, indent: str = "") -> Iterator[str]:
        yield from (indent + line for line in [*self.head, "{"])
        for item in self.items:
            inner = indent + "    "
            yield from item.lines(inner) if isinstance(item, _Block) else [inner + item]
        yield indent + self.end


def rewrite(kernels: str) -> str:
    def function(found: re.Match[str]) -> str:
        body = _parse(found[0])
        if body is None:
            return found[0]
        aliases = [item for item in body.items if isinstance(item, str) and _ALIAS.fullmatch(item)]
        body.items = [
            _share(item, aliases) if isinstance(item, _Block) and not item.head else item
            for item in body.items
        ]
        return "\n".join(body.lines())

    return re.sub(r"^\{$.*?^\}$", function, kernels, flags=re.MULTILINE | re.DOTALL)


def _parse(text: str) -> _Block | None:
    open_blocks = [_Block()]
    for line in filter(None, map(str.strip, text.split("\n"))):
        items = open_blocks[-1].items
        if line == "{":
            head: list[str] = []
            while items and isinstance(last := items[-1], str) and not last.endswith((";", "}")):
                head.insert(0, last)
                items.pop()
            open_blocks.append(_Block(head))
            items.append(open_blocks[-1])
        elif line == "}" and len(open_blocks) > 1:
            open_blocks.pop()
        elif (code := _STRING.sub("", line)).count("{") == code.count("}"):
            items.append(line)
        else:
            return None
    (body,) = open_blocks[0].items
    return body if isinstance(body, _Block) and len(open_blocks) == 1 else None


def _share(nest: _Block, aliases: list[str]) -> _Block:
    fixed, dynamic = _cost(nest.items)
    if not dynamic and fixed < _LEAST_COST:
        return nest

    texts = [item for item in nest.items if isinstance(item, str)]
    buffers = list(filter(None, map(_BUFFER.fullmatch, texts)))
    body = _Block(items=[item for item in nest.items if not _declares_buffer(item)])
    shared = _shared_loops(body, {buffer[2] for buffer in buffers})
    sizes = [found[2] for block in shared if (found := block.loop)]
    step_cost = _sum_text(_cost(shared[-1].items)) if shared else "0"

    for block in list(body.blocks()):
        # With a call from each version, clang might no longer inline a masked load's lambda.
        block.head = [_LAMBDA.sub(f"[&]() {_INLINE}", line) for line in block.head]
        loop = _hoist_invariants(block)
        shared = [loop if each is block else each for each in shared]
    _narrow_to_part(shared)

    scratch = " + ".join(f"wick::room<{each[1]}>({each[3]})" for each in buffers) or "0"
    takes = [f"auto {each[2]} = part.take<{each[1]}>({each[3]});" for each in buffers]
    call = f"wick::share({' * '.join(sizes) or 1}, {step_cost}, {scratch},"
    head = [call, f"            [=](wick::Part part) {_INLINE}"]
    # Declared again inside, where clang can see that they are the same pointers.
    return _Block(head, [*aliases, *takes, *body.items], "});")


def _declares_buffer(item: _Block | str) -> bool:
    return isinstance(item, str) and any(p.fullmatch(item) for p in (_BUFFER, _BUFFER_POINTER))


def _fixed_size(size: str) -> int | None:
    found = _FIXED.fullmatch(size)
    return int(found[1]) if found else None


def _cost(items: list[_Block | str]) -> tuple[int, list[str]]:
    """A number, and terms to add to it that are known only at run time."""
    fixed, terms = 0, []
    for item in items:
        if isinstance(item, str):
            fixed += _SLOW_COST if _SLOW.search(item) else 1
            continue
        inner = _cost(item.items)
        size = item.loop[2] if item.loop else None
        count = 1 if size is None else _fixed_size(size)
        if count is None:
            terms.append(f"{size} * ({_sum_text(inner)})")
        else:
            fixed += count * inner[0]
            terms += [f"{count}.0 * {term}" for term in inner[1]]
    return fixed, terms


def _sum_text(cost: tuple[int, list[str]]) -> str:
    return " + ".join([f"{cost[0]}.0", *cost[1]])


def _shared_loops(body: _Block, local_buffers: set[str]) -> list[_Block]:
    """The outer loops whose steps may run in any order. A reduction stays on one thread."""
    statements = body.statements()
    if any(map(_ALLOCATES.search, statements)) or any("atomic_add" in s for s in statements):
        return []
    stores = [s for s in map(_STORE.fullmatch, statements) if s and s[1] not in local_buffers]
    # A scatter may write to one place twice, and the order then decides the result.
    if any(store[3] or re.search(r"tmp|div_floor|%|\?|std::m", store[2]) for store in stores):
        return []

    shared: list[_Block] = []
    steps, items = 1, body.items
    while steps < _ENOUGH_STEPS and len(items) == 1 and isinstance(block := items[0], _Block):
        loop = block.loop
        if not loop or REDUCTION in block.head:
            break
        if not all(loop[1] in _names(store[2]) for store in stores):
            break
        size = _fixed_size(loop[2])
        # A short innermost loop is faster with its size known to the compiler.
        if shared and _is_innermost(block) and (size or math.inf) < _LONG_LOOP:
            break
        shared.append(block)
        steps, items = steps * (size or 1), block.items
    return shared


def _is_innermost(loop: _Block) -> bool:
    return sum(any("for(" in line for line in block.head) for block in loop.blocks()) == 1


def _names(code: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", _STRING.sub("", code)))


def _narrow_to_part(shared: list[_Block]) -> None:
    loops = [loop for block in shared if (loop := block.loop)]
    base = "0"
    for index, (block, loop) in enumerate(zip(shared, loops, strict=True)):
        name, size = loop.groups()
        stride = " * ".join(inner[2] for inner in loops[index + 1 :]) or "1"
        bounds = f"part.first({base}, {stride}), {name}_end=part.limit({base}, {stride}, {size})"
        block.head[-1] = f"for(int64_t {name}={bounds}; {name}<{name}_end; {name}++)"
        base += f" + {name} * {stride}"


def _hoist_invariants(block: _Block) -> _Block:
    """Moves what is the same in each step out of an innermost loop, and returns the loop.

    clang cannot: for all it knows, the loop's stores change a row's mean or an embedding's index.
    """
    loop = block.loop
    if not loop or not _is_innermost(block):
        return block
    body = block
    while len(body.items) == 1 and isinstance(inner := body.items[0], _Block) and not inner.head:
        body = inner
    varying = {loop[1], *(s[1] for s in map(_STORE.fullmatch, body.statements()) if s)}
    hoisted: list[_Block | str] = []
    kept: list[_Block | str] = []
    invariant: set[str] = set()
    checks_remain = False
    for item in body.items:
        text = item if isinstance(item, str) else ""
        value, check = _VALUE.fullmatch(text), _INDEX_CHECK.fullmatch(text)
        used = _names(value[2] if value else text)
        inputs = {name for name in used if name.startswith("tmp")}
        # Nothing passes a check that stays, since that check may be what makes it safe.
        if (value or check) and not checks_remain and inputs <= invariant and not used & varying:
            hoisted.append(item)
            invariant |= {value[1]} if value else set()
        else:
            kept.append(item)
            checks_remain |= not value and not _STORE.fullmatch(text)
    if not any("[" in item for item in hoisted if isinstance(item, str)):
        return block
    body.items = kept
    moved = _Block(block.head, block.items)
    block.head, block.items = [f"if ({loop[2]} > 0)"], [*hoisted, moved]
    return moved
