"""Hold the source to plain code, and exit 1 where it is not. .ci/run calls this."""

import ast
import sys
from pathlib import Path

from radon.visitors import ComplexityVisitor

ROOT = Path(__file__).resolve().parents[2]
MOST_COMPLEXITY = 15  # as radon counts it, with each `and` and `or`
MOST_CONDITIONALS = 25  # in 1,000 lines


def faults_in(path, nodes):
    for node in nodes:
        place = f"{path.relative_to(ROOT)}:{getattr(node, 'lineno', 0)}"
        if isinstance(node, ast.FunctionDef):
            complexity = ComplexityVisitor.from_ast(node).functions[0].complexity
            if complexity > MOST_COMPLEXITY:
                yield f"{place}: {node.name} has a complexity of {complexity}"
        elif isinstance(node, ast.IfExp) and count_conditionals(ast.walk(node)) > 1:
            yield f"{place}: a conditional expression holds another"


def count_conditionals(nodes):
    return sum(isinstance(node, ast.IfExp) for node in nodes)


def main():
    faults, conditionals, lines = [], 0, 0
    for path in sorted((ROOT / "hooks").rglob("*.py")):
        text = path.read_text(encoding="utf-8")
        nodes = list(ast.walk(ast.parse(text)))
        faults += faults_in(path, nodes)
        conditionals += count_conditionals(nodes)
        lines += text.count("\n")
    rate = 1000 * conditionals / lines
    print(f"{rate:.1f} conditional expressions in 1,000 lines")
    if rate >= MOST_CONDITIONALS:
        faults.append(f"That must be under {MOST_CONDITIONALS}.")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
