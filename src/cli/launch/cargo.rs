//! `eqopt cargo`: runs cargo with eqopt as its wrapper of rustc.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::{Command, ExitCode};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::process::{exit_code, link_to_eqopt, run_plainly, scratch_folder};
use super::stage::Stage;
use super::toolchain::Toolchain;
use crate::cli::failure::Failure;
use crate::cli::output;

/// The name of the link that cargo is given.
pub const RUSTC_WRAPPER: &str = "eqopt-rustc";
/// Each optimized crate depends on this variable, so cargo builds it again when eqopt's settings change.
pub const STAMP: &str = "EQOPT_STAMP";
/// Beside a wrapper, the file that tells it what to do.
const ORDERS: &str = "orders.json";

#[derive(clap::Args)]
pub struct Args {
    /// Cargo's arguments, such as `test --release`
    #[arg(required = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

/// What holds for all crates of one run of cargo.
#[derive(Clone, Serialize, Deserialize)]
pub struct Build {
    pub stage: Stage,
    pub toolchain: Toolchain,
    pub stamp: String,
}

pub fn run(Args { args }: Args) -> Result<ExitCode, Failure> {
    let stage = Stage::from_environment()?;
    let choice = args.first().filter(|first| first.as_encoded_bytes().starts_with(b"+"));
    let toolchain = Toolchain::find(choice.map(OsString::as_os_str))?;
    let mut state = DefaultHasher::new();
    stage.stamp(&mut state);
    toolchain.hash(&mut state);
    let build = Build { stage, toolchain, stamp: format!("{:016x}", state.finish()) };

    let scratch = scratch_folder()?;
    let wrapper = scratch.path().join(RUSTC_WRAPPER);
    link_to_eqopt(&wrapper)?;
    leave_orders(scratch.path(), &build)?;
    if let Some(other) = std::env::var_os("RUSTC_WRAPPER").filter(|other| !other.is_empty()) {
        output::note(format_args!("eqopt takes the place of RUSTC_WRAPPER, {}", other.display()));
    }
    let mut cargo = Command::new("cargo");
    // An incremental build generates no code for the parts that it reuses, and so leaves no IR of them.
    cargo.args(&args).env("RUSTC_WRAPPER", &wrapper).env(STAMP, &build.stamp).env("CARGO_INCREMENTAL", "0");
    run_plainly(&mut cargo).map(exit_code)
}

/// The environment would reach the programs that cargo runs too, so a wrapper gets its orders in a file.
pub fn leave_orders(folder: &Path, orders: &impl Serialize) -> Result<(), Failure> {
    let file = folder.join(ORDERS);
    let text = serde_json::to_vec(orders).map_err(|error| Failure::cannot("write", &file, error))?;
    fs::write(&file, text).map_err(|error| Failure::cannot("write", &file, error))
}

pub fn read_orders<T: DeserializeOwned>(folder: &Path) -> Result<T, Failure> {
    let file = folder.join(ORDERS);
    let text = fs::read(&file).map_err(|error| Failure::cannot("read", &file, error))?;
    serde_json::from_slice(&text).map_err(|error| Failure::cannot("read", &file, error))
}
