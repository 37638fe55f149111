//! `eqopt compare`, and the page that it writes.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, assert_holds};

const HOSTILE: &str = "</script><img src=x onerror=document.title='run'><!--";

/// Each function has so many calls, a hint, and a block that eqopt removes if `dead` is set.
fn module(functions: &[(&str, usize)], dead: bool) -> String {
    let definitions = functions.iter().map(|(name, calls)| {
        let (calls, dead) = ("  call void @work()\n".repeat(*calls), if dead { "dead:\n  ret void\n" } else { "" });
        format!("define void @\"{name}\"(i1 %c) {{\n{calls}  call void @llvm.assume(i1 %c)\n  ret void\n{dead}}}\n")
    });
    definitions.collect::<String>() + "declare void @work()\ndeclare void @llvm.assume(i1)\n"
}

fn sandbox() -> Sandbox {
    Sandbox::with(&[
        ("in.ll", &module(&[("won", 1), ("tied", 2), (HOSTILE, 5), ("inlined", 0)], true)),
        ("theirs.ll", &module(&[("won", 3), ("tied", 2), (HOSTILE, 1)], false)),
    ])
}

/// Puts a script on `PATH` that runs `body` where `opt` would optimize.
fn install(sandbox: &Sandbox, name: &str, body: &str) {
    let version = "[ \"$1\" = --version ] && echo 'LLVM version 20.1.0' && exit";
    sandbox.script(&format!("bin/{name}"), &format!("PATH=/usr/bin:/bin\n{version}\n{body}"));
}

#[test]
fn a_saved_result_needs_no_llvm() {
    let sandbox = sandbox();
    let run = sandbox.eqopt_alone("compare in.ll --against theirs.ll").exits(0);
    run.prints(&[
        "Losses: 1 function",
        "+4",
        HOSTILE,
        "Wins: 1",
        "-2",
        "@won",
        "Ties",
        "@tied",
        "Not in",
        "@inlined",
    ]);
    let totals = &sandbox.eqopt_alone("compare in.ll --against theirs.ll --json").exits(0).json()["totals"];
    let counts = ["input", "llvm", "eqopt"].map(|side| totals[side]["instructions"].clone());
    assert_eq!(
        json!([counts, totals["wins"], totals["ties"], totals["losses"]]),
        json!([[16, 9, 12], 1, 1, 1])
    );
}

#[test]
fn one_function_is_shown_side_by_side() {
    let sandbox = sandbox();
    let run = sandbox.eqopt("compare in.ll --against theirs.ll --function @won").exits(0);
    run.prints(&[
        "input: 3 instructions",
        "theirs.ll: 4 instructions",
        "eqopt: 2 instructions",
        "+   call void @work",
    ]);
    sandbox.eqopt("compare in.ll --against theirs.ll --function lost").exits(1).tells(&["named `lost`"]);
}

#[test]
fn without_opt_the_message_says_what_to_install() {
    sandbox().eqopt_alone("compare in.ll").exits(1).tells(&["apt install llvm", "--opt"]);
    sandbox().eqopt("compare in.ll --opt ./absent").exits(1).tells(&["./absent could not be run"]);
}

#[test]
fn the_newest_opt_that_reads_the_input_runs_in_its_own_syntax() {
    let sandbox = sandbox();
    for version in [15, 17] {
        install(&sandbox, &format!("opt-{version}"), "echo \"$0 $*\" > called; cat");
    }
    install(&sandbox, "opt-21", "echo 'error: unreadable' >&2; exit 1");
    sandbox.eqopt_alone("compare in.ll").exits(0).prints(&["against classical (opt-17)"]);
    assert_holds(&sandbox.read("called"), &["opt-17", "early-cse,instcombine,"]);
    sandbox.eqopt_alone("compare in.ll --against O3").exits(0);
    assert_holds(&sandbox.read("called"), &["-passes=default<O3>"]);
}

#[test]
fn a_crash_or_a_hang_of_opt_is_a_result() {
    let sandbox = sandbox();
    install(&sandbox, "crashes", "kill -SEGV $$");
    sandbox.eqopt("compare in.ll --opt bin/crashes").exits(0).prints(&["in.ll: crashes crashed", "SIGSEGV"]);
    install(&sandbox, "hangs", "echo $$ > pid; exec sleep 100");
    sandbox
        .eqopt("compare in.ll --opt bin/hangs --timeout 1")
        .exits(0)
        .prints(&["hangs was stopped after 1 s"]);
    assert!(!Path::new("/proc").join(sandbox.read("pid").trim()).exists());
}

#[test]
fn a_bad_file_does_not_stop_the_others() {
    let sandbox = sandbox();
    install(&sandbox, "opt", "cat");
    sandbox.write("all/a.ll", "define");
    sandbox.write("all/deeper/b.ll", sandbox.read("in.ll"));
    sandbox.write("all/notes.txt", "no IR");
    let report = sandbox.eqopt_alone("compare all --json").exits(1).tells(&["all/a.ll:1:"]).json();
    assert_eq!(
        [&report["failures"][0]["file"], &report["files"][0]["file"]],
        ["all/a.ll", "all/deeper/b.ll"]
    );
    assert_eq!(report["totals"]["wins"], 4);
}

#[test]
#[ignore = "needs llvm-22 and llvm-14"]
fn real_versions_of_opt_take_the_pipelines() {
    let sandbox = Sandbox::with(&[(
        "in.ll",
        "define i32 @f(i32* %p) noinline optnone {\n  %v = load i32, i32* %p\n  %w = or i32 %v, 0\n  ret i32 %w\n}\n",
    )]);
    for (opt, against) in [
        ("opt-14", "classical"),
        ("opt-14", "O2"),
        ("opt-22", "classical"),
        ("opt-14", "peer"),
        ("opt-22", "peer"),
        ("opt-22", "early-cse"),
    ] {
        let run =
            sandbox.eqopt(&format!("compare in.ll --json --ignore-optnone --opt {opt} --against {against}"));
        assert_eq!(run.exits(0).json()["totals"]["llvm"]["instructions"], 2, "{opt} {against}");
    }
    sandbox.eqopt("compare in.ll --against no-such-pass").exits(1).tells(&["no-such-pass"]);
}

/// The same sum in two ways. In x86's machine code, the longer IR is the shorter.
fn sums(target: &str) -> Sandbox {
    let function = |body| {
        format!(
            "target triple = \"{target}\"\ndefine i32 @_ZN3geo4areaEi(i32 %x) {{\n{body}\n  ret i32 %y\n}}\n\
             define private void @hidden() {{\n  ret void\n}}\n"
        )
    };
    let ours = function("  %a = mul i32 %x, 4\n  %y = add i32 %a, %x");
    Sandbox::with(&[("deep/in.ll", &ours), ("theirs.ll", &function("  %y = mul i32 %x, 1234567"))])
}

#[test]
fn names_are_demangled_and_paths_shortened() {
    let sandbox = sums("x86_64-pc-linux-gnu");
    sandbox.write("deep/er/in.ll", sandbox.read("theirs.ll"));
    let run = sandbox.eqopt_alone("compare deep --against input -p verify").exits(0);
    run.prints(&["  er/in.ll\n", "  in.ll\n", "geo::area(int) in in.ll"]);
    sandbox.eqopt_alone("compare deep --against input --function geo::area").exits(0).prints(&["mul i32"]);
    sandbox
        .eqopt_alone("compare deep --against input --machine")
        .exits(1)
        .tells(&["`llc` is not on PATH", "--llc"]);
}

#[test]
#[ignore = "needs llvm-22"]
fn machine_code_decides_the_verdict() {
    let compare = "compare deep/in.ll --against theirs.ll -p verify";
    for target in ["x86_64-pc-linux-gnu", "x86_64-apple-darwin", "x86_64-pc-windows-msvc"] {
        let sandbox = sums(target);
        let report = sandbox.eqopt(&format!("{compare} --machine --json")).exits(0).json();
        let [area, hidden] = [0, 1].map(|index| &report["files"][0]["functions"][index]);
        assert_eq!(hidden["eqopt"]["bytes"], 1, "{target}");
        if target.contains("linux") {
            assert_eq!(
                json!([area["llvm"]["bytes"], area["eqopt"]["bytes"], area["verdict"]]),
                json!([7, 4, "win"])
            );
            assert_eq!(report["totals"]["eqopt"]["bytes"], 17);
            sandbox.eqopt(compare).exits(0).prints(&["Losses: 1"]);
        }
        let shown = sandbox.eqopt(&format!("{compare} --machine --function geo::area")).exits(0);
        shown.prints(&["bytes", "imull", "+   leal", "retq"]);
    }
}

/// Works the page as a reader would, and leaves what was seen in place of its body.
const READER: &str = r##"<script>
(async () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const names = () => all("#functions a").map((link) => link.textContent.slice(0, 3)).join();
  const seen = { tally: byId("tally").innerText, first: names() };
  all("#functions button").find((button) => button.textContent === "Function").click();
  seen.sorted = names();
  byId("filter").value = "IMG";
  byId("filter").dispatchEvent(new Event("input"));
  seen.filtered = names();
  all("#functions a")[0].click();
  await route();
  Object.assign(seen, { name: byId("name").innerText, gone: all("#listing .gone").length });
  Object.assign(seen, { images: all("img").length, title: document.title });
  byId("view-assembly").click();
  seen.assembly = all("#listing .gone").length + " of " + all("#listing tbody tr").at(-1).innerText.split(/\s+/).filter(Boolean);
  document.body.textContent = "seen:" + btoa(JSON.stringify(seen)) + ":seen";
})();
</script>"##;

#[test]
#[ignore = "needs chromium and llvm-22"]
fn the_page_sorts_filters_and_keeps_names_as_text() {
    let sandbox = sandbox();
    for file in ["in.ll", "theirs.ll"] {
        sandbox.write(file, format!("target triple = \"x86_64-pc-linux-gnu\"\n{}", sandbox.read(file)));
    }
    sandbox.eqopt("compare in.ll --against theirs.ll --machine --html page.html").exits(0);
    sandbox.write("page.html", sandbox.read("page.html") + READER);
    let mut browser = sandbox.command(
        "chromium",
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --user-data-dir=profile --virtual-time-budget=20000 --dump-dom",
    );
    let is_root = fs::metadata(sandbox.path("page.html")).unwrap().uid() == 0;
    browser.args(is_root.then_some("--no-sandbox")).arg(sandbox.path("page.html"));
    let page = Run::of(&mut browser).exits(0).prints(&["<body>seen:"]).stdout;
    let packed = page.split_once("seen:").unwrap().1.split_once(":seen").unwrap().0;
    let seen: Value = serde_json::from_slice(&BASE64_STANDARD.decode(packed).unwrap()).unwrap();
    let expected = json!({
        "tally": "1 win\n1 tie\n1 loss", "first": "\"</,won,tie,inl", "sorted": "\"</,inl,tie,won", "filtered": "\"</",
        "name": format!("@\"{HOSTILE}\""), "gone": 8, "images": 0, "title": "eqopt compare", "assembly": "0 of retq,retq",
    });
    assert_eq!(seen, expected);
}
