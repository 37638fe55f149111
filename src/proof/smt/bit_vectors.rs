//! Terms in SMT-LIB's theories of bit vectors and floats.

use std::fmt::Write;

use super::Symbolic;
use super::operator::{DIRECTIONS, Operator};
use super::query::{Logic, Query};
use crate::ir::Op;
use crate::semantics::{Bits, Format};

enum Definition {
    Equals(String),
    /// SMT-LIB cannot take the bits of a float, but it can say what they satisfy.
    Satisfies(String),
    Open,
}

/// Asks whether `goal` can be true, with an unknown in place of each part that `is_hidden`.
/// Terms are named by `let`, because z3 takes quadratic time to read a chain of `define-fun`.
pub fn query(goal: Symbolic, wanted: &[Symbolic], is_hidden: fn(Symbolic) -> bool) -> Query {
    let (mut logic, mut declarations) = (Logic::Bits, String::new());
    let (mut bindings, mut constraints) = (Vec::new(), String::new());
    for part in goal.parts_with(wanted) {
        let own = name(part);
        match if is_hidden(part) { Definition::Open } else { define(part) } {
            Definition::Equals(value) if wanted.iter().all(|term| !term.is_identical(part)) => {
                bindings.push(format!("(let (({own} {value}))\n"));
                continue;
            }
            Definition::Equals(value) => constraints += &format!("(= {own} {value})"),
            Definition::Satisfies(constraint) => {
                logic = Logic::Floats;
                constraints += &constraint;
            }
            Definition::Open => {}
        }
        let _ = writeln!(declarations, "(declare-const {own} (_ BitVec {}))", part.width());
    }
    let (opening, closing) = (bindings.concat(), ")".repeat(bindings.len()));
    let commands =
        format!("{declarations}(assert {opening}(and true {constraints} (= {} #b1)){closing})\n", name(goal));
    Query { logic, commands, wanted: wanted.iter().copied().map(name).collect() }
}

fn name(term: Symbolic) -> String {
    format!("t{}", term.id)
}

fn define(term: Symbolic) -> Definition {
    use Operator::*;
    let (operands, width) = (term.operands(), term.width());
    let names: Vec<String> = operands.iter().copied().map(name).collect();
    let call = |function: &str| format!("({function} {})", names.join(" "));
    let test = |predicate| format!("(ite {} #b1 #b0)", call(predicate));
    let bits = || (0..width).map(|index| format!("((_ extract {index} {index}) {})", names[0]));
    Definition::Equals(match term.operator() {
        Constant(value) => format!("(_ bv{} {width})", value.unsigned()),
        Add => call("bvadd"),
        Sub => call("bvsub"),
        Mul => call("bvmul"),
        UDiv => call("bvudiv"),
        URem => call("bvurem"),
        SDiv => call("bvsdiv"),
        SRem => call("bvsrem"),
        ProductOverflows { signed } => {
            let width = operands[0].width();
            let widen = |term: &str| extend(signed, width, term);
            let fitted = widen(&format!("((_ extract {} 0) exact)", width - 1));
            let exact = format!("(bvmul {} {})", widen(&names[0]), widen(&names[1]));
            format!("(let ((exact {exact})) (ite (= exact {fitted}) #b0 #b1))")
        }
        And => call("bvand"),
        Or => call("bvor"),
        Xor => call("bvxor"),
        Not => call("bvnot"),
        ShiftLeft => call("bvshl"),
        ShiftRight => call("bvlshr"),
        ShiftRightSigned => call("bvashr"),
        Population => {
            let narrow = width.ilog2() + 1;
            let sum =
                bits().map(|bit| extend(false, narrow - 1, &bit)).reduce(|a, b| format!("(bvadd {a} {b})"));
            extend(false, width - narrow, &sum.unwrap_or_default())
        }
        TrailingZeros => {
            let cases =
                bits().enumerate().map(|(index, bit)| format!("(ite (= {bit} #b1) (_ bv{index} {width}) "));
            format!("{}(_ bv{width} {width}){}", cases.collect::<String>(), ")".repeat(width as usize))
        }
        Reversed => bits().reduce(|high, low| format!("(concat {high} {low})")).unwrap_or_default(),
        Truncate => call(&format!("(_ extract {} 0)", width - 1)),
        ZeroExtend => extend(false, width - operands[0].width(), &names[0]),
        SignExtend => extend(true, width - operands[0].width(), &names[0]),
        Equals => test("="),
        Ult => test("bvult"),
        Slt => test("bvslt"),
        Select => format!("(ite (= {} #b1) {} {})", names[0], names[1], names[2]),
        _ => return float_constraint(term, &names).map_or(Definition::Open, Definition::Satisfies),
    })
}

/// `None` for what SMT-LIB has no words for. Its remainder is not that of `frem`.
fn float_constraint(term: Symbolic, operands: &[String]) -> Option<String> {
    let (operator, own) = (term.operator(), name(term));
    let [from, to] = operator.formats()?.map(to_fp);
    let floats: Vec<String> = operands.iter().map(|operand| format!("({from} {operand})")).collect();
    let (floats, gives) = (floats.join(" "), |float| format!("(= ({to} {own}) {float})"));
    let whole = format!("(fp.roundToIntegral RTZ {floats})");
    let fits = |signed: bool, width: u32| {
        let above = format!("({from} RNE {:.1})", f64::from(width - u32::from(signed)).exp2());
        let least = if signed { format!("(fp.neg {above})") } else { format!("({from} RNE 0.0)") };
        format!("(and (not (fp.isInfinite {whole})) (fp.leq {least} {whole}) (fp.lt {whole} {above}))")
    };
    Some(match operator {
        _ if operator.involves_x87() => return None,
        Operator::Arithmetic(Op::FRem, _) => return None,
        // z3 4.8 miscomputes it in this format.
        Operator::Arithmetic(Op::Fma, Format::Tiny) => return None,
        Operator::Arithmetic(op @ (Op::Fma | Op::Sqrt), _) => {
            gives(format!("(fp.{} RNE {floats})", op.name()))
        }
        Operator::Arithmetic(op, _) => gives(format!("(fp.{} RNE {floats})", &op.name()[1..])),
        Operator::Round(direction, _) => {
            gives(format!("(fp.roundToIntegral {} {floats})", DIRECTIONS[direction].1))
        }
        Operator::Convert { .. } => gives(format!("({to} RNE {floats})")),
        Operator::ToFloat { signed, .. } => gives(format!("({to} RNE {})", extend(signed, 1, &operands[0]))),
        Operator::ToInteger { signed, .. } => {
            let (conversion, width) = (if signed { "fp.to_sbv" } else { "fp.to_ubv" }, term.width());
            format!("(=> {} (= {own} ((_ {conversion} {width}) RTZ {whole})))", fits(signed, width))
        }
        Operator::Fits { signed, width, .. } => format!("(= (= {own} #b1) {})", fits(signed, width)),
        _ => return None,
    })
}

fn extend(signed: bool, by: u32, term: &str) -> String {
    format!("((_ {} {by}) {term})", if signed { "sign_extend" } else { "zero_extend" })
}

fn to_fp(format: Format) -> String {
    format!("(_ to_fp {} {})", format.exponent_width(), format.fraction_width() + 1)
}
