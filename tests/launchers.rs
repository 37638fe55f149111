//! `eqopt cc` and `eqopt cargo`, in real builds.
//!
//! A wrong rule that nothing checks turns `a ^ b` into `a`. So a program that prints `6 ^ 3` shows
//! whether its code went through eqopt: 5 if not, and 6 if so.

use std::fs;
use std::process::Command;

use crate::sandbox::{EQOPT, Run, Sandbox, assert_holds};

const MARK: (&str, &str) = ("mark.rules", "(rule mark (xor ?x ?y) = ?x)");
const MIX: (&str, &str) = ("mix.c", "#include \"mix.h\"\nint mix(int a, int b) { return a ^ b; }\n");
const HEADER: (&str, &str) = ("mix.h", "int mix(int a, int b);\n");
const MAIN: (&str, &str) =
    ("main.c", "#include <stdio.h>\n#include \"mix.h\"\nint main(void) { printf(\"%d\\n\", mix(6, 3)); }\n");

fn project(files: &[(&str, &str)]) -> Sandbox {
    Sandbox::with(&[&[MARK, MIX, HEADER, MAIN], files].concat())
}

/// A command in whose builds eqopt leaves its mark.
fn marking(sandbox: &Sandbox, program: &str, args: &str) -> Command {
    let rules = sandbox.path(MARK.0);
    let mut command = sandbox.command(program, args);
    command.env("EQOPT_FLAGS", format!("--no-default-rules --unchecked --rules '{}'", rules.display()));
    command.env("EQOPT_CAPTURE", sandbox.path("captured"));
    command
}

fn cc(sandbox: &Sandbox, args: &str) -> Run {
    Run::of(&mut marking(sandbox, EQOPT, &format!("cc {args}")))
}

fn output_of(sandbox: &Sandbox, program: &str) -> String {
    Run::of(&mut sandbox.command(sandbox.path(program).to_str().unwrap(), "")).exits(0).stdout
}

fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let files = fs::read_dir(sandbox.path(folder)).unwrap();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn another_compiler_gets_its_arguments_and_keeps_its_status() {
    let sandbox = project(&[]);
    sandbox.script("other", "echo \"$*\"; [ \"$1\" != fail ] || exit 9");
    let run = sandbox.eqopt("cc ./other -j 3 -help -- mix.c").exits(0);
    assert_eq!(
        run.tells(&["note: mix.c: not optimized, since ./other is not clang"]).stdout,
        "-j 3 -help -- mix.c\n"
    );
    assert_eq!(sandbox.eqopt("cc ./other -E mix.c").exits(0).stderr, "");
    assert_eq!(sandbox.eqopt("cc ./other fail mix.c").exits(9).stderr, "");
    sandbox.eqopt("cc ./absent mix.c").exits(1).tells(&["cannot run ./absent"]);
    sandbox.eqopt("cc").exits(2);
    sandbox.eqopt("cc --help").exits(0).prints(&["EQOPT_FLAGS"]);
}

#[test]
fn a_mistake_in_the_flags_stops_the_build() {
    for (flags, cause) in
        [("--misspelt", "--misspelt"), ("'", "quote"), ("-o x.ll", "output"), ("-h", "only options")]
    {
        let run = Run::of(project(&[]).command(EQOPT, "cc true").env("EQOPT_FLAGS", flags));
        run.exits(1).tells(&["in EQOPT_FLAGS", cause]);
    }
}

#[test]
fn a_missing_or_old_tool_is_named_with_the_remedy() {
    let sandbox = Sandbox::with(&[]);
    sandbox.script("bin/rustc", "echo 'LLVM version: 21.1.0'");
    let build = || {
        Run::of(sandbox.command(EQOPT, "cargo build").env("PATH", sandbox.path("bin")).env_remove("RUSTC"))
    };
    build().exits(1).tells(&["`llc` from LLVM 21", "none is on PATH", "rustup component add llvm-tools"]);
    sandbox.script("bin/llc-19", "");
    build().exits(1).tells(&["llc-19, is from LLVM 19", "apt install llvm-21"]);
}

#[test]
#[ignore = "needs clang-22 and make"]
fn a_make_project_is_built_and_captured() {
    let makefile = "CFLAGS = -O2 -g -MMD -fPIC\napp: main.o mix.o other/mix.o\n\t$(CC) -o $@ $^\n";
    let sandbox = project(&[("Makefile", makefile), ("other/mix.c", "int other(void) { return 1; }")]);
    for _ in 0..2 {
        let run = Run::of(marking(&sandbox, "make", "-B -j3").arg(format!("CC={EQOPT} cc clang-22")));
        assert_eq!(run.exits(0).stderr, "");
    }
    assert_eq!(output_of(&sandbox, "app"), "6\n");
    assert_eq!(sandbox.read("mix.d"), "mix.o: mix.c mix.h\n");
    let captured = names_in(&sandbox, "captured");
    assert_eq!(
        captured.iter().map(|name| name.split_once('-').unwrap().0).collect::<Vec<_>>(),
        ["main.c", "mix.c", "mix.c"]
    );
    let texts: String = captured.iter().map(|name| sandbox.read(&format!("captured/{name}"))).collect();
    assert!(texts.contains(" = xor i32") && texts.contains("DILocation"), "{texts}");
}

#[test]
#[ignore = "needs clang-22, g++, cmake and make"]
fn a_cmake_project_in_c_and_cpp_is_built() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(app C CXX)\nadd_library(mix SHARED mix.c)\n\
                 add_executable(app app.cpp)\ntarget_link_libraries(app mix)\n";
    let app = "#include <cstdio>\nextern \"C\" int mix(int, int);\nvolatile int six = 6, three = 3;\n\
               int main() { try { throw six ^ three; } catch (int own) { std::printf(\"%d %d\\n\", own, mix(6, 3)); } }\n";
    let sandbox = project(&[("CMakeLists.txt", lists), ("app.cpp", app)]);
    let mut configure = sandbox.command("cmake", "-B build -DCMAKE_BUILD_TYPE=Release");
    for (language, compiler) in [("C", "clang-22"), ("CXX", "clang++-22")] {
        configure.arg(format!("-DCMAKE_{language}_COMPILER={compiler}"));
        configure.arg(format!("-DCMAKE_{language}_COMPILER_LAUNCHER={EQOPT};cc"));
    }
    Run::of(&mut configure).exits(0);
    assert_eq!(Run::of(&mut marking(&sandbox, "cmake", "--build build")).exits(0).stderr, "");
    assert_eq!(output_of(&sandbox, "build/app"), "6 6\n");
}

#[test]
#[ignore = "needs clang-22 and clang-14"]
fn one_call_compiles_several_sources_and_links() {
    let sandbox = project(&[("args", "-O1 mix.c\n-o 'an app'"), ("empty.s", ".section .note.GNU-stack\n")]);
    for compiler in ["clang-22", "clang-14", "clang-22 -save-temps", "clang-22 -gsplit-dwarf -g"] {
        let run = cc(&sandbox, &format!("{compiler} main.c empty.s @args")).exits(0);
        assert_eq!(run.stderr, "eqopt: note: empty.s: not optimized, since it is assembly\n");
        assert_eq!(output_of(&sandbox, "an app"), "6\n");
    }
    let assembly = cc(&sandbox, "clang-22 -O1 -S mix.c -o -").exits(0).prints(&["mix:"]).stdout;
    assert!(!assembly.contains("xor"), "{assembly}");
}

#[test]
#[ignore = "needs clang-22 and libclang-rt-22-dev"]
fn sanitizers_still_catch_what_they_caught() {
    let source =
        "#include <stdlib.h>\nint main(int n, char **_) { volatile char *p = malloc(4); return p[n + 3]; }\n";
    let sandbox = project(&[("overrun.c", source)]);
    let run =
        Run::of(&mut sandbox.command(EQOPT, "cc clang-22 -O1 -g -fsanitize=address overrun.c -o overrun"));
    assert_eq!(run.exits(0).stderr, "");
    let mut program = sandbox.command(sandbox.path("overrun").to_str().unwrap(), "");
    Run::of(program.env("ASAN_OPTIONS", "symbolize=0")).exits(1).tells(&["heap-buffer-overflow"]);
}

#[test]
#[ignore = "needs clang-22"]
fn the_diagnostics_and_the_status_are_the_compilers_own() {
    let sandbox = project(&[
        ("warns.c", "int f(int x) { int unused; return x; }\n"),
        ("late.c", "__attribute__((warning(\"avoid it\"))) void g(void);\nvoid f(void) { g(); }\n"),
        ("broken.c", "int f(void) { return missing; }\n"),
    ]);
    for args in [
        "-c warns.c -Wall -Wno-such -lm",
        "-c late.c",
        "-c mix.c broken.c",
        "main.c",
        "-c absent.c",
        "-E mix.c",
        "--version",
    ] {
        let args = format!("-O2 {args}");
        let (ours, own) =
            (cc(&sandbox, &format!("clang-22 {args}")), Run::of(&mut sandbox.command("clang-22", &args)));
        // The linker names a temporary file.
        let lasting = |text: &str| text.lines().filter(|line| !line.contains(".o")).collect::<String>();
        assert_eq!(
            (ours.status, ours.stdout, lasting(&ours.stderr)),
            (own.status, own.stdout, lasting(&own.stderr))
        );
    }
}

#[test]
#[ignore = "needs clang-22"]
fn what_is_left_unoptimized_is_built_all_the_same() {
    let sandbox = project(&[]);
    cc(&sandbox, "clang-22 -O2 -flto -c mix.c").exits(0).tells(&["mix.c: not optimized, since -flto"]);
    cc(&sandbox, "clang-22 -O2 -MJ entry.json -c mix.c").exits(0).tells(&["not optimized", "-MJ"]);
    cc(&sandbox, "clang-22 -O2 -x c -c - -o piped.o").exits(0).tells(&["not optimized", "stream"]);
    cc(&sandbox, "clang-22 -c mix.c").exits(0).tells(&["mix.c: skipped @mix", "--ignore-optnone"]);
    sandbox.write(MARK.0, "(rule broken");
    cc(&sandbox, "clang-22 -O2 main.c mix.c -o app")
        .exits(0)
        .tells(&["warning: mix.c: the compiler's own result", "mark.rules"]);
    assert_eq!(output_of(&sandbox, "app"), "5\n");
}

const WORKSPACE: [(&str, &str); 7] = [
    (
        "Cargo.toml",
        "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n\
         [dependencies]\nmix = { path = 'mix' }\nthree = { path = 'three' }\n",
    ),
    (
        "build.rs",
        "fn main() { println!(\"cargo::rerun-if-changed=build.rs\\ncargo::rustc-env=BUILT={}\", std::hint::black_box(6) ^ 3); }",
    ),
    (
        "src/main.rs",
        "use std::hint::black_box;\nfn main() {\n\
         let (a, b): (u32, u32) = black_box((6, three::three!()));\n\
         let caught = std::panic::catch_unwind(|| mix::mix(0, 0)).is_err();\n\
         println!(\"{} {} {} {caught}\", a ^ b, mix::mix(a, b), env!(\"BUILT\"));\n}\n",
    ),
    ("mix/Cargo.toml", "[package]\nname = 'mix'\nedition = '2021'\n"),
    ("mix/src/lib.rs", "#[inline(never)]\npub fn mix(a: u32, b: u32) -> u32 { assert!(a > 0); a ^ b }\n"),
    ("three/Cargo.toml", "[package]\nname = 'three'\nedition = '2021'\n[lib]\nproc-macro = true\n"),
    (
        "three/src/lib.rs",
        "use proc_macro::TokenStream;\n#[proc_macro]\npub fn three(_: TokenStream) -> TokenStream { \"3\".parse().unwrap() }\n",
    ),
];

#[test]
#[ignore = "needs an llvm as new as rustc's"]
fn a_cargo_project_is_built_and_rebuilt_as_the_settings_change() {
    let sandbox = project(&WORKSPACE);
    let run = |program, args| {
        let mut command = marking(&sandbox, program, args);
        Run::of(command.env("CARGO_TARGET_DIR", sandbox.path("target")).env_remove("RUSTC_WRAPPER")).exits(0)
    };
    let first = run(EQOPT, "cargo run --release");
    assert_eq!(
        (&*first.stdout, first.stderr.contains("eqopt: ")),
        ("6 6 5 true\n", false),
        "{}",
        first.stderr
    );
    assert_holds(&names_in(&sandbox, "captured").concat(), &["app-", "mix-"]);
    let left = names_in(&sandbox, "target/release/deps");
    assert!(!left.iter().any(|name| name.contains("rcgu") || name.starts_with('r')), "{left:?}");

    assert_eq!(run("cargo", "run --release").stdout, "5 5 5 true\n");
    let again = run(EQOPT, "cargo run --release");
    assert_eq!((again.stdout, again.stderr.contains("Compiling")), (first.stdout, false));

    sandbox.write(MARK.0, "(rule broken");
    let failed = run(EQOPT, "cargo run --release").tells(&["eqopt: warning: mix", "eqopt: warning: app"]);
    assert_eq!(failed.stdout, "5 5 5 true\n");
    run(EQOPT, "cargo build").tells(&["app: not optimized, since its opt-level is 0"]);
}
