//! How time and memory grow with the input: `cargo bench --bench growth [-- SHAPE…]`.
//!
//! Each shape is optimized at a tenth of its size and at its size. The run fails if the second takes
//! more than 15 times the time or 12 times the memory of the first, or more than 10 s or 1 GiB.

#[path = "common/shapes.rs"]
mod shapes;
#[path = "common/usage.rs"]
mod usage;

use std::error::Error;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use shapes::{SHAPES, Shape};
use usage::{Usage, eqopt, measure};

fn main() -> Result<(), Box<dyn Error>> {
    let wanted = usage::arguments();
    if let Some(name) = wanted.iter().find(|name| SHAPES.iter().all(|shape| shape.name != *name)) {
        return Err(format!(
            "no shape is named {name}; there are {}",
            SHAPES.map(|shape| shape.name).join(", ")
        )
        .into());
    }
    println!(
        "{:10} {:>7} {:>7} {:>7} {:>7} {:>8} {:>9}",
        "shape", "size", "wall s", "cpu s", "MiB", "cpu x", "memory x"
    );
    let mut failed = Vec::new();
    for shape in
        SHAPES.iter().filter(|shape| wanted.is_empty() || wanted.iter().any(|name| name == shape.name))
    {
        let (small, Usage { wall, cpu, memory }) =
            (optimize(shape, shape.size / 10)?, optimize(shape, shape.size)?);
        let (slower, larger) = (cpu / small.cpu, memory / small.memory);
        println!(
            "{:10} {:7} {wall:7.2} {cpu:7.2} {memory:7.0} {slower:8.1} {larger:9.1}",
            shape.name, shape.size
        );
        if slower > 15.0 || larger > 12.0 || cpu > 10.0 || memory > 1024.0 {
            failed.push(shape.name);
        }
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("past the limits: {}", failed.join(", ")).into()) }
}

/// The input stays in the target directory, for profiling.
fn optimize(shape: &Shape, size: usize) -> Result<Usage, Box<dyn Error>> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("growth");
    fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{}-{size}.ll", shape.name));
    let mut file = BufWriter::new(File::create(&path)?);
    (shape.write)(&mut file, size)?;
    file.flush()?;
    measure(eqopt().arg(path).args(["-o", "/dev/null"]))
}
