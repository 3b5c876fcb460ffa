"""Writes a function step by step, as LLVM IR or as C. Variables are stack slots and loops are
jumps, so the two languages differ only in how they spell each step."""

from dataclasses import dataclass

BITS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "float": 32, "double": 64, "ptr": 64}
C_TYPES = {"i1": "_Bool", "i8": "unsigned char", "i16": "unsigned short", "i32": "unsigned"}
C_TYPES |= {"i64": "unsigned long", "float": "float", "double": "double", "ptr": "char *"}
C_SIGNS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^", "shl": "<<"}
C_SIGNS |= {"lshr": ">>", "ashr": ">>", "udiv": "/", "sdiv": "/", "fadd": "+", "fsub": "-", "fmul": "*"}
C_SIGNS |= {"urem": "%", "fdiv": "/"}
C_BUILTINS = {"uadd.sat": "add_sat", "sadd.sat": "add_sat", "usub.sat": "sub_sat", "ssub.sat": "sub_sat"}
C_BUILTINS |= {"abs": "abs", "fabs": "abs", "ctpop": "popcount", "fmuladd": "fma", "floor": "floor"}
C_TESTS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


@dataclass(frozen=True)
class Value:
    text: str
    type: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    def in_c(self, is_signed: bool = False) -> str:
        name = C_TYPES[self.type]
        return f"({name.replace('unsigned', 'signed') if is_signed else name}){self.text}"


def is_float(type: str) -> bool:
    return type in ("float", "double")


def constant(type: str, number: int) -> Value:
    half = 1 << BITS[type] - 1
    return Value(f"{number}.0" if is_float(type) else str((number + half) % (2 * half) - half), type)


class Writer:
    def __init__(self, is_c: bool) -> None:
        self.is_c = is_c
        self.slots: list[str] = []
        self.lines: list[str] = []
        self.count = 0

    def label(self) -> str:
        self.count += 1
        return f"t{self.count}"

    def named(self, name: str, type: str) -> Value:
        return Value(name if self.is_c else f"%{name}", type)

    def do(self, ir: str, c: str) -> None:
        self.lines.append(f"  {c};" if self.is_c else f"  {ir}")

    def compute(self, type: str, ir: str, c: str) -> Value:
        value = self.named(self.label(), type)
        self.do(f"{value.text} = {ir}", f"{C_TYPES[type]} {value.text} = {c}")
        return value

    def slot(self, size: int) -> Value:
        value = self.named(self.label(), "ptr")
        ir, c = f"{value.text} = alloca [{size} x i8], align 8", f"_Alignas(8) char {value.text}[{size}];"
        self.slots.append(f"  {c if self.is_c else ir}")
        return value

    def load(self, type: str, pointer: Value, kind: str = "") -> Value:
        return self.compute(type, f"load {kind} {type}, {pointer}", f"*({C_TYPES[type]} {kind} *){pointer.text}")

    def store(self, value: Value, pointer: Value) -> None:
        self.do(f"store {value}, {pointer}", f"*({C_TYPES[value.type]} *){pointer.text} = {value.text}")

    def element(self, type: str, pointer: Value, index: Value) -> Value:
        c = f"(char *)(({C_TYPES[type]} *){pointer.text} + {index.in_c(True)})"
        return self.compute("ptr", f"getelementptr {type}, {pointer}, {index}", c)

    def binary(self, op: str, x: Value, y: Value | int, flags: str = "") -> Value:
        y = constant(x.type, y) if isinstance(y, int) else y
        is_signed = op in ("ashr", "sdiv") or flags == "nsw"
        left, right = x.in_c(is_signed), y.in_c(is_signed)
        if op in C_SIGNS:
            return self.compute(x.type, f"{op} {flags} {x}, {y.text}", f"{left} {C_SIGNS[op]} {right}")
        return self.intrinsic(op, [x, y], flags)

    def intrinsic(self, name: str, operands: list[Value], flags: str = "") -> Value:
        type = operands[0].type
        words = [operand.in_c(name[0] == "s" or name == "abs") for operand in operands]
        if name in C_BUILTINS:
            c = f"__builtin_elementwise_{C_BUILTINS[name]}({', '.join(words)})"
        else:
            c = f"{words[0]} {'<' if 'min' in name else '>'} {words[1]} ? {words[0]} : {words[1]}"

        suffix = f"f{BITS[type]}" if is_float(type) else type
        listed = ", ".join([*map(str, operands)] + ["i1 false"] * (name == "abs"))
        return self.compute(type, f"call {flags} {type} @llvm.{name}.{suffix}({listed})", c)

    def compare(self, predicate: str, x: Value, y: Value) -> Value:
        is_signed = predicate[0] == "s"
        c = f"{x.in_c(is_signed)} {C_TESTS[predicate[-2:]]} {y.in_c(is_signed)}"
        return self.compute("i1", f"{'fcmp' if is_float(x.type) else 'icmp'} {predicate} {x}, {y.text}", c)

    def select(self, test: Value, yes: Value, no: Value) -> Value:
        return self.compute(yes.type, f"select {test}, {yes}, {no}", f"{test.text} ? {yes.text} : {no.text}")

    def convert(self, value: Value, type: str, is_signed: bool = False) -> Value:
        if value.type == type:
            return value
        grows = BITS[type] > BITS[value.type]
        if is_float(value.type) and not is_float(type):  # Most floats would be out of range.
            return self.convert(self.compare("ogt", value, constant(value.type, 1)), type)

        if is_float(value.type):
            op = "fpext" if grows else "fptrunc"
        elif is_float(type):
            op = "sitofp" if is_signed else "uitofp"
        else:
            op = ("sext" if is_signed else "zext") if grows else "trunc"
        return self.compute(type, f"{op} {value} to {type}", value.in_c(is_signed))

    def call(self, name: str, pointer: Value) -> None:
        self.do(f"call void @{name}({pointer})", f"{name}({pointer.text})")

    def copy(self, target: Value, source: Value, size: int) -> None:
        ir = f"call void @llvm.memcpy.p0.p0.i64({target}, {source}, i64 {size}, i1 false)"
        self.do(ir, f"__builtin_memcpy({target.text}, {source.text}, {size})")

    def place(self, label: str) -> None:
        self.lines.append(f"{label}:{';' * self.is_c}")

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}", f"goto {label}")

    def branch(self, test: Value, yes: str, no: str) -> None:
        self.do(f"br {test}, label %{yes}, label %{no}", f"if ({test.text}) goto {yes}; else goto {no}")

    def leave_if(self, test: Value, target: str) -> None:
        stay = self.label()
        self.branch(test, target, stay)
        self.place(stay)

    def continue_in(self, label: str) -> None:
        self.jump(label)
        self.place(label)
