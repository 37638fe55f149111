//! A fresh directory in which to run `eqopt`.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const EQOPT: &str = env!("CARGO_BIN_EXE_eqopt");

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// With these files, each given by its path and its text.
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, name: &str, body: &str) {
        self.write("script", format!("#!/bin/sh\n{body}\n"));
        // A file that this process has had open for writing may still be open in a child of another test.
        Run::of(&mut self.command("install", &format!("-D script {name}"))).exits(0);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A program with these arguments, which spaces separate.
    pub fn command(&self, program: &str, args: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(args.split_whitespace())
            .current_dir(&self.0)
            .env_remove("RUST_LOG")
            .env_remove("EQOPT_FLAGS")
            .env_remove("EQOPT_CAPTURE")
            .env("XDG_CACHE_HOME", self.path("cache"))
            .stdin(Stdio::null());
        command
    }

    pub fn eqopt(&self, args: &str) -> Run {
        Run::of(&mut self.command(EQOPT, args))
    }

    /// With only the sandbox's `bin` on `PATH`.
    pub fn eqopt_alone(&self, args: &str) -> Run {
        Run::of(self.command(EQOPT, args).env("PATH", self.path("bin")))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Run {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Standard output holds these texts, in this order.
    #[track_caller]
    pub fn prints(self, texts: &[&str]) -> Run {
        assert_holds(&self.stdout, texts);
        self
    }

    /// So does standard error.
    #[track_caller]
    pub fn tells(self, texts: &[&str]) -> Run {
        assert_holds(&self.stderr, texts);
        self
    }
}

#[track_caller]
pub fn assert_holds(whole: &str, texts: &[&str]) {
    let mut rest = whole;
    for text in texts {
        let Some((_, after)) = rest.split_once(text) else { panic!("no `{text}` at its place in:\n{whole}") };
        rest = after;
    }
}
