//! The time of each phase, through the library: `cargo bench --bench phases [-- FILE.ll…]`.
//!
//! Without files it takes the sample. `eqopt --stats` divides the optimizing further, by pass.

use std::error::Error;
use std::time::{Duration, Instant};

use eqopt::{Module, Optimizer};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LEAST_RUNS: usize = 3;
const LEAST_TIME: Duration = Duration::from_secs(2);

fn main() -> Result<(), Box<dyn Error>> {
    let mut files: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if files.is_empty() {
        files.push("samples/tour.ll".into());
    }
    println!(
        "{:>10} {:>10} {:>10} {:>10}  file (ms, the best of several runs)",
        "load rules", "read", "optimize", "print"
    );
    for file in files {
        let text = std::fs::read_to_string(&file).map_err(|error| format!("cannot read {file}: {error}"))?;
        let (start, mut runs, mut best) = (Instant::now(), 0, [f64::MAX; 4]);
        while runs < LEAST_RUNS || start.elapsed() < LEAST_TIME {
            let text = text.clone();
            let optimizer = timed(&mut best[0], Optimizer::default);
            let module =
                timed(&mut best[1], || Module::read(text)).map_err(|error| format!("{file}:{error}"))?;
            let optimized = timed(&mut best[2], || optimizer.optimize(module));
            timed(&mut best[3], || optimized.to_string());
            runs += 1;
        }
        println!("{}  {file}", best.map(|time| format!("{time:10.3}")).join(" "));
    }
    Ok(())
}

fn timed<T>(best: &mut f64, phase: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = std::hint::black_box(phase());
    *best = best.min(start.elapsed().as_secs_f64() * 1e3);
    result
}
