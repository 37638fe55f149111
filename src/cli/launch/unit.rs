//! One run of rustc, as cargo spells it, and what eqopt can do for it.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// On these, objects are made as `llc` makes them, and linked by `cc`.
const SYSTEMS: [&str; 4] = ["-linux-", "-darwin", "bsd", "-illumos"];

/// What rustc asks of LLVM's code generator for every crate.
const USUAL_LLC_FLAGS: &str =
    "-function-sections -data-sections -trap-unreachable -no-trap-after-noreturn -generate-arange-section";

/// A crate that eqopt optimizes.
#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub name: String,
    /// What the names of its files start with.
    pub stem: String,
    pub folder: PathBuf,
    /// The real linker, if anything is linked.
    pub linker: Option<PathBuf>,
    /// The libraries that hold its objects.
    pub archives: Vec<PathBuf>,
    /// Those that have `llc` generate code as rustc does.
    pub llc_flags: Vec<String>,
    /// Whether the user asked for rustc's temporary files.
    pub keeps_temporaries: bool,
}

/// rustc's arguments.
pub struct Arguments(Vec<String>);

impl Arguments {
    /// With those in the files that they name after an `@`.
    pub fn read(args: &[OsString]) -> Arguments {
        let mut words = Vec::new();
        for arg in args {
            let arg = arg.to_string_lossy();
            match arg.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok()) {
                Some(text) => words.extend(text.lines().map(str::to_owned)),
                None => words.push(arg.into_owned()),
            }
        }
        Arguments(words)
    }

    pub fn asks_for_version(&self) -> bool {
        self.0 == ["-vV"]
    }

    pub fn crate_name(&self) -> Option<&str> {
        self.values("--crate-name").pop()
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.values("--out-dir").pop().and_then(|folder| std::path::absolute(folder).ok())
    }

    /// There is none if no machine code is made, or none that the user's program will run. The error says
    /// why code that it will run is left alone.
    pub fn unit(&self) -> Result<Option<Unit>, &'static str> {
        let (Some(name), Some(folder)) = (self.crate_name(), self.folder()) else { return Ok(None) };
        let (types, emitted) = (self.list("--crate-type"), self.list("--emit"));
        let is_tool = name.starts_with("build_script_") || types.contains(&"proc-macro");
        // A build script that probes the compiler gives no `--emit=dep-info`, as cargo does.
        if is_tool || !emitted.contains(&"dep-info") || !emitted.contains(&"link") {
            return Ok(None);
        }
        let is_rlib = |kind: &&str| ["lib", "rlib"].contains(kind);
        let is_linked = types.is_empty() || types.iter().any(|kind| !is_rlib(kind) && *kind != "staticlib");
        let stem = format!("{name}{}", self.codegen("extra-filename").unwrap_or_default());
        // Link-time optimization reads a library's bitcode, and eqopt has its turn after that.
        let is_for_lto = self.is_on("embed-bitcode") != Some(false);
        let mut archives = Vec::new();
        if types.iter().any(is_rlib) && !is_for_lto {
            archives.push(folder.join(format!("lib{stem}.rlib")));
        }
        if types.contains(&"staticlib") {
            archives.push(folder.join(format!("lib{stem}.a")));
        }
        if !is_linked && archives.is_empty() {
            return Ok(None);
        }

        let implied_level = if self.0.iter().any(|word| word == "-O") { "3" } else { "0" };
        let level = match self.codegen("opt-level").unwrap_or(implied_level) {
            // What build scripts and macros depend on is not optimized in any profile.
            "0" if std::env::var_os("CARGO_PRIMARY_PACKAGE").is_none() => return Ok(None),
            "0" => return Err("its opt-level is 0; try --release"),
            "s" | "z" => "2",
            level => level,
        };
        self.check_code_generation()?;
        Ok(Some(Unit {
            name: name.to_owned(),
            stem,
            folder,
            linker: is_linked.then(|| self.codegen("linker").unwrap_or("cc").into()),
            archives,
            llc_flags: self.llc_flags(level),
            keeps_temporaries: self.is_on("save-temps") == Some(true),
        }))
    }

    fn llc_flags(&self, level: &str) -> Vec<String> {
        let relocation = match self.codegen("relocation-model") {
            None | Some("pie" | "default") => "pic",
            Some(model) => model,
        };
        let mut flags = vec![format!("-O{level}"), format!("-relocation-model={relocation}")];
        for text in [USUAL_LLC_FLAGS].into_iter().chain(self.all_codegen("llvm-args")) {
            flags.extend(text.split_whitespace().map(String::from));
        }
        flags
    }

    fn check_code_generation(&self) -> Result<(), &'static str> {
        let is_known = |target: &str| SYSTEMS.iter().any(|system| target.contains(system));
        if !self.values("--target").pop().map_or(cfg!(unix), is_known) {
            Err("its target is no Unix")
        } else if self.is_on("linker-plugin-lto") == Some(true) {
            Err("linker-plugin-lto leaves the optimizing to the linker")
        } else if self.codegen("split-debuginfo").is_some_and(|split| split != "off") {
            Err("its debug information is split; set split-debuginfo to `off`")
        } else {
            Ok(())
        }
    }

    /// Those of `--option VALUE` and `--option=VALUE`, or of `-C VALUE` and `-CVALUE`.
    fn values(&self, option: &str) -> Vec<&str> {
        let values = self.0.iter().enumerate().filter_map(|(at, word)| match word.strip_prefix(option)? {
            "" => self.0.get(at + 1).map(String::as_str),
            rest if option.starts_with("--") => rest.strip_prefix('='),
            rest => Some(rest),
        });
        values.collect()
    }

    /// The same, each cut at its commas.
    fn list(&self, option: &str) -> Vec<&str> {
        let mut members = Vec::new();
        for value in self.values(option) {
            members.extend(value.split(','));
        }
        members
    }

    /// The values of `-C name=VALUE`. One that is left out is empty.
    fn all_codegen(&self, name: &str) -> Vec<&str> {
        let mut values = Vec::new();
        for option in [self.values("-C"), self.values("--codegen")].concat() {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            if key.replace('_', "-") == name {
                values.push(value);
            }
        }
        values
    }

    fn codegen(&self, name: &str) -> Option<&str> {
        self.all_codegen(name).pop()
    }

    fn is_on(&self, name: &str) -> Option<bool> {
        self.codegen(name).map(|value| !["n", "no", "off", "false"].contains(&value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(more: &str) -> Result<Option<Unit>, &'static str> {
        let usual = "--crate-name x --out-dir /out --emit=dep-info,link -C opt-level=s -Cextra-filename=-1";
        Arguments(usual.split(' ').chain(more.split(' ')).map(String::from).collect()).unit()
    }

    #[test]
    fn libraries_are_archived_and_programs_linked() {
        let library = unit("--crate-type lib -C embed-bitcode=no").unwrap().unwrap();
        assert_eq!((library.archives, library.linker), (vec!["/out/libx-1.rlib".into()], None));
        let test = unit("--test -C linker=clang -Cllvm-args=-a").unwrap().unwrap();
        assert_eq!((test.archives.len(), test.linker), (0, Some("clang".into())));
        assert_eq!([&test.llc_flags[0], test.llc_flags.last().unwrap()], ["-O2", "-a"]);
    }

    #[test]
    fn only_code_that_the_program_runs_earns_a_note() {
        for silent in [
            "--crate-type proc-macro",
            "--crate-type lib -C linker-plugin-lto",
            "--crate-name build_script_build",
        ] {
            assert!(matches!(unit(silent), Ok(None)), "{silent}");
        }
        for noted in ["-C linker-plugin-lto", "--target wasm32-unknown-unknown", "-C split-debuginfo=packed"]
        {
            assert!(unit(noted).is_err(), "{noted}");
        }
    }
}
