//! The main command: its arguments, its files and its messages.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::sandbox::{EQOPT, Run, Sandbox};

const TOUR: &str = include_str!("../samples/tour.ll");
const DEAD: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\ndead:\n  br label %dead\n}\n";
const LIVE: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";
const UNDEFINED: &str = "define i32 @f() {\n  ret i32 %missing\n}\n";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("in.ll", DEAD), ("tour.ll", TOUR), ("bad.ll", UNDEFINED)])
}

#[test]
fn takes_the_arguments_of_opt() {
    let sandbox = sandbox();
    for args in ["in.ll", "-S in.ll -o -", "-", "", "-passes=simplifycfg -", "-p function(simplifycfg) -j 1"]
    {
        let run =
            Run::of(sandbox.command(EQOPT, args).stdin(File::open(sandbox.path("in.ll")).unwrap())).exits(0);
        assert_eq!((&*run.stdout, &*run.stderr), (LIVE, ""), "{args}");
    }
    assert_eq!(sandbox.eqopt("-disable-output in.ll").exits(0).stdout, "");
    assert_eq!(sandbox.eqopt("--passes verify in.ll").exits(0).stdout, DEAD);
    sandbox.eqopt("-version").exits(0).prints(&["eqopt ", env!("CARGO_PKG_VERSION")]);
    sandbox.eqopt("--help").exits(0).prints(&["--passes", "saturate", "Examples:"]);
}

#[test]
fn an_unknown_long_option_is_never_a_short_one_with_a_value() {
    let sandbox = sandbox();
    for option in ["opt-level=3", "opaque-pointers", "optimize", "opt-record=a.yaml", "print-all", "jump"] {
        let name = option.split('=').next().unwrap();
        sandbox.eqopt(&format!("in.ll -{option}")).exits(2).tells(&[&format!("-{name}")]);
    }
    assert_eq!(fs::read_dir(sandbox.path(".")).unwrap().count(), 3, "no file is written");
    for (args, file) in [("-oa-1.ll", "a-1.ll"), ("-o=b", "b"), ("-So c", "c"), ("-output=d -j2 -pdse", "d")]
    {
        sandbox.eqopt(&format!("in.ll {args}")).exits(0);
        assert_eq!(sandbox.read(file), LIVE);
    }
    assert_eq!(sandbox.eqopt("in.ll -o-").exits(0).stdout, LIVE);
}

#[test]
fn the_sample_shows_all_that_it_promises() {
    let run = sandbox().eqopt("tour.ll").exits(0);
    let run = run.prints(&[
        "shl i32 %x, 3",
        "phi float",
        "br i1 %failed",
        "@square(i32 ",
        "call i32 @square(i32 %side)",
    ]);
    assert!(!run.stdout.contains("bitcast") && !run.stdout.contains("%status"), "{}", run.stdout);
}

#[test]
fn a_table_of_costs_decides_between_equal_terms() {
    let sandbox = Sandbox::with(&[
        ("in.ll", "define i8 @f(i8 %x) {\n  %y = mul i8 %x, 8\n  ret i8 %y\n}\n"),
        ("slow-shifts", "shl 1000 1000\n"),
        ("misspelt", "\nshift 1 1\n"),
    ]);
    sandbox.eqopt("in.ll --cost speed").exits(0).prints(&["shl i8 %x, 3"]);
    sandbox.eqopt("in.ll --cost slow-shifts").exits(0).prints(&["mul i8 %x, 8"]);
    sandbox.eqopt("in.ll --cost misspelt").exits(1).tells(&["shift", "misspelt:2:1"]);
    sandbox.eqopt("in.ll --cost sped").exits(1).tells(&["`size`, `speed`, `both` or a file"]);
}

#[test]
fn wrong_usage_has_status_2() {
    let sandbox = sandbox();
    sandbox.eqopt("in.ll --passes=licm").exits(2).tells(&["no pass is named `licm`", "saturate"]);
    sandbox.eqopt("comapre in.ll").exits(2).tells(&["one input, or a command", "`comapre`"]);
    for args in ["--no-such-flag", "-j 0", "--llvm 9", "--max-nodes 0", "--print-after=licm", "in.ll"] {
        sandbox.eqopt(&format!("in.ll {args}")).exits(2);
    }
}

#[test]
fn bad_input_is_shown_in_its_place() {
    let sandbox = sandbox();
    let run = sandbox.eqopt("bad.ll").exits(1).tells(&["%missing", "bad.ll:2:11", "  ret i32 %missing", "^"]);
    assert_eq!(run.stdout, "");
    sandbox.eqopt("absent.ll").exits(1).tells(&["cannot read absent.ll"]);
    sandbox.eqopt(".").exits(1).tells(&["cannot read ."]);
    sandbox.write("latin.ll", b"\n; caf\xe9\n");
    sandbox.eqopt("latin.ll").exits(1).tells(&["not UTF-8", "latin.ll:2:6"]);
    File::create(sandbox.path("huge.ll")).unwrap().set_len(3 << 30).unwrap();
    sandbox.eqopt("huge.ll").exits(1).tells(&["limit of 2 GiB"]);
}

#[test]
fn files_saved_on_windows_give_the_same_result() {
    let sandbox = sandbox();
    sandbox.write("windows.ll", format!("\u{feff}{}", TOUR.trim_end().replace('\n', "\r\n")));
    let result = sandbox.eqopt("windows.ll").exits(0).stdout;
    assert!(result.lines().eq(sandbox.eqopt("tour.ll").stdout.lines()), "{result}");
    sandbox.write("windows.ll", format!("\u{feff}{}", UNDEFINED.replace('\n', "\r\n")));
    sandbox.eqopt("windows.ll").exits(1).tells(&["windows.ll:2:11"]);
}

#[test]
fn output_replaces_a_file_whole_or_not_at_all() {
    let sandbox = sandbox();
    sandbox.eqopt("bad.ll -o in.ll").exits(1);
    sandbox.eqopt("in.ll -o nowhere/out.ll").exits(1).tells(&["cannot write nowhere/out.ll"]);
    let limited = format!("trap '' XFSZ; ulimit -f 1; exec '{EQOPT}' tour.ll -o in.ll");
    Run::of(sandbox.command("sh", "-c").arg(limited)).exits(1).tells(&["cannot write in.ll"]);
    assert_eq!(sandbox.read("in.ll"), DEAD);

    fs::set_permissions(sandbox.path("in.ll"), Permissions::from_mode(0o640)).unwrap();
    symlink("in.ll", sandbox.path("link.ll")).unwrap();
    sandbox.eqopt("in.ll -o link.ll").exits(0);
    assert_eq!(sandbox.read("in.ll"), LIVE);
    assert_eq!(fs::metadata(sandbox.path("in.ll")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(sandbox.path(".")).unwrap().count(), 4, "no draft is left behind");

    symlink("unborn.ll", sandbox.path("dangling.ll")).unwrap();
    sandbox.eqopt("in.ll -o dangling.ll").exits(0);
    assert_eq!(sandbox.read("unborn.ll"), LIVE);
}

#[test]
fn output_may_be_a_device_or_a_closed_pipe() {
    let sandbox = sandbox();
    sandbox.eqopt("in.ll -o /dev/null").exits(0);
    assert_eq!(sandbox.eqopt("in.ll -o /dev/stdout").exits(0).stdout, LIVE);
    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(Run::of(sandbox.command(EQOPT, "in.ll").stdout(closed)).exits(0).stderr, "");
}

#[test]
fn skipped_functions_get_one_note_with_the_remedy() {
    let refusing = DEAD.replace(") {", ") noinline optnone {");
    let sandbox = Sandbox::with(&[
        ("optnone.ll", &(refusing.clone() + &refusing.replace("@f", "@g"))),
        ("future.ll", "define void @f() {\n  teleport i32 1\n  ret void\n}\n"),
    ]);
    let run = sandbox.eqopt("optnone.ll").exits(0).tells(&["@f and 1 more", "--ignore-optnone"]);
    assert_eq!((run.stdout, run.stderr.lines().count()), (sandbox.read("optnone.ll"), 1));
    let run = sandbox.eqopt("optnone.ll --ignore-optnone").exits(0);
    assert!(!run.stdout.contains("dead") && run.stderr.is_empty(), "{run:?}");
    assert!(run.stdout.contains("noinline {") && !run.stdout.contains("optnone"), "{run:?}");
    let run = sandbox.eqopt("future.ll").exits(0).tells(&["@f", "line 2", "teleport"]);
    assert_eq!(run.stdout, sandbox.read("future.ll"));
}

#[test]
fn bitcode_without_llvm_says_what_to_run() {
    let sandbox = sandbox();
    sandbox.write("in.bc", b"BC\xc0\xde");
    sandbox.eqopt_alone("in.bc").exits(1).tells(&["in.bc is bitcode", "`llvm-dis in.bc"]);
}

#[test]
#[ignore = "needs llvm-22"]
fn bitcode_is_read_through_llvm_dis() {
    let sandbox = sandbox();
    Run::of(&mut sandbox.command("llvm-as-22", "in.ll -o in.bc")).exits(0);
    sandbox.eqopt("in.bc").exits(0).prints(&[LIVE]);
    sandbox.write("cut.bc", b"BC\xc0\xde");
    sandbox.eqopt("cut.bc").exits(1).tells(&["cannot read cut.bc"]);
}

#[test]
fn output_is_the_same_at_any_thread_count() {
    let sandbox = sandbox();
    let copy = |index| TOUR.replace('@', &format!("@n{index}."));
    sandbox.write("many.ll", (0..40).map(copy).collect::<String>());
    let alone = sandbox.eqopt("many.ll -j 1").exits(0).stdout;
    assert_eq!(alone, sandbox.eqopt("many.ll -j 7").exits(0).stdout);
    assert_eq!(alone, sandbox.eqopt("many.ll -j 3000").exits(0).stdout);
    assert_eq!(alone, sandbox.eqopt("many.ll --stats").exits(0).stdout);
}

#[test]
fn stats_and_dumps_go_to_standard_error() {
    let sandbox = sandbox();
    let run =
        sandbox.eqopt("in.ll --stats").exits(0).tells(&["2 before, 1 after", "read", "print", "saturate"]);
    assert_eq!(run.stdout, LIVE);
    sandbox.eqopt("in.ll -print-after=simplifycfg").exits(0).tells(&["After simplifycfg on @f", LIVE]);
    Run::of(sandbox.command(EQOPT, "in.ll").env("RUST_LOG", "debug")).exits(0).tells(&["saturate on @f"]);
}

#[test]
fn completions_know_the_options() {
    sandbox().eqopt("completions bash").exits(0).prints(&["--ignore-optnone", "complete -F"]);
}

#[test]
fn each_copy_of_a_branch_gets_its_debug_record_once() {
    let module = r#"
declare i1 @ask(i32)
define i32 @f(i1 %p, i32 %v) !dbg !3 {
entry:
  br i1 %p, label %left, label %right
left:
  %a = call i1 @ask(i32 1)
  br label %join
right:
  %b = icmp eq i32 %v, 7
  br label %join
join:
  %x = phi i1 [ %a, %left ], [ %b, %right ]
    #dbg_value(i32 %v, !4, !DIExpression(), !5)
  br i1 %x, label %yes, label %no
yes:
  call i1 @ask(i32 2)
  ret i32 1
no:
  ret i32 0
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3, file: !1)
!5 = !DILocation(line: 1, scope: !3)"#;
    let run = Sandbox::with(&[("in.ll", module)]).eqopt("in.ll --passes jump-threading").exits(0);
    assert!(!run.stdout.contains("phi"), "{}", run.stdout);
    assert_eq!(run.stdout.matches("#dbg_value").count(), 2);
}
