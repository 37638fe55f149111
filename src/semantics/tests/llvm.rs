//! The semantics against LLVM's own: its constant folder, and the code that it runs.

use std::fmt::Write;
use std::process::Command;

use super::{Case, cases};
use crate::ir::{Family, Flags, Int, Op};
use crate::semantics::{Format, Scalar, chooses_nan, compute_float, float_poison, is_undefined};

/// What eqopt expects, or `None` for poison and undefined behaviour.
fn expected(case: &Case, input: &[Int]) -> Option<Int> {
    let Case { op, from, to, .. } = *case;
    let is_defined = !is_undefined(op, input) && float_poison(op, Flags::empty(), from, to, input).is_zero();
    is_defined.then(|| compute_float(op, from, to, input))
}

/// Instructions that apply the operator to these integers, and set `%ok` if it gives `result`.
fn comparison(case: &Case, operands: &[String], result: &str) -> String {
    let Case { op, from, to, .. } = *case;
    let (name, mut text) = (op.intrinsic_name(), String::new());
    for (index, operand) in operands.iter().enumerate() {
        writeln!(text, "%x{index} = bitcast i{} {operand} to {from}", from.width()).unwrap();
    }
    let typed: Vec<_> = (0..operands.len()).map(|index| format!("{from} %x{index}")).collect();
    let (typed, second) = (typed.join(", "), if operands.len() > 1 { ", %x1" } else { "" });
    text += &match (op, op.family()) {
        (Op::ICmp(predicate), _) => format!("%r = icmp {} {from} %x0, %x1", predicate.name()),
        (Op::FCmp(predicate), _) => format!("%r = fcmp {} {from} %x0, %x1", predicate.name()),
        (Op::IsFpClass(classes), _) => format!("%r = call {to} @llvm.{name}({typed}, i32 {})", classes.0),
        (_, Family::Cast) => format!("%r = {name} {typed} to {to}"),
        (_, Family::Overflow) => {
            let (name, pair) = (name.replace('.', ".with."), format!("{{{from}, i1}}"));
            format!("%pair = call {pair} @llvm.{name}({typed})\n%r = extractvalue {pair} %pair, 1")
        }
        _ if op.flags() == Flags::EDGE => format!("%r = call {to} @llvm.{name}({typed}, i1 false)"),
        _ if op.is_intrinsic() => format!("%r = call {to} @llvm.{name}({typed})"),
        _ => format!("%r = {name} {from} %x0{second}"),
    };
    let integer = Scalar::Int(to.width());
    let both_nan = if chooses_nan(op) {
        format!(
            "%e = bitcast {integer} {result} to {to}\n%m = fcmp uno {to} %r, %r\n%n = fcmp uno {to} %e, %e\n%nan = and i1 %m, %n"
        )
    } else {
        "%nan = and i1 false, false".to_owned()
    };
    format!(
        "{text}\n%bits = bitcast {to} %r to {integer}\n%same = icmp eq {integer} %bits, {result}\n{both_nan}\n%ok = or i1 %same, %nan\n"
    )
}

fn run(tool: &str, args: &[&str], module: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    let output = Command::new(tool).args(args).arg(file.path()).output().expect(tool);
    assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs opt-22"]
fn the_constant_folder_agrees() {
    use Format::*;
    let (mut module, mut answers) = (String::new(), Vec::new());
    let mut cases = cases(&[1, 5, 16, 64, 128], &[Half, BFloat, Single, Double, X87, Quad]);
    // LLVM leaves these calls alone, and takes every defined divisor of one bit to be 1.
    cases.retain(|case| !(case.op.is_intrinsic() && matches!(case.from.format(), Some(BFloat | X87 | Quad))));
    cases.retain(|case| !matches!((case.op, case.from), (Op::SDiv | Op::SRem, Scalar::Int(1))));
    for case in &cases {
        for input in &case.inputs {
            let result = expected(case, input);
            // Nor does it fold a root that is no number.
            if case.op == Op::Sqrt
                && case.to.format().zip(result).is_some_and(|(format, bits)| format.is_nan(bits).is_one())
            {
                continue;
            }
            let operands: Vec<_> = input.iter().map(Int::to_string).collect();
            let body = comparison(case, &operands, &result.unwrap_or(Int::zero(case.to.width())).to_string());
            writeln!(module, "define i1 @f{}() {{\n{body}ret i1 %ok\n}}", answers.len()).unwrap();
            let answer = if result.is_some() { "true" } else { "poison" };
            answers.push((answer, format!("{:?} from {} to {} on {input:?}", case.op, case.from, case.to)));
        }
    }
    let folded = run("opt-22", &["-S", "-passes=instsimplify"], &module);
    let folded: Vec<_> = folded.lines().filter_map(|line| line.strip_prefix("  ret i1 ")).collect();
    assert_eq!(folded.len(), answers.len());
    let odd: Vec<_> = folded.iter().zip(&answers).filter(|(found, (answer, _))| found != &answer).collect();
    assert!(odd.is_empty(), "{} differ, such as {:#?}", odd.len(), &odd[..odd.len().min(10)]);
}

#[test]
#[ignore = "needs lli-22"]
fn compiled_code_agrees() {
    let mut module = "@line = constant [4 x i8] c\"%d\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n".to_owned();
    let (mut main, mut calls) = (String::new(), Vec::new());
    for (index, case) in cases(&[1, 5, 16, 64, 128], &[Format::Single, Format::Double]).iter().enumerate() {
        let (from, to) = (case.from.width(), case.to.width());
        let operands: Vec<_> = (0..case.op.arity()).map(|position| format!("%a{position}")).collect();
        let parameters: String = operands.iter().map(|operand| format!("i{from} {operand}, ")).collect();
        let body = comparison(case, &operands, "%result");
        let print = "%digit = zext i1 %ok to i32\ncall i32 (ptr, ...) @printf(ptr @line, i32 %digit)";
        writeln!(module, "define void @f{index}({parameters}i{to} %result) {{\n{body}{print}\nret void\n}}")
            .unwrap();
        // The language reference orders the two zeros for these, but the code for x86 does not.
        let is_zero = |operand: &Int| operand.unsigned() << (129 - from) == 0;
        let is_open = |input: &[Int]| matches!(case.op, Op::MinNum | Op::MaxNum) && input.iter().all(is_zero);
        let inputs = case.inputs.iter().filter(|input| !is_open(input));
        for (input, result) in inputs.filter_map(|input| Some((input, expected(case, input)?))) {
            let arguments: String = input.iter().map(|operand| format!("{operand:?}, ")).collect();
            writeln!(main, "call void @f{index}({arguments}{result:?})\nbr label %b{0}\nb{0}:", calls.len())
                .unwrap();
            calls.push(format!("{:?} from {} to {} on {input:?}", case.op, case.from, case.to));
        }
    }
    let printed = run("lli-22", &["-O0"], &format!("{module}define i32 @main() {{\n{main}ret i32 0\n}}"));
    assert_eq!(printed.lines().count(), calls.len());
    let odd: Vec<_> = printed.lines().zip(&calls).filter(|(line, _)| *line != "1").collect();
    assert!(odd.is_empty(), "{} differ, such as {:#?}", odd.len(), &odd[..odd.len().min(10)]);
}
