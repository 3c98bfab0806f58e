"""Writes a cffi module's C source from C headers, so that no declaration is written twice."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from cffi import FFI
from pycparser import CParser, c_ast, c_generator

# These headers are given empty: cffi knows their types, and the parser needs only the names.
STANDARD_HEADERS = "assert limits stdalign stdbool stddef stdint stdio stdlib string"
STANDARD_TYPES = ["bool", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t"] + [
    f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
]
ERASED_MACROS = ["__attribute__", "_Alignas", "alignas", "_Static_assert", "static_assert"]

LINE_MARKER = re.compile(r'^#(?:line)? \d+ "([^<].*?)"', re.MULTILINE)
OBJECT_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+([A-Z]\w*)[ \t]", re.MULTILINE)
INTEGER_TOKEN = re.compile(
    r"0[xX][0-9a-fA-F]+[uUlL]*|\d+[uUlL]*|'.'|sizeof\s*\([^()]*\)|\(\s*(u?int\d+_t|size_t)\s*\)"
    r"|\bU?INT\d+_(C|MIN|MAX)\b|\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b"
)


def preprocess(source: str, compiler: str, include: list[Path]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name in STANDARD_HEADERS.split():
            Path(folder, f"{name}.h").touch()
        unit = Path(folder, "unit.c")
        unit.write_text("".join(f"#define {name}(...)\n" for name in ERASED_MACROS) + source)
        command = [compiler, "-E", *(f"-I{path}" for path in [folder, *include]), str(unit)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


class CdefGenerator(c_generator.CGenerator):
    """Prints declarations for cffi, with `...` wherever the C compiler knows best."""

    nesting = 0

    def visit_FuncDef(self, node):
        return self.visit(node.decl) + ";\n"

    def visit_Decl(self, node, no_type=False):
        node.init, node.funcspec = None, []
        return super().visit_Decl(node, no_type)

    def visit_Enumerator(self, node):
        return f"{node.name} = ...,\n"

    def _generate_struct_union_body(self, members):
        self.nesting += 1
        body = super()._generate_struct_union_body(members)
        self.nesting -= 1
        exact = self.nesting or any(member.bitsize or not member.name for member in members)
        return body if exact else body + "...;\n"


class ArrayLengths(c_ast.NodeVisitor):
    """Leaves computed lengths to the C compiler, and drops those of parameters."""

    def visit_ArrayDecl(self, node):
        self.generic_visit(node)
        lengths = [node.dim, getattr(node.type, "dim", None)]  # cffi wants rows like their columns
        if node.dim and any(dim and not isinstance(dim, c_ast.Constant) for dim in lengths):
            node.dim = c_ast.ID("...")

    def visit_ParamList(self, node):
        for parameter in node.params:
            if isinstance(getattr(parameter, "type", None), c_ast.ArrayDecl):
                parameter.type.dim, parameter.type.dim_quals = None, []


def declarations(preprocessed: str) -> str:
    known = "".join(f"typedef int {name};" for name in STANDARD_TYPES)
    code = re.sub(r"^\s*#.*", "", preprocessed, flags=re.MULTILINE)
    tree = c_ast.FileAST(CParser().parse(known + code).ext[len(STANDARD_TYPES) :])
    ArrayLengths().visit(tree)
    return CdefGenerator().visit(tree)


def constants(expanded: str) -> str:
    """Declares the macros that stand for an integer or a string, given `@ "NAME" value` lines."""
    lines = []
    for name, value in re.findall(r'@ "(\w+)"([^@]*)', re.sub(r"(?m)^#.*", "", expanded)):
        if value.strip().startswith('"'):
            lines.append(f"static char *const {name};\n")
        elif value.strip() != name and re.fullmatch(
            r"[\s(~-]*0[\s()0+*/%<>&|^~?:-]*", INTEGER_TOKEN.sub("0", value)
        ):
            lines.append(f"#define {name} ...\n")
    return "".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("output", type=Path)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--headers", type=Path, nargs="+", required=True)
    parser.add_argument("--include", type=Path, nargs="*", default=[])
    args = parser.parse_args()

    source = "".join(f'#include "{header.resolve().as_posix()}"\n' for header in args.headers)
    preprocessed = preprocess(source, args.compiler, args.include)
    read = {Path(name).resolve() for name in LINE_MARKER.findall(preprocessed)}
    headers = sorted(path for path in read if path.is_relative_to(Path.cwd()) and path.is_file())
    macros = {name for path in headers for name in OBJECT_MACRO.findall(path.read_text("utf-8"))}
    uses = "".join(f'@ "{name}" {name}\n' for name in sorted(macros))

    ffi = FFI()
    ffi.cdef(declarations(preprocessed))
    ffi.cdef(constants(preprocess(source + uses, args.compiler, args.include)))
    ffi.set_source(args.module, source, compiler_verbose=False)
    ffi.emit_c_code(str(args.output))
    args.output.touch()  # cffi leaves an unchanged file alone, and the build would ask again
    target, *needs = (path.as_posix().replace(" ", r"\ ") for path in [args.output, *headers])
    Path(f"{args.output}.d").write_text(f"{target}: {' '.join(needs)}\n", "utf-8")


if __name__ == "__main__":
    main()
