//! How work grows with the generator's patterns: `cargo bench --bench patterns [-- SEED…]`.
//!
//! The function of each seed is repeated in each layout, at three sizes. The run fails if the counted work
//! grows with an exponent above 1.3. The time is fitted too, since a walk that pays nothing shows only there.

#[path = "common/repeat.rs"]
mod repeat;

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::Instant;

use eqopt::{Costs, Module, Optimizer, Options, Rules};
use repeat::Layout;

const SEEDS: u64 = 50;
/// With fewer, the searches that are bounded would not yet reach their bounds, and so would seem to grow.
const COPIES: [usize; 3] = [256, 512, 1024];
const MAX_EXPONENT: f64 = 1.3;
/// So many times the usual budget of work, which would hide a quadratic step by cutting it short.
const PATIENCE: usize = 64;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let mut seeds = arguments.map(|seed| seed.parse()).collect::<Result<Vec<u64>, _>>()?;
    if seeds.is_empty() {
        seeds.extend(0..SEEDS);
    }
    let options = Options { max_work: PATIENCE * Options::default().max_work, ..Options::default() };
    let optimizer = Optimizer::with_options(Rules::built_in(), Costs::default(), options);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("patterns");
    fs::create_dir_all(&folder)?;

    println!(
        "{:>5} {:6} {:>10} {:>7} {:>7} {:>7}",
        "seed", "layout", "steps", "seconds", "steps ^", "time ^"
    );
    let mut failed = 0;
    for (seed, layout) in seeds.into_iter().flat_map(|seed| Layout::ALL.map(|layout| (seed, layout))) {
        let texts = COPIES.map(|copies| repeat::repeat(&eqopt::generate(seed), layout, copies));
        let (mut steps, mut times) = ([0.0; COPIES.len()], [0.0; COPIES.len()]);
        for (index, text) in texts.iter().enumerate() {
            let (module, start) = (Module::read(text)?, Instant::now());
            steps[index] = optimizer.optimize(module).work() as f64;
            times[index] = start.elapsed().as_secs_f64();
        }
        let (name, last) = (format!("{layout:?}").to_lowercase(), COPIES.len() - 1);
        let (work, time) = (exponent(steps), exponent(times));
        println!("{seed:5} {name:6} {:10} {:7.2} {work:7.2} {time:7.2}", steps[last], times[last]);
        if work > MAX_EXPONENT {
            failed += 1;
            fs::write(folder.join(format!("{seed}-{name}.ll")), &texts[last])?;
        }
    }
    if failed == 0 { Ok(()) } else { Err(format!("{failed} grew too fast: see {}", folder.display()).into()) }
}

/// The slope of the least-squares line through the logarithms of the sizes and of these figures.
fn exponent(figures: [f64; COPIES.len()]) -> f64 {
    let sizes = COPIES.map(|copies| (copies as f64).ln());
    let middle = sizes.iter().sum::<f64>() / sizes.len() as f64;
    let covariance: f64 = sizes.iter().zip(figures).map(|(size, figure)| (size - middle) * figure.ln()).sum();
    covariance / sizes.iter().map(|size| (size - middle).powi(2)).sum::<f64>()
}
