//! Feeds damaged copies of the project's own IR and rules to the readers, and what they accept to
//! the optimizer. Nothing may panic or hang, and each output must be valid.
//!
//! A run is a function of its seed. `FUZZ_SECONDS` makes it long, and `FUZZ_SEED` makes it another.

mod mutate;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use eqopt::{Costs, Module, Optimizer, Rules};
use fastrand::Rng;
use walkdir::WalkDir;

/// A case takes milliseconds, so one that takes this long will not end.
const HANG: Duration = Duration::from_secs(120);

#[test]
fn damaged_ir() {
    let optimizer = Optimizer::default();
    fuzz("damaged.ll", ir_seeds(), 2000, move |text, _| {
        let Ok(module) = Module::read(text) else { return false };
        assert!(
            module.to_string() == text.strip_prefix('\u{feff}').unwrap_or(text),
            "reading changed the text"
        );
        optimize(&optimizer, module);
        true
    });
}

#[test]
fn damaged_rules() {
    let files = files_under("rules", "rules");
    let paragraphs = files.iter().flat_map(|text| text.split("\n\n")).map(without_comments);
    fuzz("damaged.rules", paragraphs.filter(|text| text.contains('(')).collect(), 500, |text, _| {
        let mut rules = Rules::none();
        let accepted = rules.add("damaged.rules", text).is_ok();
        if accepted {
            let module = Module::read(include_str!("../syntax/instructions.ll")).unwrap();
            optimize(&Optimizer::new(rules, Costs::default()), module);
        }
        accepted
    });
}

#[test]
#[ignore = "needs opt-14 and opt-22"]
fn llvm_accepts_the_output_for_any_input_that_it_accepts() {
    let optimizer = Optimizer::default();
    fuzz("judged.ll", ir_seeds(), 300, move |text, path| {
        let Ok(module) = Module::read(text) else { return false };
        let Some(opt) = ["opt-14", "opt-22"].into_iter().find(|opt| complaints(opt, path).is_empty()) else {
            return false;
        };
        let output = path.with_extension("out.ll");
        fs::write(&output, optimize(&optimizer, module)).unwrap();
        assert_eq!(complaints(opt, &output), "");
        true
    });
}

fn optimize(optimizer: &Optimizer, module: Module) -> String {
    let optimized = optimizer.optimize(module);
    if let Some(fault) = optimized.faults().first() {
        panic!("{fault}");
    }
    let output = optimized.to_string();
    if let Err(error) = Module::read(output.as_str()) {
        panic!("the output is not valid: {error}\n{output}");
    }
    output
}

fn complaints(opt: &str, file: &Path) -> String {
    let run = Command::new(opt).arg("-disable-output").arg(file).output().unwrap();
    let status = if run.status.success() { String::new() } else { run.status.to_string() };
    status + &String::from_utf8_lossy(&run.stderr)
}

fn ir_seeds() -> Vec<String> {
    files_under("tests", "ll").iter().map(|text| without_comments(text)).collect()
}

fn files_under(folder: &str, extension: &str) -> Vec<String> {
    let entries = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    paths.map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// Damage to a comment would test nothing.
fn without_comments(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(';')).collect()
}

/// Runs `check` on so many mutants of `seeds`. It tells whether a text was accepted, and panics on a fault.
///
/// Each text is first written to a file, so that even a stack overflow leaves its cause behind.
fn fuzz(name: &str, seeds: Vec<String>, cases: usize, check: impl Fn(&str, &Path) -> bool + Send + 'static) {
    let setting =
        |name| env::var(name).ok().map(|value| value.parse::<u64>().expect("a setting is a number"));
    let deadline = setting("FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let mut rng = Rng::with_seed(setting("FUZZ_SEED").unwrap_or(0));
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let (sender, verdicts) = mpsc::channel();
    let file = path.clone();
    let worker = thread::spawn(move || {
        for _ in (0..).take_while(|&case| deadline.map_or(case < cases, |end| Instant::now() < end)) {
            let [text, donor] = [(); 2].map(|()| rng.choice(&seeds).expect("there are seeds"));
            let mutant = mutate::mutate(&mut rng, text, donor);
            fs::write(&file, &mutant).unwrap();
            sender.send(check(&mutant, &file)).unwrap();
        }
    });
    let (mut accepted, mut refused) = (0, 0);
    loop {
        match verdicts.recv_timeout(HANG) {
            Ok(true) => accepted += 1,
            Ok(false) => refused += 1,
            Err(RecvTimeoutError::Timeout) => panic!("{} causes a hang", path.display()),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    assert!(worker.join().is_ok(), "{} causes the failure above", path.display());
    println!("{name}: {accepted} accepted, {refused} refused");
    assert!(accepted > 0 && refused > 0, "the mutants are all alike");
}
