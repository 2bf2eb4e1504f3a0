"""From a formula in plain torch to a Triton function, so that a GPU runs the definitions that the CPU does."""

import hashlib
import linecache
from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl
from torch import fx

_SPELLINGS = {
    "getitem": "{}[{}]",
    "add": "{} + {}",
    "sub": "{} - {}",
    "mul": "{} * {}",
    "truediv": "{} / {}",
    "pow": "tl.exp({1} * tl.log({0}))",
    "neg": "-{}",
    "abs": "tl.abs({})",
    "sqrt": "tl.sqrt({})",
    "rsqrt": "tl.rsqrt({})",
    "log": "tl.log({})",
    "sin": "tl.sin({})",
    "sign": "tl.where({0} > 0, 1.0, tl.where({0} < 0, -1.0, 0.0))",
    "round": "({} + 12582912.0) - 12582912.0",  # past 1.5·2²³, a float32 has no fraction
}


def transcribe(formula: Callable[..., Any]) -> Any:
    """The formula takes and returns tensors or tuples of them, and does not branch on their values."""
    parameters, lines = [], []
    for node in fx.Tracer().trace(formula).nodes:
        if node.op == "placeholder":
            parameters.append(node.name)
        elif node.op == "output":
            lines.append(f"return {node.args[0]}")
        else:
            lines.append(f"{node} = {_SPELLINGS[node.target.__name__].format(*node.args)}")
    body = f"({', '.join(parameters)}):\n" + "".join(f"    {line}\n" for line in lines)
    name = f"formula_{hashlib.sha256(body.encode()).hexdigest()[:12]}"
    source, file = f"def {name}{body}", f"<{name}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file  # Triton reads the source
    scope: dict[str, Any] = {"tl": tl, "__name__": __name__}
    exec(compile(source, file, "exec"), scope)
    return triton.jit(scope[name])
