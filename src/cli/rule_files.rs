//! Adding rules from files, for `--rules` and for the commands that take such files.

use std::path::PathBuf;

use super::failure::{Failure, name};
use super::table::counted;
use super::{input, output};
use crate::Rules;
use crate::proof::rules::Admission;
use crate::proof::smt::Solver;
use crate::rules::{Rule, check_distinct};

/// Adds the rules of these files and directories. With `check`, a refuted one is an error, and a
/// note tells of those that are not proved.
pub fn add_files(rules: &mut Rules, paths: &[PathBuf], check: bool) -> Result<(), Failure> {
    if !check || paths.is_empty() {
        return add_each(rules, paths, None);
    }
    let mut admission = Admission::new(Solver::find(None).map_err(Failure::new)?);
    add_each(rules, paths, Some(&mut admission))?;
    let Some(first) = admission.unproved.first() else { return Ok(()) };
    let count = counted(admission.unproved.len(), "added rule");
    output::note(match &admission.solver_trouble {
        _ if !admission.has_solver() => format!("no z3 is on PATH, so {count} could be only tested"),
        Some(error) => format!("{error}; {count} could be only tested"),
        None => format!(
            "{count} could be only tested at 32 bits, such as `{first}`; `eqopt rules check` tries for longer"
        ),
    });
    Ok(())
}

fn add_each(
    rules: &mut Rules,
    paths: &[PathBuf],
    mut admission: Option<&mut Admission>,
) -> Result<(), Failure> {
    for path in input::expand(paths, &["rules"])? {
        let known = rules.0.len();
        let check =
            |added: &mut [Rule]| admission.as_mut().map_or(Ok(()), |admission| admission.check(added));
        let added = rules.add_checked_by(&name(&path), &input::text(&path)?, check);
        added.map_err(|error| Failure::in_file(&path, error))?;
        if let Err(repeat) = check_distinct(&rules.0[..known], &rules.0[known..]) {
            output::note(format_args!("{}:{}: {}", name(&path), repeat.line, repeat.message));
        }
    }
    Ok(())
}
