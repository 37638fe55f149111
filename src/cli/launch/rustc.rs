//! The wrappers of rustc and of its linker.
//!
//! With `-C save-temps`, rustc leaves beside each object the bitcode that it made it from, and compiles
//! just as it does without. Each object is made again from that, through eqopt. The new ones take the
//! place of the old while the linker runs, and in the crate's libraries once rustc has ended.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

use super::cargo::{Build, STAMP, leave_orders, read_orders};
use super::messages::{left_alone, warning};
use super::process::{exit_code, link_to_eqopt, run_plainly, run_quietly, scratch_folder};
use super::stage::Task;
use super::unit::{Arguments, Unit};
use crate::cli::failure::Failure;
use crate::cli::output;
use crate::lab::llvm::Tool;
use crate::parallel;

/// The folder of the link that rustc is given as its linker. The link has the real linker's name, from
/// which rustc tells what arguments it takes.
pub const LINKER_FOLDER: &str = "eqopt-linker";
/// Holds the new objects, once they have been made.
const OBJECTS: &str = "objects";
/// rustc shows nothing of what a linker prints, so messages wait in this file.
const MESSAGES: &str = "messages";

#[derive(Serialize, Deserialize)]
struct Crate {
    build: Build,
    unit: Unit,
    scratch: PathBuf,
}

/// `command` is rustc and its arguments. `home` is the folder of the wrapper.
pub fn compile(home: &Path, command: &[OsString]) -> Result<ExitCode, Failure> {
    let (program, args) =
        command.split_first().ok_or_else(|| Failure::new("expected rustc and its arguments"))?;
    let (arguments, mut rustc) = (Arguments::read(args), Command::new(program));
    rustc.args(args);
    // It tells the other wrappers that the temporary folders in there may be in use.
    let lock = arguments.folder().and_then(|folder| shared_lock(&folder).ok());
    let unit = arguments.unit().unwrap_or_else(|reason| {
        output::tell(left_alone(arguments.crate_name().unwrap_or_default(), reason).trim_end());
        None
    });
    let Some(unit) = unit else {
        let status = run_plainly(&mut rustc)?;
        if arguments.asks_for_version() {
            // To cargo this is another compiler, whose results it keeps apart from those of a plain build.
            output::print(format_args!("eqopt: {}\n", env!("CARGO_PKG_VERSION")))?;
        }
        return Ok(exit_code(status));
    };

    let scratch = scratch_folder()?;
    let krate = Crate { build: read_orders(home)?, unit, scratch: scratch.path().to_owned() };
    if let Some(linker) = &krate.unit.linker {
        let mut option = OsString::from("-Clinker=");
        option.push(krate.stand_in_for(linker)?);
        rustc.arg(option);
    }
    krate.remove_temporaries();
    let status = run_plainly(rustc.arg("-Csave-temps"))?;
    if status.success() {
        krate.finish()?;
    }
    if let Ok(messages) = fs::read_to_string(krate.scratch.join(MESSAGES)) {
        output::tell(messages.trim_end());
    }
    if !krate.unit.keeps_temporaries {
        krate.remove_temporaries();
        if let Some(lock) = &lock
            && lock.unlock().is_ok()
            && lock.try_lock().is_ok()
        {
            krate.remove_temporary_folders();
        }
    }
    Ok(exit_code(status))
}

/// `scratch` is the folder of the crate that is being linked.
pub fn link(scratch: &Path, args: &[OsString]) -> Result<ExitCode, Failure> {
    let krate: Crate = read_orders(scratch)?;
    let linker = krate.unit.linker.as_ref().ok_or_else(|| Failure::new("this crate is not linked"))?;
    let objects = krate.objects()?;
    // rustc may yet put its own objects in a library, with bitcode that the new ones lack.
    let swap = || objects.iter().try_for_each(|object| krate.swap(object));
    swap()?;
    let outcome = run_quietly(Command::new(linker).args(args));
    swap()?;
    let Err(cause) = outcome else { return Ok(ExitCode::SUCCESS) };
    let status = run_plainly(Command::new(linker).args(args))?;
    if status.success() {
        krate.say(&warning(&krate.unit.name, cause));
    }
    Ok(exit_code(status))
}

impl Crate {
    fn stand_in_for(&self, linker: &Path) -> Result<PathBuf, Failure> {
        let folder = self.scratch.join(LINKER_FOLDER);
        fs::create_dir(&folder).map_err(|error| Failure::cannot("create", &folder, error))?;
        leave_orders(&self.scratch, self)?;
        let link = folder.join(linker.file_name().unwrap_or("cc".as_ref()));
        link_to_eqopt(&link).map(|()| link)
    }

    fn finish(&self) -> Result<(), Failure> {
        for archive in &self.unit.archives {
            if let Err(cause) = self.replace_members(archive, &self.objects()?) {
                self.say(&warning(&self.unit.name, cause));
            }
        }
        let dependencies = self.unit.folder.join(format!("{}.d", self.unit.stem));
        let line = format!("\n# env-dep:{STAMP}={}\n", self.build.stamp);
        append(&dependencies, &line).map_err(|error| Failure::cannot("write", &dependencies, error))
    }

    fn replace_members(&self, archive: &Path, objects: &[PathBuf]) -> Result<(), String> {
        let archiver = || Command::new(&self.build.toolchain.archiver.path);
        let members = run_quietly(archiver().arg("t").arg(archive))?.stdout;
        let members = String::from_utf8_lossy(&members);
        // The code that rustc makes to choose an allocator is in no rlib.
        let is_member = |object: &&PathBuf| members.lines().any(|member| object.ends_with(member));
        let replaced: Vec<_> = objects.iter().filter(is_member).collect();
        if replaced.is_empty() && !objects.is_empty() {
            return Err(format!("{} holds none of its objects", archive.display()));
        }
        run_quietly(archiver().arg("r").arg(archive).args(replaced)).map(drop)
    }

    /// The new objects, each with the name of the one that it replaces. The first call makes them.
    fn objects(&self) -> Result<Vec<PathBuf>, Failure> {
        let folder = self.scratch.join(OBJECTS);
        if fs::create_dir(&folder).is_ok() {
            let mut modules = self.temporaries();
            modules.retain(|file| file_name(file).ends_with(".rcgu.bc") && file.with_extension("o").exists());
            if modules.is_empty() {
                self.say(&warning(&self.unit.name, "rustc left no bitcode"));
            }
            let messages = parallel::map(&modules, |bitcode| {
                self.remake(bitcode, modules.len() > 1)
                    .unwrap_or_else(|cause| warning(&self.unit.name, cause))
            });
            self.say(&messages.concat());
        }
        files_in(&folder).map_err(|error| Failure::cannot("read", &folder, error))
    }

    /// Gives the messages about it.
    fn remake(&self, bitcode: &Path, is_one_of_many: bool) -> Result<String, String> {
        let Crate { build: Build { stage, toolchain, .. }, unit, scratch } = self;
        let object = file_name(&bitcode.with_extension("o"));
        let [input, output, draft] =
            ["ll", "eqopt.ll", "o"].map(|kind| scratch.join(&object).with_extension(kind));
        let run = |tool: &Tool, flags: &[String], from: &Path, to: &Path| {
            run_quietly(Command::new(&tool.path).args(flags).arg(from).arg("-o").arg(to))
        };
        run(&toolchain.disassembler, &[], bitcode, &input)?;
        let mut messages = stage.capture(&unit.name, bitcode, &input);
        let llvm = Some(toolchain.disassembler.version);
        messages += &stage.optimize(&Task {
            name: &unit.name,
            input: &input,
            output: &output,
            llvm,
            is_one_of_many,
        })?;
        run(&toolchain.llc, &[&unit.llc_flags[..], &["-filetype=obj".into()]].concat(), &output, &draft)?;
        fs::rename(&draft, scratch.join(OBJECTS).join(object)).map_err(|error| error.to_string())?;
        Ok(messages)
    }

    /// Exchanges the contents of a new object and of rustc's, which may lie on different file systems.
    fn swap(&self, ours: &Path) -> Result<(), Failure> {
        let theirs = self.unit.folder.join(file_name(ours));
        let exchange = || {
            let (our_bytes, their_bytes) = (fs::read(ours)?, fs::read(&theirs)?);
            // The file may have a second name, in rustc's cache.
            fs::remove_file(&theirs)?;
            fs::write(&theirs, our_bytes).and_then(|()| fs::write(ours, their_bytes))
        };
        exchange().map_err(|error| Failure::cannot("write", &theirs, error))
    }

    /// The files that rustc made on the way, for each of the crate's codegen units.
    fn temporaries(&self) -> Vec<PathBuf> {
        let prefix = format!("{}.", self.unit.stem);
        let mut files = files_in(&self.unit.folder).unwrap_or_default();
        files
            .retain(|file| file_name(file).strip_prefix(&prefix).is_some_and(|rest| rest.contains(".rcgu.")));
        files
    }

    /// What cannot be removed takes up room, and does no other harm.
    fn remove_temporaries(&self) {
        let is_asked_for = |file: &PathBuf| file.extension().is_some_and(|kind| kind == "s" || kind == "ll");
        for file in self.temporaries().iter().filter(|file| !is_asked_for(file)) {
            let _ = fs::remove_file(file);
        }
    }

    /// Their names do not tell whose they are, so no rustc may be at work in this folder.
    fn remove_temporary_folders(&self) {
        for path in files_in(&self.unit.folder).unwrap_or_default() {
            let name = file_name(&path);
            let random = name.strip_prefix("rustc").or(name.strip_prefix("rmeta")).unwrap_or_default();
            if random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric()) && path.is_dir() {
                let _ = fs::remove_dir_all(path);
            }
        }
    }

    fn say(&self, messages: &str) {
        if !messages.is_empty() && append(&self.scratch.join(MESSAGES), messages).is_err() {
            output::tell(messages.trim_end());
        }
    }
}

fn shared_lock(folder: &Path) -> io::Result<File> {
    let lock = File::open(folder)?;
    lock.lock_shared()?;
    Ok(lock)
}

fn append(file: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).create(true).open(file)?.write_all(text.as_bytes())
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        files.push(entry?.path());
    }
    files.sort();
    Ok(files)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
