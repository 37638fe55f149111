//! What clang's driver would run for a command line, as it says when given `-###`.
//!
//! The driver has then read the response files, named the outputs and told sources from options, so
//! nothing here needs to know its command line.

use std::path::Path;
use std::process::Command;

/// The languages of which the front end makes one module for one target.
const LANGUAGES: [&str; 11] = [
    "c",
    "c++",
    "c++-module",
    "cpp-output",
    "c++-cpp-output",
    "objective-c",
    "objective-c++",
    "objective-c-cpp-output",
    "objective-c++-cpp-output",
    "pcm",
    "ir",
];
const CODE_GENERATION: [&str; 2] = ["-emit-obj", "-S"];
/// Options that write a file about the source. A run on the IR would overwrite it.
const FRONT_END_OUTPUTS: [&str; 4] =
    ["-dependency-file", "-serialize-diagnostic-file", "-opt-record-file", "-header-include-file"];

pub struct Plan {
    /// The version of LLVM, if clang's own tells it. Apple's does not.
    pub llvm: Option<u32>,
    /// What the driver itself prints in a real run.
    pub diagnostics: String,
    pub jobs: Vec<Job>,
}

/// A program and its arguments.
#[derive(Clone)]
pub struct Job(Vec<String>);

impl Plan {
    /// There is none unless this is the answer of a clang that has found no error.
    pub fn read(answer: &str) -> Option<Plan> {
        let (vendor, version) = answer.lines().find_map(|line| line.split_once("clang version "))?;
        let llvm = if vendor.contains("Apple") { None } else { version.split('.').next()?.parse().ok() };
        let (mut diagnostics, mut jobs, mut open) = (String::new(), Vec::new(), String::new());
        for line in answer.split_inclusive('\n') {
            if line.starts_with(" \"") || !open.is_empty() {
                // An argument may hold the end of a line.
                open += line;
                if let Some(words) = shlex::split(&open) {
                    jobs.push(Job(words));
                    open.clear();
                }
            } else if line.contains("error: ") {
                return None;
            } else if ["warning: ", "note: ", "remark: "].iter().any(|level| line.contains(level)) {
                diagnostics += line;
            }
        }
        if jobs.iter().any(|job| job.is_front_end() && job.has("-v")) {
            diagnostics = answer.to_owned();
        }
        open.is_empty().then_some(Plan { llvm, diagnostics, jobs })
    }

    /// Whether a job reads what can be read only once, so that a second try would go wrong.
    pub fn reads_a_stream(&self) -> bool {
        let is_stream = |input: &str| {
            input == "-"
                || input != "/dev/null" && Path::new(input).metadata().is_ok_and(|file| !file.is_file())
        };
        self.jobs.iter().filter(|job| job.source().is_some()).any(|job| is_stream(job.input()))
    }

    /// Each source that is compiled but that no job can optimize, with the reason.
    pub fn left_alone(&self) -> Vec<(&str, String)> {
        let is_optimized =
            |source| self.jobs.iter().any(|job| job.is_optimizable() && job.source() == Some(source));
        let mut all: Vec<_> = self.jobs.iter().filter_map(|job| job.source().zip(job.obstacle())).collect();
        all.retain(|&(source, _)| !is_optimized(source));
        all.dedup_by_key(|&mut (source, _)| source);
        all
    }
}

impl Job {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    /// The name of the user's file that this job is about.
    pub fn source(&self) -> Option<&str> {
        self.value("-main-file-name")
    }

    pub fn input(&self) -> &str {
        &self.0[self.0.len() - 1]
    }

    pub fn output(&self) -> Option<&str> {
        self.value("-o")
    }

    pub fn is_optimizable(&self) -> bool {
        self.generates_code() && self.obstacle().is_none()
    }

    /// The same job, but it stops after LLVM's optimizations and writes their result to `file`.
    pub fn up_to_ir(&self, file: &str) -> Job {
        let mut job = self.clone();
        for word in &mut job.0 {
            if CODE_GENERATION.contains(&word.as_str()) {
                *word = "-emit-llvm".into();
            }
        }
        job.set("-o", file);
        job
    }

    /// The rest of the job: it verifies the IR in `file`, and generates code from it as it stands.
    pub fn onward_from_ir(&self, file: &str) -> Job {
        let mut job = self.clone();
        job.set("-x", "ir");
        job.0.pop();
        for option in FRONT_END_OUTPUTS {
            if let Some(at) = job.value_index(option) {
                job.0.drain(at - 1..=at);
            }
        }
        job.0.retain(|word| {
            !["-disable-llvm-verifier", "-discard-value-names"].contains(&word.as_str())
                && !word.starts_with("-ftime-trace")
        });
        job.0.extend(["-disable-llvm-passes".into(), file.into()]);
        job
    }

    /// Why eqopt has no place in a job that compiles.
    fn obstacle(&self) -> Option<String> {
        let emits_ir = self.is_front_end() && (self.has("-emit-llvm") || self.has("-emit-llvm-bc"));
        if self.0.get(1)? == "-cc1as" {
            Some("it is assembly".into())
        } else if !emits_ir && !self.generates_code() {
            None
        } else if self.0.iter().any(|word| word.starts_with("-flto") || word.starts_with("-fthinlto-index")) {
            Some("-flto leaves the optimizing to the linker".into())
        } else if emits_ir {
            Some("the output is IR, which eqopt can be given as a file".into())
        } else {
            let language = self.value("-x").unwrap_or("unknown");
            (!LANGUAGES.contains(&language)).then(|| format!("its language is {language}"))
        }
    }

    fn generates_code(&self) -> bool {
        self.is_front_end() && CODE_GENERATION.iter().any(|action| self.has(action))
    }

    fn is_front_end(&self) -> bool {
        self.0.get(1).is_some_and(|first| first == "-cc1")
    }

    fn has(&self, option: &str) -> bool {
        self.0.iter().any(|word| word == option)
    }

    fn value(&self, option: &str) -> Option<&str> {
        self.value_index(option).map(|at| self.0[at].as_str())
    }

    fn set(&mut self, option: &str, value: &str) {
        if let Some(at) = self.value_index(option) {
            self.0[at] = value.into();
        }
    }

    fn value_index(&self, option: &str) -> Option<usize> {
        self.0.windows(2).rposition(|pair| pair[0] == option).map(|at| at + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANSWER: &str = r#"Some clang version 19.1.0
Target: x86_64-pc-linux-gnu
clang: warning: argument unused during compilation: '-s'
 (in-process)
 "clang" "-cc1" "-emit-obj" "-main-file-name" "a.c" "-D" "A=\"\$\\
\"" "-dependency-file" "a.d" "-o" "a.o" "-x" "c" "src/a.c"
 "clang" "-cc1as" "-main-file-name" "b.s" "-o" "b.o" "b.s"
"#;

    #[test]
    fn a_job_is_split_at_its_ir() {
        let plan = Plan::read(ANSWER).unwrap();
        assert_eq!((plan.llvm, plan.diagnostics.lines().count()), (Some(19), 1));
        assert_eq!(plan.left_alone(), [("b.s", "it is assembly".into())]);
        let job = &plan.jobs[0];
        assert_eq!(
            job.up_to_ir("1.ll").0.join(" "),
            "clang -cc1 -emit-llvm -main-file-name a.c -D A=\"$\\\n\" -dependency-file a.d -o 1.ll -x c src/a.c"
        );
        assert_eq!(job.onward_from_ir("2.ll").0[7..].join(" "), "-o a.o -x ir -disable-llvm-passes 2.ll");
    }

    #[test]
    fn an_error_or_another_compiler_gives_no_plan() {
        assert!(Plan::read(&ANSWER.replace("warning", "error")).is_none());
        assert!(Plan::read("gcc version 12.2.0\n cc1 a.c\n").is_none());
    }
}
