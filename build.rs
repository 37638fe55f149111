//! Lists `rules/*.rules` for `src/rules/mod.rs` to embed, so that adding a file is all it takes.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut entries = Vec::new();
    for entry in fs::read_dir("rules")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".rules") && !name.starts_with('.') {
            let file = format!("rules/{name}");
            entries.push(format!(
                r#"({file:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {file:?})))"#
            ));
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("rule_files.rs"), format!("&[{}]", entries.join(",\n")))
}
