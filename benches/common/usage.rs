//! What one run of a program costs.

use std::error::Error;
use std::process::Command;
use std::time::Instant;

use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Usage {
    /// In seconds, like `cpu`.
    pub wall: f64,
    pub cpu: f64,
    /// The peak resident size, in MiB. It is never less than that of this process, so keep that small.
    pub memory: f64,
}

/// The program that is measured: this build, unless `EQOPT` names another.
pub fn eqopt() -> Command {
    Command::new(std::env::var_os("EQOPT").unwrap_or(env!("CARGO_BIN_EXE_eqopt").into()))
}

/// The least of each figure over three runs.
pub fn measure(command: &mut Command) -> Result<Usage, Box<dyn Error>> {
    let mut best = Usage { wall: f64::MAX, cpu: f64::MAX, memory: f64::MAX };
    for _ in 0..3 {
        let start = Instant::now();
        let ended = command.spawn().map_err(|error| format!("cannot run {command:?}: {error}"))?.wait4()?;
        if !ended.status.success() {
            return Err(format!("{command:?} ended with {}", ended.status).into());
        }
        best.wall = best.wall.min(start.elapsed().as_secs_f64());
        best.cpu = best.cpu.min((ended.rusage.utime + ended.rusage.stime).as_secs_f64());
        best.memory = best.memory.min(ended.rusage.maxrss as f64 / f64::from(1 << 20));
    }
    Ok(best)
}

/// The arguments after `cargo bench --bench NAME --`.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|arg| arg != "--bench").collect()
}
