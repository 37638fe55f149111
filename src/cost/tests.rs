//! Cost files, the built-in tables, and how often blocks are taken to run.

use super::{Goal, Model, Preference, Price, Table};
use crate::analysis::dominators::Dominators;
use crate::ir::{Module, Op};
use crate::text;

fn model(file: &str) -> Model {
    Model::new(Table::parse(file).unwrap().into(), Goal::Both)
}

fn read(source: &str) -> Module {
    text::read(source.to_owned(), text::Options::default()).unwrap().0
}

/// The price of each instruction of `body` but the last.
fn prices(file: &str, body: &str) -> Vec<Price> {
    let module = read(&format!("define void @f(i8 %b, i64 %x, i128 %wide, ptr %p) {{\n{body}\nret void\n}}"));
    let (func, model) = (&module.functions[0], model(file));
    let insts = func.all_insts().filter(|&inst| func[inst].op != Op::Ret);
    insts.map(|inst| model.of(func, &module.context, inst)).collect()
}

fn sizes(file: &str, body: &str) -> Vec<f32> {
    prices(file, body).iter().map(|price| price.size).collect()
}

/// How often each block of the last function runs, in hundredths.
fn frequencies(source: &str) -> Vec<u32> {
    let module = read(source);
    let func = module.functions.last().unwrap();
    let flow = crate::analysis::flow::Flow::of(func);
    let found = model("loop-factor 8").frequencies(&flow, func, &module.context, &Dominators::new(func));
    func.blocks().map(|block| (found.of(func, block) * 100.0).round() as u32).collect()
}

#[test]
fn a_file_of_the_first_format_keeps_its_prices() {
    let model = model("\u{feff}* 10 1 ; all\r\n\r\nmul\t7 2\r\nselect 40 # no time\r\nloop-factor 3");
    let cost = |op, frequency| model.cost(model.plain(op), frequency);
    assert_eq!([cost(Op::Add, 1.0), cost(Op::Mul, 9.0), cost(Op::Select, 9.0)], [11, 7 + 2 * 9, 40]);
    assert!(!model.minds_operands());
    assert_eq!(model.weights.trips, 3.0);
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (file, line, cause) in [
        ("add 1\nplus 1", 2, "no operator `plus`"),
        ("mul -3", 1, "whole number"),
        ("mul", 1, "expected"),
        ("target z80", 1, "none of x86-64"),
        ("add:int 1", 1, "not a type"),
        ("(add _) 1", 1, "has 2 operands"),
        ("(add _ (shl _ 1)) 1", 1, "one word"),
        ("(add _ const 1", 1, "never closed"),
        ("+spill 1", 1, "none of copy"),
    ] {
        let error = Table::parse(file).err().expect(file);
        assert!(error.line == line && error.message.contains(cause), "{error:?}");
    }
}

#[test]
fn the_last_line_that_fits_type_and_shape_counts() {
    let file = "* 1\nmul:i8 5\n(mul _ const) 7\n(mul _ 3) 2\n(add _ mul) 0";
    let body =
        "%1 = mul i64 %x, %x\n%2 = mul i8 %b, %b\n%3 = mul i8 %b, 5\n%4 = mul i64 3, %x\n%5 = add i64 %4, %x";
    assert_eq!(sizes(file, body), [1.0, 5.0, 7.0, 2.0, 0.0]);
}

#[test]
fn every_target_pays_for_wide_immediates_odd_strides_and_wide_types() {
    for target in ["x86-64", "aarch64", "riscv64"] {
        for body in [
            "%1 = add i64 %x, 1\n%2 = add i64 %x, 81985529216486895",
            "%1 = getelementptr i8, ptr %p, i64 8\n%2 = getelementptr [24 x i8], ptr %p, i64 %x",
            "%1 = xor i64 %x, %x\n%2 = xor i128 %wide, %wide",
        ] {
            let found = sizes(&format!("target {target}"), body);
            assert!(found[0] < found[1], "{target}: {found:?} for\n{body}");
        }
    }
}

#[test]
fn the_triple_chooses_the_table_and_attributes_the_goal() {
    let source = |triple, attribute| {
        read(&format!("target triple = \"{triple}\"\ndefine void @f() {attribute} {{\nret void\n}}"))
    };
    let model = |module: Module| Preference::default().model(&module.context, module.functions[0].global);
    assert!(model(source("arm64-apple-macosx", "")).minds_operands());
    assert!(!model(source("wasm32-unknown-unknown", "")).minds_operands());
    let time = |attribute| model(source("x86_64-pc-linux-gnu", attribute)).weights.time;
    assert!(time("") > time("optsize") && time("optsize") > 0.0 && time("minsize") == 0.0);
}

#[test]
fn only_the_price_of_a_copy_tells_of_registers() {
    assert!(model("target riscv64").knows_registers() && model("+copy 3").knows_registers());
    assert!(!model("select:double 40\n(mul _ 3) 3\n+jump 2\nmax-scale 8").knows_registers());
}

#[test]
fn a_global_is_an_addressing_mode() {
    let body = "%1 = load i64, ptr @f\n%2 = load i64, ptr %p";
    assert_eq!(sizes("load 2\n+global 7", body)[..2], [9.0, 2.0]);
    assert_eq!(sizes("load 2\n+global 7\n(load global) 6", body)[..2], [6.0, 2.0]);
}

#[test]
fn a_profile_or_a_hint_sets_the_odds() {
    let diamond = |condition: &str, profile: &str, arm: &str| {
        frequencies(&format!(
            "declare void @fail() cold
            declare i1 @llvm.expect.i1(i1, i1)
            define void @f(i1 %c) {{
              %likely = call i1 @llvm.expect.i1(i1 %c, i1 true)
              br i1 {condition}, label %yes, label %no {profile}
            yes:
              {arm}
              br label %join
            no:
              br label %join
            join:
              ret void
            }}
            !0 = !{{!\"branch_weights\", i32 3, i32 1}}"
        ))
    };
    assert_eq!(diamond("%c", "", ""), [100, 50, 50, 100]);
    assert_eq!(diamond("%c", ", !prof !0", "call void @fail()"), [100, 75, 25, 100]);
    assert_eq!(diamond("%c", "", "call void @fail()"), [100, 0, 100, 100]);
    assert_eq!(diamond("%likely", "", ""), [100, 100, 0, 100]);
}

#[test]
fn nested_loops_multiply() {
    let found = frequencies(
        "define void @f(i1 %c) {
          br label %outer
        outer:
          br label %inner
        inner:
          br i1 %c, label %inner, label %latch
        latch:
          br i1 %c, label %outer, label %done
        done:
          ret void
        }",
    );
    assert_eq!(found, [100, 800, 6400, 800, 100]);
}
