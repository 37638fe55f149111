//! Long options with one dash, as `opt` takes them.

use std::ffi::OsString;

use clap::Command;
use clap::error::ErrorKind;

use crate::pipeline::Schedule;

/// Turns `-passes=LIST` into `--passes=LIST`, and so for every long option of `command`. A word that
/// looks like another long option is refused, where clap would read it as a short one with a value.
pub fn doubled(mut args: Vec<OsString>, command: &mut Command) -> Result<Vec<OsString>, clap::Error> {
    for arg in args.iter_mut().skip(1).take_while(|arg| *arg != "--") {
        let spelled = arg.to_string_lossy();
        let Some(option) = spelled.strip_prefix('-') else { continue };
        let name = option.split_once('=').map_or(option, |(name, _)| name);
        let is_known = matches!(name, "help" | "version") || has_option(command, name);
        if !is_known && !looks_long(name) {
            continue;
        }
        if !is_known && name.starts_with('o') {
            let message = format!("there is no option `-{name}`; to name an output file, write `-o FILE`");
            return Err(command.error(ErrorKind::UnknownArgument, message));
        }
        let mut long = OsString::from("-");
        long.push(&arg);
        *arg = long;
    }
    Ok(args)
}

fn has_option(command: &Command, name: &str) -> bool {
    let is_named = |argument: &clap::Arg| {
        argument.get_long() == Some(name) || argument.get_all_aliases().unwrap_or_default().contains(&name)
    };
    command.get_arguments().any(is_named) || command.get_subcommands().any(|inner| has_option(inner, name))
}

/// Whether a word is no short option with its value attached, as are `j4`, `O3`, `pdse`, `o-` and `oout.ll`.
fn looks_long(name: &str) -> bool {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')) {
        return false;
    }
    match name.split_at_checked(1) {
        None | Some(("-", _) | (_, "") | ("o", "-")) => false,
        Some(("S" | "q", more)) => looks_long(more),
        Some(("j", count)) => !count.bytes().all(|byte| byte.is_ascii_digit()),
        Some(("O", level)) => level.len() > 1,
        Some(("p", passes)) => passes.parse::<Schedule>().is_err(),
        Some(_) => true,
    }
}
