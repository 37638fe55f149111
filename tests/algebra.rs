//! Every tree of one shape over a few related operators, optimized and then validated.
//!
//! The rules in Rust read whole trees, and go wrong where one operator is taken for its neighbour. Random functions
//! seldom have so many related operators, constants and repeated values in one place.

use std::fmt::Write;

use crate::sandbox::Sandbox;

const FAMILIES: [[&str; 3]; 5] = [
    ["and", "or", "xor"],
    ["add", "sub", "mul"],
    ["add", "or", "xor"],
    ["sub", "and", "xor"],
    ["umin", "umax", "smin"],
];

fn operation(op: &str, a: &str, b: &str) -> String {
    match op {
        "umin" | "umax" | "smin" => format!("call i8 @llvm.{op}.i8(i8 {a}, i8 {b})"),
        _ => format!("{op} i8 {a}, {b}"),
    }
}

/// `((x . 13) . a) . (y . a)`, where `y` is `x` or `x . 6`, with each choice of operators.
fn module(family: [&str; 3]) -> String {
    let mut text = ["umin", "umax", "smin"].map(|op| format!("declare i8 @llvm.{op}.i8(i8, i8)\n")).concat();
    for choice in 0..4 * 3usize.pow(4) {
        let op = |digit: u32| family[choice / 3usize.pow(digit) % 3];
        let other =
            family.get(choice / 3usize.pow(4)).map_or("or i8 %x, 0".into(), |op| operation(op, "%x", "6"));
        writeln!(text, "define i8 @f{choice}(i8 noundef %x, i8 noundef %a) {{\n  %y = {other}").unwrap();
        let steps = [
            ("inner", "%x", "13"),
            ("left", "%inner", "%a"),
            ("right", "%y", "%a"),
            ("root", "%left", "%right"),
        ];
        for (digit, (name, a, b)) in (0..).zip(steps) {
            writeln!(text, "  %{name} = {}", operation(op(digit), a, b)).unwrap();
        }
        text.push_str("  ret i8 %root\n}\n");
    }
    text
}

#[test]
fn trees_of_related_operators_keep_their_values() {
    for family in FAMILIES {
        let sandbox = Sandbox::with(&[("trees.ll", &module(family))]);
        sandbox.eqopt("trees.ll --verify --no-solver -o out.ll").exits(0).tells(&[" 0 refuted"]);
    }
}
