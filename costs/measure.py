#!/usr/bin/env python3
"""Takes the prices of a target from llc, and prints its cost file.

    costs/measure.py x86-64 > costs/x86-64.costs

Each snippet is compiled twice and four times in a row, between empty pieces of assembly that make
and take its values. Half the difference is its price. Size is bytes. Time is instructions, plus half
of each cycle beyond the first that llvm-mca gives as the latency of one that only computes.
"""

import argparse
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

VECTOR = "<4 x i32>"
FLOATS = "<4 x float>"
# The library's routines are not measured, and count as this many instructions.
CALL_TIME = 20


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str
    # The constraints for floats and for vectors.
    float_register: str
    vector_register: str
    immediate_bits: tuple[int, int]
    max_scale: int
    # Whether `preserve_mostcc` keeps the registers of arguments.
    preserves_arguments: bool = False


TARGETS = {
    "x86-64": Target("x86_64-linux-gnu", "x86-64", "", "x", "x", (8, 32), 8, preserves_arguments=True),
    "aarch64": Target("aarch64-linux-gnu", "neoverse-n1", "", "w", "w", (13, 13), 16),
    "riscv64": Target("riscv64-linux-gnu", "rocket-rv64", "+m,+a,+f,+d,+c", "f", "", (6, 12), 1),
}


@dataclass(frozen=True)
class Snippet:
    """Code on %a, %b and %c of these types. It gives %r, unless `result` is empty.

    Each copy has another digit for $, so that no two share a constant.
    """

    code: str
    operands: tuple[str, ...]
    result: str = ""


# A line of the cost file, with the snippets that are added and those that are taken away.
Line = tuple[str, list[Snippet], list[Snippet]]


def plain(op: str, ty: str, arity: int = 2, last: str = "") -> Snippet:
    operands = ["%a", "%b"][:arity] + ([last] if last else [])
    return Snippet(f"%r = {op} {ty} {', '.join(operands)}", (ty,) * arity, ty)


def intrinsic(name: str, ty: str, arity: int, result: str = "", more: str = "") -> Snippet:
    arguments = ", ".join(f"{ty} {value}" for value in ["%a", "%b", "%c"][:arity]) + more
    return Snippet(f"%r = call {result or ty} @llvm.{name}({arguments})", (ty,) * arity, result or ty)


def cast(op: str, source: str, result: str) -> Snippet:
    return Snippet(f"%r = {op} {source} %a to {result}", (source,), result)


def branch(test: str, *operands: str) -> Snippet:
    arms = 'br i1 %t, label %yes, label %no\nyes:\ncall void asm sideeffect "", ""()\nbr label %no\nno:'
    return Snippet(f"{test}\n{arms}", operands)


def constant(ty: str, value: object) -> Snippet:
    return Snippet(f'call void asm sideeffect "", "r"({ty} {value})', ())


BARRIER = 'call void asm sideeffect "", ""()'
COMPARE = "%t = icmp ult i32 %a, %b"
LOAD = Snippet("%r = load volatile i32, ptr %a", ("ptr",), "i32")
BRANCH = branch(COMPARE, "i32", "i32")
# A second branch on the flags of the first.
SECOND = branch(
    "%u = icmp eq i32 %a, %b\nbr i1 %u, label %no, label %on\non:\n" + f"{BARRIER}\n{COMPARE}", "i32", "i32"
)
SELECT = Snippet(f"{COMPARE}\n%r = select i1 %t, i32 %a, i32 %c", ("i32",) * 3, "i32")


def compared(name: str, test: str, *operands: str) -> Line:
    return name, [branch(test, *operands), BRANCH], [SECOND]


def integer_lines() -> list[Line]:
    lines: list[Line] = []
    for op in "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split():
        lines += [(f"{op}:{ty}".removesuffix(":i32"), [plain(op, ty)], []) for ty in ("i32", "i8", "i16", "i64")]
        for ty in ("i32", "i8", "i16", "i64"):
            number = "10$" if op == "mul" else "10" if "div" in op or "rem" in op else "5"
            lines.append((f"({op}:{ty} _ const)".replace(":i32", ""), [plain(op, ty, 1, number)], []))
    lines.append(("(sub 0 _)", [Snippet("%r = sub i32 0, %a", ("i32",), "i32")], []))
    lines.append(("(xor _ -1)", [plain("xor", "i32", 1, "-1")], []))
    for name in "umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat".split():
        lines.append((name, [intrinsic(name, "i32", 2)], []))
    lines += [(name, [intrinsic(name, "i32", 1)], []) for name in ("ctpop", "bswap", "bitreverse")]
    lines += [(name, [intrinsic(name, "i32", 1, more=", i1 true")], []) for name in ("abs", "ctlz", "cttz")]
    lines += [(name, [intrinsic(name, "i32", 2)], []) for name in ("ucmp", "scmp")]
    for name in ("fshl", "fshr"):
        lines.append((name, [Snippet(f"%r = call i32 @llvm.{name}(i32 %a, i32 %a, i32 %b)", ("i32",) * 2, "i32")], []))
        lines.append((f"({name} _ _ const)", [intrinsic(name, "i32", 2, more=", i32 5")], []))
    for name in "uadd sadd usub ssub umul smul".split():
        call = f"%s = call {{i32, i1}} @llvm.{name}.with.overflow(i32 %a, i32 %b)\n%t = extractvalue {{i32, i1}} %s, 1"
        lines.append(compared(f"{name}.with.overflow", call, "i32", "i32"))
    return lines


def float_lines() -> list[Line]:
    lines: list[Line] = [(op, [plain(op, "double")], []) for op in "fadd fsub fmul fdiv frem".split()]
    lines.append(("fneg", [plain("fneg", "double", 1)], []))
    for arity, names in enumerate(
        (
            "fabs sqrt floor ceil ftrunc round roundeven rint nearbyint",
            "copysign minnum maxnum minimum maximum",
            "fma fmuladd",
        ),
        1,
    ):
        lines += [(name, [intrinsic(name.replace("ftrunc", "trunc"), "double", arity)], []) for name in names.split()]
    lines.append(compared("fcmp", "%t = fcmp ogt double %a, %b", "double", "double"))
    casts = [("fptrunc", "double", "float"), ("fpext", "float", "double"), ("fptoui", "double", "i32")]
    casts += [("fptosi", "double", "i32"), ("uitofp", "i32", "double"), ("sitofp", "i32", "double")]
    return lines + [(op, [cast(op, source, result)], []) for op, source, result in casts]


def vector_lines() -> list[Line]:
    lines: list[Line] = [
        (f"{op}:vector", [plain(op, VECTOR)], []) for op in "add sub mul udiv sdiv urem srem and or xor".split()
    ]
    lines += [(f"{op}:vector", [plain(op, VECTOR, 1, "splat (i32 3)")], []) for op in ("shl", "lshr", "ashr")]
    lines += [(f"{op}:vector", [plain(op, FLOATS)], []) for op in "fadd fsub fmul fdiv".split()]
    for name in "add mul and or xor umin umax smin smax".split():
        lines.append((f"vector.reduce.{name}", [intrinsic(f"vector.reduce.{name}", VECTOR, 1, "i32")], []))
    shuffle = f"%r = shufflevector {VECTOR} %a, {VECTOR} %b, {VECTOR} <i32 0, i32 4, i32 1, i32 5>"
    return lines + [
        ("extractelement", [Snippet(f"%r = extractelement {VECTOR} %a, i64 1", (VECTOR,), "i32")], []),
        ("insertelement", [Snippet(f"%r = insertelement {VECTOR} %a, i32 %b, i64 1", (VECTOR, "i32"), VECTOR)], []),
        ("shufflevector", [Snippet(shuffle, (VECTOR, VECTOR), VECTOR)], []),
    ]


def other_lines() -> list[Line]:
    masked = branch("%m = and i32 %a, %b\n%t = icmp eq i32 %m, 0", "i32", "i32")
    lines: list[Line] = [
        compared("icmp", COMPARE, "i32", "i32"),
        compared("(icmp _ const)", "%t = icmp ult i32 %a, 9", "i32"),
        compared("(icmp:i16 _ const)", "%t = icmp ult i16 %a, 9", "i16"),
        compared("(icmp _ 0)", "%t = icmp eq i32 %a, 0", "i32"),
        ("(icmp and 0)", [masked, BRANCH], [SECOND, plain("and", "i32")]),
        ("br", [SECOND], [BRANCH]),
        ("select", [SELECT, SECOND], [BRANCH, BRANCH]),
        (
            "select:double",
            [
                Snippet(
                    "%t = fcmp olt double %a, %b\n%r = select i1 %t, double %a, double %c", ("double",) * 3, "double"
                )
            ],
            [],
        ),
        ("trunc", [cast("trunc", "i64", "i32")], []),
        ("load", [LOAD], []),
        ("store", [Snippet("store volatile i32 %b, ptr %a", ("ptr", "i32"))], []),
        ("(store const _)", [Snippet("store volatile i32 1$, ptr %a", ("ptr",))], []),
        ("(load global)", [Snippet("%r = load volatile i32, ptr @g$", (), "i32")], []),
        ("(store _ global)", [Snippet("store volatile i32 %a, ptr @g$", ("i32",))], []),
        ("(store const global)", [Snippet("store volatile i32 1$, ptr @g$", ())], []),
        (
            "getelementptr",
            [Snippet("%p = getelementptr i8, ptr %a, i64 8\n%r = load volatile i32, ptr %p", ("ptr",), "i32")],
            [LOAD],
        ),
        ("call", [Snippet("call void @f()", ())], []),
        ("invoke", [Snippet("call void @f()", ())], []),
    ]
    for op in ("zext", "sext"):
        lines += [(op, [cast(op, "i8", "i32")], []), (f"({op} _:i32)", [cast(op, "i32", "i64")], [])]
        extended = Snippet(f"%l = load i8, ptr %a\n%r = {op} i8 %l to i32", ("ptr",), "i32")
        lines.append((f"({op} load)", [extended], [LOAD]))
    for op, inner in [("add", "shl"), ("add", "mul"), ("and", "lshr")]:
        last = "%c" if inner == "mul" else "5"
        fused = Snippet(f"%s = {inner} i32 %b, {last}\n%r = {op} i32 %s, %a", ("i32",) * 3, "i32")
        lines.append(
            (f"({op} _ {inner})", [fused], [plain(inner, "i32", 2) if last == "%c" else plain(inner, "i32", 1, last)])
        )
    return lines


def extra_lines() -> list[Line]:
    copy = Snippet(
        '%s = call i64 asm sideeffect "", "=r,0"(i64 %a)\ncall void asm sideeffect "", "r,r"(i64 %s, i64 %a)', ("i64",)
    )
    indexed = Snippet("%p = getelementptr i8, ptr %a, i64 %b\n%r = load volatile i32, ptr %p", ("ptr", "i64"), "i32")
    odd = branch("%x = trunc i32 %a to i24\n%t = icmp eq i24 %x, 5", "i32")
    kept = Snippet('call void @f()\ncall void asm sideeffect "", "r"(i64 %a)', ("i64",))
    fused = Snippet("%l = load i32, ptr %a\n%r = xor i32 %b, %l", ("ptr", "i32"), "i32")
    return [
        ("+copy", [copy], []),
        ("+constant", [constant("i32", "2$")], []),
        ("+wide-constant", [constant("i64", "2001599834386$")], []),
        ("+global", [constant("ptr", "@g$")], []),
        ("+address", [Snippet("%r = getelementptr i8, ptr %a, i64 8", ("ptr",), "ptr")], []),
        ("+condition", [Snippet(f"{COMPARE}\n%r = zext i1 %t to i8", ("i32", "i32"), "i8"), SECOND], [BRANCH, BRANCH]),
        compared("+test", "%t = trunc i32 %a to i1", "i32"),
        ("+long-immediate", [plain("and", "i32", 1, "1023")], [plain("and", "i32", 1, "7")]),
        ("+index", [indexed], [LOAD]),
        ("+odd-width", [odd], [branch("%t = icmp eq i32 %a, 5", "i32")]),
        ("+fused-load", [LOAD, plain("xor", "i32")], [fused]),
        ("+keep", [kept, copy], [Snippet("call void @f()", ())]),
        ("+jump", [SECOND], [BRANCH]),
        ("+case", [branch("%t = icmp eq i32 %a, 1$", "i32")], []),
    ]


def function(name: str, snippet: Snippet, copies: int, target: Target) -> str:
    def register(ty: str) -> str:
        return target.vector_register if "<" in ty else target.float_register if ty in ("float", "double") else "r"

    def make(value: str, ty: str) -> str:
        return f'{value} = call {ty} asm sideeffect "", "={register(ty)}"()'

    unit = [make(value, ty) for value, ty in zip(["%a", "%b", "%c"], snippet.operands)] + [snippet.code]
    if snippet.result:
        unit.append(f'call void asm sideeffect "", "{register(snippet.result)}"({snippet.result} %r)')
    body = [
        re.sub(r"(%[a-z]\w*|^[a-z]\w*(?=:))", rf"\g<1>.{copy}", "\n".join(unit).replace("$", "1379"[copy]), flags=re.M)
        for copy in range(copies)
    ]
    return (
        f"define void @{name}() nounwind {{\n" + "\n".join(body) + '\ncall void asm sideeffect "", ""()\nret void\n}\n'
    )


def run(*command: str, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[0]}: {done.stderr}")
    return done.stdout


def times(assembly: str, target: Target, llvm: str) -> dict[str, float]:
    """The time of each function."""
    bodies = dict(re.findall(r"^(s\d+x\d):.*\n((?:.*\n)*?)\.Lfunc_end", assembly, re.M))
    mark = "//" if "aarch64" in target.triple else "#"
    text = "".join(f"{mark} LLVM-MCA-BEGIN {name}\n{body}{mark} LLVM-MCA-END\n" for name, body in bodies.items())
    options = [f"-mtriple={target.triple}", f"-mcpu={target.cpu}", f"-mattr={target.features}"]
    report = json.loads(run(f"llvm-mca{llvm}", *options, "-instruction-tables", "-json", text=text))
    totals = {}
    for region in report["CodeRegions"]:
        total = 0.0
        for spelling, info in zip(region["Instructions"], region["InstructionInfoView"]["InstructionList"]):
            if re.match(r"(callq?|bl|jalr?)\s", spelling):
                total += 1 if re.search(r"\sf\b", spelling) else CALL_TIME
            else:
                computes = not info["mayLoad"] and not info["mayStore"] and not re.match(r"[jb]|cb|tb", spelling)
                total += 1 + (max(info["Latency"] - 1, 0) / 2 if computes else 0)
        totals[region["Name"]] = total
    return totals


def compile_functions(module: str, target: Target, llvm: str) -> dict[str, tuple[float, float]]:
    """The size and the time of each function."""
    module += "declare dso_local void @f()\n" + "".join(f"@g{n} = external dso_local global i64\n" for n in "1379")
    llc = [f"llc{llvm}", "-O2", f"-mtriple={target.triple}", f"-mattr={target.features}", "-relocation-model=pic"]
    with tempfile.TemporaryDirectory() as scratch:
        code = str(Path(scratch, "snippets.o"))
        run(*llc, "-filetype=obj", "-o", code, text=module)
        sizes = re.findall(r" (\w+) T (\w+)", run(f"llvm-nm{llvm}", "-S", code))
    spans = times(run(*llc, "-o", "-", text=module), target, llvm)
    return {name: (int(size, 16), spans[name]) for size, name in sizes}


def measure(snippets: list[Snippet], target: Target, llvm: str) -> dict[Snippet, list[float]]:
    module = "".join(function(f"s{at}x{n}", snippet, n, target) for at, snippet in enumerate(snippets) for n in (2, 4))
    found = compile_functions(module, target, llvm)
    return {
        snippet: [(four - two) / 2 for two, four in zip(found[f"s{at}x2"], found[f"s{at}x4"])]
        for at, snippet in enumerate(snippets)
    }


def preservation(target: Target, llvm: str) -> list[int]:
    """What `preserve_mostcc` adds to a function that makes a call."""
    usual, keeping = (function(name, Snippet("call void @f()", ()), 1, target) for name in ("s0x1", "s1x1"))
    found = compile_functions(usual + keeping.replace("define", "define preserve_mostcc"), target, llvm)
    return [round(after - before) for before, after in zip(found["s0x1"], found["s1x1"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--llvm", default="-22", help="what follows the names of LLVM's tools (default: -22)")
    options = parser.parse_args()
    target = TARGETS[options.target]

    lines = (
        integer_lines()
        + float_lines()
        + other_lines()
        + (vector_lines() if target.vector_register else [])
        + extra_lines()
    )
    prices = measure(list(dict.fromkeys(s for _, added, taken in lines for s in added + taken)), target, options.llvm)
    print(f"; {options.target}, in bytes and instructions. costs/measure.py writes this file.\n")
    print(Path(__file__).with_name("common.costs").read_text())
    print("immediate-bits", *target.immediate_bits, f"\nmax-scale {target.max_scale}\n")
    known: dict[str, tuple[int, int]] = {}
    for name, added, taken in lines:
        size, time = (
            max(round(sum(prices[s][kind] for s in added) - sum(prices[s][kind] for s in taken)), 0) for kind in (0, 1)
        )
        known[name] = size, time
        # A narrow type seems cheaper only by a form for one register, and a pair matters only if it fuses.
        usual = known.get(re.sub(r":i(8|16)\b", "", name)) if re.search(r":i(8|16)\b", name) else None
        pair = re.fullmatch(r"\((\w+) _ (shl|mul|lshr)\)", name)
        if usual and size <= usual[0] and time <= usual[1] or pair and (size, time) >= known[pair[1]]:
            continue
        print(f"{name:24} {size:3} {time:3}")
    if target.preserves_arguments:
        print(f"{'+preserve':24}", *(f"{price:3}" for price in preservation(target, options.llvm)))


if __name__ == "__main__":
    main()
