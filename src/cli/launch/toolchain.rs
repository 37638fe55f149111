//! The LLVM tools that go with a Rust toolchain.

use std::ffi::OsStr;
use std::hash::Hash;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::process::cannot_run;
use crate::cli::failure::Failure;
use crate::lab::llvm::Tool;

#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Toolchain {
    pub disassembler: Tool,
    pub llc: Tool,
    pub archiver: Tool,
}

impl Toolchain {
    /// `choice` is rustup's `+NAME`, if cargo was given one.
    pub fn find(choice: Option<&OsStr>) -> Result<Toolchain, Failure> {
        let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let ask = |question: &str| {
            let run = Command::new(&rustc).args(choice).arg(question).stdin(Stdio::null()).output();
            match run.map_err(|error| cannot_run(&rustc, error))? {
                run if run.status.success() => Ok(String::from_utf8_lossy(&run.stdout).into_owned()),
                run => Err(cannot_run(&rustc, String::from_utf8_lossy(&run.stderr).trim_end())),
            }
        };
        let needed = ask("-vV")?
            .split_once("LLVM version: ")
            .and_then(|(_, version)| version.split('.').next()?.parse().ok())
            .ok_or_else(|| Failure::new(format!("`{} -vV` names no LLVM", rustc.display())))?;
        // rustup's component `llvm-tools` goes here.
        let own = Path::new(ask("--print=target-libdir")?.trim_end()).with_file_name("bin");
        let find = |name| Tool::at(&own.join(name)).or_else(|_| on_path(name, needed));
        Ok(Toolchain { llc: find("llc")?, disassembler: find("llvm-dis")?, archiver: find("llvm-ar")? })
    }
}

/// The oldest that reads what LLVM `needed` writes.
fn on_path(name: &str, needed: u32) -> Result<Tool, Failure> {
    let installed = Tool::installed(name);
    installed.iter().rfind(|tool| tool.version >= needed).cloned().ok_or_else(|| {
        let found = match installed.first() {
            Some(tool) => format!("the newest on PATH, {}, is from LLVM {}", tool.name(), tool.version),
            None => "none is on PATH".into(),
        };
        Failure::new(format!(
            "this rustc needs an `{name}` from LLVM {needed} or later, and {found}; run \
             `rustup component add llvm-tools`, or install LLVM (`apt install llvm-{needed}` on Debian)"
        ))
    })
}
