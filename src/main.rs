//! The `eqopt` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How long freed pages are kept for reuse, in milliseconds. The default of a second adds 3% to the peak
/// memory of a large module.
const PURGE_DELAY: std::ffi::c_long = 10;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY);
    eqopt::run_command()
}
