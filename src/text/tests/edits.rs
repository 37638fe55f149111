//! Printing a module that passes have edited.

use super::{DEBUG_CALLS, DEBUG_RECORDS, assert_holds, module, named, print};
use crate::ir::{Constant, Flags, Function, GlobalKind, Int, Module, Op, Type, TypeKind};

/// The text after an edit. It must be readable again.
fn edited(text: &str, edit: impl FnOnce(&mut Module)) -> String {
    let (mut ir, source) = module(text);
    edit(&mut ir);
    let printed = print(&ir, &source);
    module(&printed);
    printed
}

fn remove_first(func: &mut Function) {
    func.remove(func.first(func.entry()).unwrap());
}

#[test]
fn only_the_changed_function_is_printed_anew() {
    let text = "define void @f() { add i8 1, 1 add i8 2, 2 ret void } ; f\ndefine void @g() { ret void } ; g";
    let printed = edited(text, |module| {
        remove_first(&mut module.functions[0]);
        module.functions.reverse();
    });
    assert_eq!(
        printed,
        "define void @f() {\n  %1 = add i8 2, 2\n  ret void\n} ; f\ndefine void @g() { ret void } ; g"
    );
}

#[test]
fn the_oldest_value_keeps_a_name_that_several_have() {
    let printed = edited(r#"define i8 @f(i8 %x.1, i8 %"a b") { %x = add i8 %x.1, 1 ret i8 %x }"#, |module| {
        let func = &mut module.functions[0];
        let x = named(func, "x");
        for name in ["x", "x", "\"a b\"", "\"a b\".low", "7"] {
            let copy = func.duplicate(x);
            func.set_name(copy, name.into());
            func.insert_before(copy, x);
        }
    });
    let names: Vec<_> = printed.lines().filter_map(|line| Some(line.split_once(" = ")?.0.trim())).collect();
    assert_eq!(names, ["%x.2", "%x.3", "%\"a b.1\"", "%\"a b.low\"", "%\"7\"", "%x"]);
}

#[test]
fn a_blockaddress_follows_its_block_to_a_new_number() {
    let text = "@table = global ptr blockaddress(@f, %2) ; blockaddress(@f, %2)
        define ptr @g() { ret ptr blockaddress(@f, %3) }
        define ptr @f() { add i8 1, 1 br label %2 2: br label %3 3: ret ptr blockaddress(@f, %3) }";
    let printed = edited(text, |module| {
        let func = &mut module.functions[1];
        assert_eq!(
            func.blocks().map(|block| func[block].address_taken).collect::<Vec<_>>(),
            [false, true, true]
        );
        remove_first(func);
    });
    assert_holds(&printed, "global ptr blockaddress(@f, %1) ; blockaddress(@f, %2)");
    assert_holds(&printed, "{ ret ptr blockaddress(@f, %2) }");
    assert_holds(&printed, "2:\n  ret ptr blockaddress(@f, %2)");
}

#[test]
fn any_edit_drops_every_use_list_order() {
    let text = "@v = global i8 0
        define void @f() { load i8, ptr @v load i8, ptr @v ret void uselistorder ptr @v, { 1, 0 } }
        define i8 @g(i8 %x) { %y = add i8 %x, %x ret i8 %y uselistorder i8 %x, { 1, 0 } }
        uselistorder ptr @v, { 1, 0 }";
    assert_eq!(edited(text, |_| {}), text);
    assert!(!edited(text, |module| remove_first(&mut module.functions[0])).contains("uselistorder"));
}

#[test]
fn a_new_signature_keeps_the_rest_of_the_header() {
    let text = "define internal fastcc noundef i8 @f(ptr nonnull) unnamed_addr cold section \"s\" !note !{} { ret i8 0 }";
    let printed = edited(text, |Module { context, functions }| {
        let (func, byte) = (&mut functions[0], Type::int(8));
        let GlobalKind::Function(signature) = &mut context.globals[func.global].kind else { unreachable!() };
        signature.ty =
            Type::new(TypeKind::Function { result: byte, params: [byte; 2].into(), variadic: false });
        signature.params = vec![Default::default(); 2];
        let params = (0..2).map(|index| func.create(Op::Param(index), byte, &[])).collect();
        func.set_params(params);
    });
    assert_holds(
        &printed,
        "define internal fastcc noundef i8 @f(i8 %0, i8 %1) unnamed_addr cold section \"s\" !note !{} {",
    );
}

#[test]
fn a_debug_record_loses_a_function_whose_type_has_changed() {
    let user = DEBUG_CALLS.replace("metadata i64* %slot", "metadata void (i8)* @retyped");
    let text = format!("define internal void @retyped(i8) {{\n  ret void\n}}\n{user}");
    let printed = edited(&text, |Module { context, functions }| {
        let ty = Type::new(TypeKind::Function { result: Type::void(), params: [].into(), variadic: false });
        let global = &mut context.globals[functions[0].global];
        let GlobalKind::Function(signature) = &mut global.kind else { unreachable!() };
        (signature.ty, signature.params) = (ty, Vec::new());
        global.ty = Type::new(TypeKind::Ptr { space: 0, pointee: Some(ty) });
        functions[0].set_params(Vec::new());
    });
    assert_holds(&printed, "metadata void (i8)* poison");
}

#[test]
fn the_comment_on_attributes_goes_when_they_change() {
    let define =
        |name: &str, attributes: &str| format!("define void @{name}() {attributes} {{\n  ret void\n}}\n");
    let commented = |name: &str| format!("; Function Attrs: cold optnone\n{}", define(name, "cold optnone"));
    for newline in ["\n", "\r\n"] {
        let printed = edited(&(commented("f") + &commented("g")).replace('\n', newline), |module| {
            if let GlobalKind::Function(signature) =
                &mut module.context.globals[module.functions[0].global].kind
            {
                signature.attributes.retain(|attribute| !attribute.is_word("optnone"));
            }
            let other = &mut module.functions[1];
            other.mark_edited(other.terminator(other.entry()));
        });
        assert_eq!(printed, (define("f", "cold") + &commented("g")).replace('\n', newline));
    }
}

#[test]
fn a_new_intrinsic_is_declared_and_a_splat_spelled_out_for_llvm_14() {
    let text = "define <2 x i8> @f(<2 x i8> %x) {\n  ret <2 x i8> %x\n}\n";
    let printed = edited(text, |module| {
        let func = &mut module.functions[0];
        let (ret, ty) = (func.terminator(func.entry()), func[named(func, "x")].ty);
        let ones = func.intern(Constant::bits(ty, Int::one(8)));
        for flags in [Flags::EDGE, Flags::empty()] {
            let count = func.create_before(ret, Op::Cttz, ty, &[ones]);
            func[count].flags = flags;
        }
    });
    assert_holds(&printed, "%1 = call <2 x i8> @llvm.cttz.v2i8(<2 x i8> <i8 1, i8 1>, i1 true)");
    assert!(printed.ends_with("}\n\ndeclare <2 x i8> @llvm.cttz.v2i8(<2 x i8>, i1)\n"), "{printed}");
}

#[test]
fn a_debug_record_names_what_stands_for_its_value() {
    let printed = edited(DEBUG_RECORDS, |module| {
        let func = &mut module.functions[0];
        let slot = named(func, "slot");
        func.replace(func.next(slot).unwrap(), named(func, "x"));
        func.remove(slot);
    });
    assert_holds(&printed, "#dbg_declare(ptr poison, !4,");
    assert_holds(&printed, "#dbg_value(!DIArgList(i64 %x, i64 2), !4,");
}

#[test]
fn a_slot_s_record_gives_records_for_the_parts_of_its_variable() {
    let printed = edited(DEBUG_CALLS, |Module { context, functions }| {
        let func = &mut functions[0];
        let (slot, x) = (named(func, "slot"), named(func, "x"));
        let next = func.next(slot).unwrap();
        let declare = func.take_debug_records(next).pop().unwrap();
        assert_eq!(declare.slot(), Some(slot));
        assert_eq!(declare.with_value(context, x, Some(32..96)), None);
        let parts = [Some(0..64), Some(32..64)];
        func.add_debug_records(next, parts.map(|bits| declare.with_value(context, x, bits).unwrap()));
        // Changing records is no edit, and would not have the function printed anew.
        func.mark_edited(next);
    });
    assert_holds(
        &printed,
        "@llvm.dbg.value(metadata i64 %x, metadata !4, metadata !DIExpression()) nounwind, !dbg !7",
    );
    assert_holds(&printed, "metadata !DIExpression(DW_OP_LLVM_fragment, 32, 32))");
    assert_holds(&printed, "declare void @llvm.dbg.value(metadata, metadata, metadata)");
}

#[test]
fn instructions_that_are_annotated_alike_change_apart() {
    let text = "define void @f(ptr %p) {\n  %a = load i8, ptr %p, align 1, !noundef !0\n  \
                %b = load i8, ptr %p, align 1, !noundef !0\n  %c = load i8, ptr %p, align 2, !noundef !0\n  \
                %d = load i8, ptr %p, align 1, !noundef !0\n  , !nontemporal !0\n  ret void\n}\n!0 = !{}\n";
    let printed = edited(text, |module| {
        let func = &mut module.functions[0];
        let first = named(func, "a");
        func[first].annotations.retain(|_| false);
    });
    assert_holds(&printed, "%a = load i8, ptr %p, align 1\n  %b = load i8, ptr %p, align 1, !noundef !0\n");
    assert_holds(&printed, "%c = load i8, ptr %p, align 2, !noundef !0\n");
    assert_holds(&printed, "%d = load i8, ptr %p, align 1, !noundef !0, !nontemporal !0\n");
}

#[test]
fn compacting_keeps_operands_and_the_order_of_uses() {
    let sums: String = (0..9).map(|number| format!("  %v{number} = add i8 %x, %y\n")).collect();
    let (mut module, _) = module(&format!("define i8 @f(i8 %x, i8 %y) {{\n{sums}  ret i8 %v8\n}}\n"));
    let func = &mut module.functions[0];
    let (sums, y): (Vec<_>, _) = (func.all_insts().take(9).collect(), func.params()[1]);
    [0, 1, 3, 4, 6, 7].into_iter().for_each(|index| func.remove(sums[index]));
    func.set_operand(sums[5], 0, y);
    let (mut compacted, size) = (func.clone(), func.size());
    compacted.compact();
    assert_eq!(compacted.size(), size - 12);
    for func in [&mut *func, &mut compacted] {
        func.set_operands(sums[2], &[y, y, y]);
    }
    assert!(func.all_insts().all(|inst| func.operands(inst) == compacted.operands(inst)));
    assert!(func.params().iter().all(|&param| func.uses(param).eq(compacted.uses(param))));
}
