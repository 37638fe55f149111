//! The constant folder, on instructions as LLVM spells them.

use crate::semantics::fold;
use crate::text;

/// Folds `instruction`, and compares that with the typed constant `expected`.
#[track_caller]
fn check(layout: &str, instruction: &str, expected: Option<&str>) {
    let source = format!(
        "target datalayout = \"{layout}\"\n@g = global i8 0\n\
         define void @f() {{\n%r = {instruction}\n%e = freeze {}\nret void\n}}",
        expected.unwrap_or("i1 false")
    );
    let (module, _) = text::read(source, text::Options::default())
        .unwrap_or_else(|error| panic!("{instruction}: {error:?}"));
    let func = &module.functions[0];
    let [inst, holder, _] = func.all_insts().collect::<Vec<_>>()[..] else { panic!("{instruction}") };
    let constants =
        |inst| func.operands(inst).iter().map(|&value| func.constant(value).unwrap()).collect::<Vec<_>>();
    let folded = fold(&module.context, func[inst].op, func[inst].flags, func[inst].ty, &constants(inst));
    assert_eq!(folded.as_ref(), expected.map(|_| constants(holder)[0]), "{instruction}");
}

#[test]
fn constants_fold() {
    for (instruction, expected) in [
        ("add i8 127, 1", "i8 -128"),
        ("add nsw i8 127, 1", "i8 poison"),
        ("sdiv i8 -128, -1", "i8 poison"),
        ("sub i8 undef, 3", "i8 undef"),
        ("mul i8 undef, 2", "i8 0"),
        ("or i8 undef, 2", "i8 -1"),
        ("shl i8 1, undef", "i8 poison"),
        ("zext i8 undef to i16", "i16 0"),
        ("icmp ult i8 undef, 0", "i1 false"),
        ("icmp eq ptr null, null", "i1 true"),
        ("ptrtoint ptr null to i64", "i64 0"),
        ("select i1 true, ptr @g, ptr poison", "ptr @g"),
        ("fadd float undef, 1.0", "float 0x7FF8000000000000"),
        ("fdiv ninf float 1.0, 0.0", "float poison"),
        ("fptoui float -0.5 to i8", "i8 0"),
        ("fptoui float -1.0 to i8", "i8 poison"),
        ("freeze <2 x i8> <i8 poison, i8 1>", "<2 x i8> <i8 0, i8 1>"),
        ("lshr <2 x i8> <i8 4, i8 4>, <i8 1, i8 8>", "<2 x i8> <i8 2, i8 poison>"),
        ("add <vscale x 2 x i8> splat (i8 1), splat (i8 2)", "<vscale x 2 x i8> splat (i8 3)"),
        (
            "select <2 x i1> <i1 true, i1 false>, <2 x i8> zeroinitializer, <2 x i8> undef",
            "<2 x i8> <i8 0, i8 undef>",
        ),
        ("call {i8, i1} @llvm.uadd.with.overflow.i8(i8 200, i8 57)", "{i8, i1} {i8 1, i1 true}"),
        ("call {i8, i1} @llvm.uadd.with.overflow.i8(i8 undef, i8 57)", "{i8, i1} {i8 57, i1 false}"),
        ("call i2 @llvm.scmp.i2.i8(i8 -3, i8 4)", "i2 -1"),
        ("call i16 @llvm.ucmp.i16.i8(i8 -3, i8 4)", "i16 1"),
        ("call half @llvm.sqrt.f16(half 2.0)", "half 0xH3DA8"),
        (
            "call x86_fp80 @llvm.sqrt.f80(x86_fp80 0xK40008000000000000000)",
            "x86_fp80 0xK3FFFB504F333F9DE6484",
        ),
        (
            "call fp128 @llvm.sqrt.f128(fp128 0xL00000000000000004000000000000000)",
            "fp128 0xLC908B2FB1366EA953FFF6A09E667F3BC",
        ),
        ("call half @llvm.fma.f16(half 0xH3C01, half 0xH3C01, half 0xHBC02)", "half 0xH0010"),
        ("call i8 @llvm.vector.reduce.mul.v3i8(<3 x i8> splat (i8 3))", "i8 27"),
        ("call i8 @llvm.vector.reduce.smin.v2i8(<2 x i8> <i8 1, i8 -2>)", "i8 -2"),
        ("call i8 @llvm.vector.reduce.or.v2i8(<2 x i8> <i8 -1, i8 poison>)", "i8 poison"),
        ("extractvalue {i8, [2 x i8]} {i8 1, [2 x i8] c\"ab\"}, 1, 1", "i8 98"),
        ("insertvalue {i8, i8} poison, i8 1, 1", "{i8, i8} {i8 poison, i8 1}"),
        ("extractelement <2 x i8> <i8 1, i8 2>, i64 2", "i8 poison"),
        ("insertelement <2 x i8> zeroinitializer, i8 1, i32 1", "<2 x i8> <i8 0, i8 1>"),
        (
            "shufflevector <1 x i8> <i8 1>, <1 x i8> <i8 2>, <3 x i32> <i32 1, i32 poison, i32 0>",
            "<3 x i8> <i8 2, i8 poison, i8 1>",
        ),
        (
            "shufflevector <1 x ptr> <ptr @g>, <1 x ptr> poison, <2 x i32> zeroinitializer",
            "<2 x ptr> <ptr @g, ptr @g>",
        ),
        ("getelementptr i8, ptr @g, i64 0", "ptr @g"),
    ] {
        check("e", instruction, Some(expected));
    }
}

#[test]
fn a_bitcast_between_shapes_follows_the_byte_order() {
    for (layout, whole) in [("e", "i16 513"), ("E", "i16 258")] {
        check(layout, "bitcast <2 x i8> <i8 1, i8 2> to i16", Some(whole));
        check(layout, &format!("bitcast {whole} to <2 x i8>"), Some("<2 x i8> <i8 1, i8 2>"));
    }
}

#[test]
fn what_is_not_known_stays() {
    for instruction in [
        "ptrtoint ptr @g to i64",
        "icmp eq ptr @g, null",
        "add i256 1, 1",
        "fneg ppc_fp128 0xM3FF00000000000000000000000000000",
        "fadd x86_fp80 0xK40000000000000000001, 0xK40000000000000000001",
        "extractelement <vscale x 2 x i8> splat (i8 1), i32 2",
        "call i8 @llvm.vector.reduce.add.nxv2i8(<vscale x 2 x i8> splat (i8 1))",
        "insertvalue [1000000 x i8] zeroinitializer, i8 1, 0",
    ] {
        check("e", instruction, None);
    }
}
