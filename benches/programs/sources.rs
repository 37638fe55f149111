//! The programs, and how each becomes one module of IR.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::Result;

pub const PROGRAMS: [Program; 5] = [
    Program {
        name: "zlib",
        source: Source::C { package: "libz-sys", version: "1.1.33", folder: "src/zlib", only: None },
    },
    Program {
        name: "lua",
        source: Source::C { package: "lua-src", version: "551.1.1", folder: "lua-5.4.9", only: None },
    },
    Program {
        name: "sqlite",
        source: Source::C {
            package: "libsqlite3-sys",
            version: "0.41.0",
            folder: "sqlite3",
            only: Some("sqlite3.c"),
        },
    },
    Program { name: "json", source: Source::Cpp(include_str!("json.cpp")) },
    Program { name: "regex-syntax", source: Source::Rust { package: "regex-syntax", version: "0.8.12" } },
];

/// Optimizing front ends give their type and lifetime information; their passes are turned off.
const CLANG_FLAGS: [&str; 8] =
    ["-c", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes", "-DNDEBUG", "-DHAVE_UNISTD_H", "-w"];
/// Brings IR to the point where the classical passes start their work: in SSA form, and inlined.
const PREPARATION: &str = "-passes=function(lower-expect,sroa),cgscc(inline,function(sroa)),globaldce";

pub struct Program {
    pub name: &'static str,
    source: Source,
}

enum Source {
    /// The C files in one folder of a crate.
    C {
        package: &'static str,
        version: &'static str,
        folder: &'static str,
        only: Option<&'static str>,
    },
    Cpp(&'static str),
    Rust {
        package: &'static str,
        version: &'static str,
    },
}

impl Program {
    /// Gives the path of its IR in `folder`, which is built unless it is there.
    pub fn build(&self, folder: &Path) -> Result<PathBuf> {
        let target = folder.join(format!("{}.ll", self.name));
        if target.exists() {
            return Ok(target);
        }
        eprintln!("building {}", target.display());
        let scratch = tempfile::tempdir()?;
        let scratch = scratch.path();
        self.source.compile(scratch)?;
        let linked = scratch.join("linked");
        output(Command::new("llvm-link-22").args(files(scratch, "bc")?).arg("-o").arg(&linked))?;
        fs::create_dir_all(folder)?;
        output(Command::new("opt-22").args(["-S", PREPARATION, "-o"]).args([&target, &linked]))?;
        Ok(target)
    }
}

impl Source {
    /// Leaves bitcode files in `scratch`.
    fn compile(&self, scratch: &Path) -> Result<Output> {
        let clang = |sources: Vec<PathBuf>| {
            output(Command::new("clang-22").args(CLANG_FLAGS).args(sources).current_dir(scratch))
        };
        match *self {
            Source::C { package, version, folder, only } => {
                let folder = fetch(package, version, scratch)?.join(folder);
                clang(only.map_or_else(|| files(&folder, "c"), |file| Ok(vec![folder.join(file)]))?)
            }
            Source::Cpp(text) => {
                fs::write(scratch.join("program.cpp"), text)?;
                clang(vec!["program.cpp".into()])
            }
            Source::Rust { package, version } => output(
                Command::new("rustc")
                    .arg(fetch(package, version, scratch)?.join("src/lib.rs"))
                    .args(["--crate-type=lib", "--edition=2021", "--cap-lints=allow", "--emit=llvm-bc", "-O"])
                    .args(["-Cno-prepopulate-passes", "-Ccodegen-units=1"])
                    .current_dir(scratch),
            ),
        }
    }
}

/// Has cargo download a crate, and gives its folder.
fn fetch(package: &str, version: &str, scratch: &Path) -> Result<PathBuf> {
    let manifest = format!(
        "[package]\nname = 'fetch'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
         [dependencies]\n{package} = {{ version = '={version}', default-features = false }}\n"
    );
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    fs::write(scratch.join("lib.rs"), "")?;
    output(Command::new(env!("CARGO")).args(["vendor", "--respect-source-config"]).current_dir(scratch))?;
    Ok(scratch.join("vendor").join(package))
}

fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension() == Some(extension.as_ref()));
    files.sort();
    Ok(files)
}

pub fn output(command: &mut Command) -> Result<Output> {
    let run = command.output().map_err(|error| format!("cannot run {:?}: {error}", command.get_program()))?;
    if run.status.success() {
        return Ok(run);
    }
    eprint!("{}", String::from_utf8_lossy(&run.stderr));
    Err(format!("{command:?} ended with {}", run.status).into())
}
