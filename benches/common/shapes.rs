//! Programs that grow along one dimension, on which a careless optimizer takes quadratic time.

use std::io::{Result, Write};

pub struct Shape {
    pub name: &'static str,
    /// The largest size that is measured.
    pub size: usize,
    pub write: fn(&mut dyn Write, usize) -> Result<()>,
}

pub const SHAPES: [Shape; 19] = [
    Shape { name: "chain", size: 100_000, write: chain },
    Shape { name: "sum", size: 100_000, write: sum },
    Shape { name: "shared", size: 10_000, write: shared },
    Shape { name: "row", size: 20_000, write: row },
    Shape { name: "ladder", size: 20_000, write: ladder },
    Shape { name: "nest", size: 1_000, write: nest },
    Shape { name: "switch", size: 10_000, write: switch },
    Shape { name: "phi-cycle", size: 10_000, write: phi_cycle },
    Shape { name: "memory", size: 20_000, write: memory },
    Shape { name: "slots", size: 10_000, write: slots },
    Shape { name: "calls", size: 5_000, write: calls },
    Shape { name: "functions", size: 100_000, write: functions },
    Shape { name: "options", size: 5_000, write: options },
    Shape { name: "unrolled", size: 3_000, write: unrolled },
    Shape { name: "cleanup", size: 2_000, write: cleanup },
    Shape { name: "fields", size: 4_000, write: fields },
    Shape { name: "checked", size: 5_000, write: checked },
    Shape { name: "maximum", size: 5_000, write: maximum },
    Shape { name: "dispatch", size: 10_000, write: dispatch },
];

/// Dependent operations of several kinds.
fn chain(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "define i32 @f(i32 %v0, i32 %y) {{")?;
    for i in 0..size {
        let operand = if i % 3 == 0 { "%y".into() } else { (i % 1000 + 3).to_string() };
        writeln!(out, "  %v{} = {} i32 %v{i}, {operand}", i + 1, ["add", "xor", "mul", "sub"][i % 4])?;
    }
    writeln!(out, "  ret i32 %v{size}\n}}")
}

/// Dependent additions, which can all be regrouped.
fn sum(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare i32 @input()\ndefine i32 @f(i32 %v0) {{")?;
    for i in 0..size / 2 {
        writeln!(out, "  %t{i} = call i32 @input()\n  %v{} = add i32 %v{i}, %t{i}", i + 1)?;
    }
    writeln!(out, "  ret i32 %v{}\n}}", size / 2)
}

/// Each value is used twice, so the expression is exponentially large as a tree.
fn shared(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "define i64 @f(i64 %v0, i64 %v1) {{")?;
    for i in 0..size {
        writeln!(
            out,
            "  %v{} = {} i64 %v{}, %v{i}",
            i + 2,
            ["add", "mul", "xor", "add", "sub"][i % 5],
            i + 1
        )?;
    }
    writeln!(out, "  ret i64 %v{}\n}}", size + 1)
}

/// Blocks that each lead to the next.
fn row(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare i32 @step(i32)\ndefine i32 @f(i32 %v0) {{")?;
    for i in 0..size {
        writeln!(out, "b{i}:\n  %v{0} = call i32 @step(i32 %v{i})\n  br label %b{0}", i + 1)?;
    }
    writeln!(out, "b{size}:\n  ret i32 %v{size}\n}}")
}

/// Diamonds, each of which decides the branch of the next. The size counts blocks.
fn ladder(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare void @left(i32)\ndeclare void @right(i32)\ndefine i1 @f(i1 %c0) {{\nb0:")?;
    for i in 0..size / 3 {
        let next = i + 1;
        writeln!(out, "  br i1 %c{i}, label %l{i}, label %r{i}")?;
        writeln!(out, "l{i}:\n  call void @left(i32 {i})\n  br label %b{next}")?;
        writeln!(out, "r{i}:\n  call void @right(i32 {i})\n  br label %b{next}")?;
        writeln!(out, "b{next}:\n  %c{next} = phi i1 [ false, %l{i} ], [ true, %r{i} ]")?;
    }
    writeln!(out, "  ret i1 %c{}\n}}", size / 3)
}

/// Counted loops, one inside the other.
fn nest(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare void @body(i32)\ndefine void @f(i32 %n, i32 %s0) {{\nh0:\n  br label %h1")?;
    for i in 1..=size {
        let outer = i - 1;
        writeln!(out, "h{i}:\n  %i{i} = phi i32 [ 0, %h{outer} ], [ %next{i}, %l{i} ]")?;
        writeln!(out, "  %s{i} = add i32 %s{outer}, %i{i}\n  br label %h{}", i + 1)?;
    }
    writeln!(out, "h{}:\n  call void @body(i32 %s{size})\n  br label %l{size}", size + 1)?;
    for i in (1..=size).rev() {
        writeln!(out, "l{i}:\n  %next{i} = add nsw i32 %i{i}, 1\n  %more{i} = icmp slt i32 %next{i}, %n")?;
        writeln!(out, "  br i1 %more{i}, label %h{i}, label %l{}", i - 1)?;
    }
    writeln!(out, "l0:\n  ret void\n}}")
}

/// One switch, whose cases meet in a phi that is tested.
fn switch(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(
        out,
        "declare void @report(i32)\ndefine i32 @f(i32 %x) {{\nentry:\n  switch i32 %x, label %join ["
    )?;
    (0..size).try_for_each(|i| writeln!(out, "    i32 {i}, label %c{i}"))?;
    writeln!(out, "  ]")?;
    (0..size).try_for_each(|i| writeln!(out, "c{i}:\n  br label %join"))?;
    write!(out, "join:\n  %v = phi i32 [ -1, %entry ]")?;
    (0..size).try_for_each(|i| write!(out, ", [ {}, %c{i} ]", i * i % 8191))?;
    writeln!(out, "\n  %small = icmp slt i32 %v, 4000\n  br i1 %small, label %report, label %exit")?;
    writeln!(out, "report:\n  call void @report(i32 %v)\n  br label %exit\nexit:\n  ret i32 %v\n}}")
}

/// Phis that feed each other in a ring, as integers, though what enters and leaves is a float.
fn phi_cycle(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare i1 @more(double)\ndefine void @f(double %x) {{")?;
    writeln!(out, "entry:\n  %start = bitcast double %x to i64\n  br label %b0")?;
    for i in 0..size {
        let (value, from) = if i == 0 {
            ("start".into(), "entry".into())
        } else {
            (format!("p{}", i - 1), format!("b{}", i - 1))
        };
        let round = if i == 0 { format!(", [ %p{}, %b{size} ]", size - 1) } else { String::new() };
        writeln!(out, "b{i}:\n  %p{i} = phi i64 [ %{value}, %{from} ], [ %q{i}, %again{i} ]{round}")?;
        writeln!(out, "  %d{i} = bitcast i64 %p{i} to double\n  %c{i} = call i1 @more(double %d{i})")?;
        writeln!(out, "  br i1 %c{i}, label %again{i}, label %b{}", i + 1)?;
        writeln!(out, "again{i}:\n  %e{i} = fadd double %d{i}, 1.0\n  %q{i} = bitcast double %e{i} to i64")?;
        writeln!(out, "  br label %b{i}")?;
    }
    writeln!(out, "b{size}:\n  br label %b0\n}}")
}

/// Loads and stores in one block, at many offsets from two pointers.
fn memory(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "define void @f(ptr noalias %from, ptr %to) {{")?;
    for i in 0..size / 2 {
        let base = if i % 4 == 0 { "%to" } else { "%from" };
        writeln!(out, "  %a{i} = getelementptr inbounds i32, ptr {base}, i64 {}", i * 7 % (size / 3 + 1))?;
        writeln!(out, "  %v{i} = load i32, ptr %a{i}, align 4")?;
        writeln!(out, "  %b{i} = getelementptr inbounds i32, ptr %to, i64 {i}")?;
        writeln!(out, "  store i32 %v{i}, ptr %b{i}, align 4")?;
    }
    writeln!(out, "  ret void\n}}")
}

/// Stack slots, each written at the entry and under a condition of its own.
fn slots(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare i1 @test(i32)\ndefine void @f(i32 %x, i1 %c0) {{\nb0:")?;
    (0..size).try_for_each(|i| writeln!(out, "  %s{i} = alloca i32, align 4"))?;
    (0..size).try_for_each(|i| writeln!(out, "  store i32 {i}, ptr %s{i}, align 4"))?;
    for i in 0..size {
        let next = i + 1;
        writeln!(out, "  br i1 %c{i}, label %t{i}, label %b{next}")?;
        writeln!(out, "t{i}:\n  store i32 %x, ptr %s{i}, align 4\n  br label %b{next}")?;
        writeln!(
            out,
            "b{next}:\n  %v{i} = load i32, ptr %s{i}, align 4\n  %c{next} = call i1 @test(i32 %v{i})"
        )?;
    }
    writeln!(out, "  ret void\n}}")
}

/// Functions that pass a pointer down to the last, which reads through it.
fn calls(out: &mut dyn Write, size: usize) -> Result<()> {
    for i in 0..size {
        writeln!(out, "define {}i32 @f{i}(ptr %p) {{", if i == 0 { "" } else { "internal " })?;
        writeln!(out, "  %v = call i32 @f{}(ptr %p)\n  %w = add i32 %v, {i}\n  ret i32 %w\n}}", i + 1)?;
    }
    writeln!(
        out,
        "define internal i32 @f{size}(ptr %p) {{\n  %v = load i32, ptr %p, align 4\n  ret i32 %v\n}}"
    )
}

/// Small functions, each with something to fold.
fn functions(out: &mut dyn Write, size: usize) -> Result<()> {
    (0..size).try_for_each(|i| {
        writeln!(out, "define i32 @f{i}(i32 %x, i32 %y) {{\n  %a = add i32 %x, {i}\n  %b = sub i32 %a, %y")?;
        writeln!(out, "  %c = add i32 %b, %y\n  ret i32 %c\n}}")
    })
}

/// Tests of one variable against a few constants, over and over. Each test has later uses to repair.
fn options(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare void @apply(i32)\ndefine void @f(i16 %mode) {{")?;
    for i in 0..size {
        writeln!(out, "  %is{i} = icmp {} i16 %mode, {}", ["eq", "sgt"][i % 2], i % 23)?;
        writeln!(out, "  br i1 %is{i}, label %yes{i}, label %next{i}")?;
        writeln!(out, "yes{i}:\n  call void @apply(i32 {i})\n  br label %next{i}\nnext{i}:")?;
    }
    writeln!(out, "  ret void\n}}")
}

/// The trips of a loop with an invariant test, whose results are all used at the end.
fn unrolled(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare void @log(i32)\ndefine void @f(i32 %v0, i32 %key, i1 %verbose) {{")?;
    for i in 0..size {
        writeln!(
            out,
            "  %v{} = mul i32 %v{i}, %key\n  br i1 %verbose, label %log{i}, label %next{i}",
            i + 1
        )?;
        writeln!(out, "log{i}:\n  call void @log(i32 %v{i})\n  br label %next{i}\nnext{i}:")?;
    }
    (0..size).try_for_each(|i| writeln!(out, "  call void @log(i32 %v{i})"))?;
    writeln!(out, "  ret void\n}}")
}

/// Resources that are acquired in turn, and released at one label that every failure jumps to.
fn cleanup(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare ptr @acquire()\ndeclare void @release(ptr)\ndefine void @f() {{")?;
    (0..size).try_for_each(|i| writeln!(out, "  %s{i} = alloca ptr\n  store ptr null, ptr %s{i}"))?;
    for i in 0..size {
        writeln!(out, "  %r{i} = call ptr @acquire()\n  store ptr %r{i}, ptr %s{i}")?;
        writeln!(
            out,
            "  %failed{i} = icmp eq ptr %r{i}, null\n  br i1 %failed{i}, label %out, label %ok{i}\nok{i}:"
        )?;
    }
    writeln!(out, "  br label %out\nout:")?;
    for i in 0..size {
        writeln!(out, "  %held{i} = load ptr, ptr %s{i}\n  call void @release(ptr %held{i})")?;
    }
    writeln!(out, "  ret void\n}}")
}

/// Each field of a struct is added to that of another, with type-based alias tags.
fn fields(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "define void @f(ptr %total, ptr %part) {{")?;
    for (i, tag) in (0..size).zip(3..) {
        for name in ["total", "part"] {
            writeln!(out, "  %{name}.at{i} = getelementptr inbounds i8, ptr %{name}, i64 {}", 4 * i)?;
            writeln!(out, "  %{name}{i} = load i32, ptr %{name}.at{i}, !tbaa !{tag}")?;
        }
        writeln!(
            out,
            "  %sum{i} = add i32 %total{i}, %part{i}\n  store i32 %sum{i}, ptr %total.at{i}, !tbaa !{tag}"
        )?;
    }
    write!(
        out,
        "  ret void\n}}\n!0 = !{{!\"types\"}}\n!1 = !{{!\"count\", !0, i64 0}}\n!2 = !{{!\"counts\""
    )?;
    (0..size).try_for_each(|i| write!(out, ", !1, i64 {}", 4 * i))?;
    writeln!(out, "}}")?;
    (0..size).try_for_each(|i| writeln!(out, "!{} = !{{!2, !1, i64 {}}}", i + 3, 4 * i))
}

/// A length from which constants are taken, each time with a check. Every link has a form for each before it.
fn checked(out: &mut dyn Write, size: usize) -> Result<()> {
    let (pair, subtract) = ("{ i32, i1 }", "@llvm.usub.with.overflow.i32");
    writeln!(out, "declare {pair} {subtract}(i32, i32)\ndefine i32 @f(i32 %left0) {{")?;
    for i in 0..size {
        writeln!(out, "  %pair{i} = call {pair} {subtract}(i32 %left{i}, i32 {})", 1 << (i % 4))?;
        writeln!(out, "  %left{} = extractvalue {pair} %pair{i}, 0", i + 1)?;
        writeln!(out, "  %under{i} = extractvalue {pair} %pair{i}, 1")?;
        writeln!(out, "  br i1 %under{i}, label %short, label %next{i}\nnext{i}:")?;
    }
    writeln!(out, "  ret i32 %left{size}\nshort:\n  ret i32 -1\n}}")
}

/// A running maximum, whose links become one chain only as the walk reaches them.
fn maximum(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(out, "declare i32 @input()\ndefine i32 @f(i32 %best0) {{")?;
    for i in 0..size {
        writeln!(out, "  %v{i} = call i32 @input()\n  %more{i} = icmp ugt i32 %v{i}, %best{i}")?;
        writeln!(out, "  %best{} = select i1 %more{i}, i32 %v{i}, i32 %best{i}", i + 1)?;
    }
    writeln!(out, "  ret i32 %best{size}\n}}")
}

/// An automaton: a switch in a loop, on a phi with two edges from each case.
fn dispatch(out: &mut dyn Write, size: usize) -> Result<()> {
    writeln!(
        out,
        "declare i1 @accept(i32)\ndeclare void @skip()\ndefine void @f() {{\nentry:\n  br label %loop"
    )?;
    write!(out, "loop:\n  %state = phi i32 [ 0, %entry ]")?;
    (0..size).try_for_each(|i| write!(out, ", [ {}, %case{i} ], [ {}, %miss{i} ]", i + 1, i / 2))?;
    writeln!(out, "\n  switch i32 %state, label %done [")?;
    (0..size).try_for_each(|i| writeln!(out, "    i32 {i}, label %case{i}"))?;
    writeln!(out, "  ]")?;
    for i in 0..size {
        writeln!(
            out,
            "case{i}:\n  %hit{i} = call i1 @accept(i32 {i})\n  br i1 %hit{i}, label %loop, label %miss{i}"
        )?;
        writeln!(out, "miss{i}:\n  call void @skip()\n  br label %loop")?;
    }
    writeln!(out, "done:\n  ret void\n}}")
}
