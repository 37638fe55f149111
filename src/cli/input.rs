//! Reading the files that the user names.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use super::failure::{Failure, name};
use crate::lab::llvm::Tool;
use crate::{Error, Module, text};

const MAX_SIZE: u64 = text::MAX_FILE_SIZE as u64;
/// Plain bitcode, and that in Apple's wrapper.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];
/// It only ends an `llvm-dis` that hangs, so it is ample for the largest file that eqopt reads.
const DISASSEMBLY_TIMEOUT: Duration = Duration::from_secs(600);

/// The text of a file, or of standard input for `-`.
pub fn text(path: &Path) -> Result<String, Failure> {
    decode(path, bytes(path)?)
}

/// Reads textual IR or bitcode.
pub fn module(path: &Path, llvm: Option<u32>) -> Result<Module, Failure> {
    let bytes = bytes(path)?;
    let is_bitcode = BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic));
    let text = if is_bitcode { disassemble(path, &bytes)? } else { decode(path, bytes)? };
    Module::read_for(text, llvm).map_err(|error| Failure::in_file(path, error))
}

/// These files, and those with one of the extensions in these directories, each directory in the order of names.
pub fn expand(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let known = files.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            let file = entry.map_err(|error| Failure::cannot("read", path, error))?.into_path();
            if extensions.iter().any(|wanted| file.extension() == Some(wanted.as_ref())) && !file.is_dir() {
                files.push(file);
            }
        }
        if files.len() == known {
            return Err(Failure::new(format!("{} holds no .{} file", name(path), extensions.join(" or ."))));
        }
    }
    Ok(files)
}

fn bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let too_large = || io::Error::other(format!("it is larger than the limit of {} GiB", MAX_SIZE >> 30));
    let read = |stream: &mut dyn Read, size: u64| {
        if size > MAX_SIZE {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(size as usize);
        stream.take(MAX_SIZE + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_SIZE { Err(too_large()) } else { Ok(bytes) }
    };
    let bytes = if path == Path::new("-") {
        read(&mut io::stdin(), 0)
    } else {
        File::open(path).and_then(|file| read(&mut &file, file.metadata()?.len()))
    };
    bytes.map_err(|error| Failure::cannot("read", path, error))
}

fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, Failure> {
    text::decode(bytes).map_err(|error| Failure::in_file(path, Error(error)))
}

fn disassemble(path: &Path, bitcode: &[u8]) -> Result<String, Failure> {
    let Some(tool) = Tool::newest("llvm-dis") else {
        let file = name(path);
        return Err(Failure::new(format!(
            "{file} is bitcode, and no llvm-dis is on PATH; install LLVM, or run `llvm-dis {file} -o in.ll` \
             where it is installed and give eqopt in.ll"
        )));
    };
    match tool.run(&["-o", "-"], bitcode, DISASSEMBLY_TIMEOUT) {
        Ok(run) if run.output.is_empty() => Err(Failure::cannot("read", path, "its bitcode holds no module")),
        Ok(run) => Ok(run.output),
        Err(trouble) => Err(Failure::cannot("read", path, format!("{} {trouble}", tool.name()))),
    }
}
