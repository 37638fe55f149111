//! What LLVM makes of many cuts at once: its own result, and machine code.

use serde::Serialize;

use super::{module_text, size};
use crate::Module;
use crate::ir::Function;
use crate::lab::llvm::ToolError;
use crate::lab::machine::{Llc, instructions};
use crate::lab::opt::Opt;
use crate::parallel;

/// `opt` marks the calls that a cut adds as tail calls, which would be a gain that the original does not offer.
pub const LLC_FLAGS: [&str; 1] = ["-disable-tail-calls"];

/// The most functions in one run of `opt`: enough to make its start negligible, while many cuts still spread
/// over the cores.
const BATCH: usize = 1000;

/// The machine code of one function.
#[derive(Clone, Serialize)]
pub struct Code {
    pub bytes: u64,
    pub instructions: usize,
    pub assembly: String,
}

/// What `opt` makes of one cut.
#[derive(Clone)]
pub struct OptResult {
    /// As a cut of its own.
    pub text: String,
    pub size: usize,
}

/// There is nothing for a cut on which the pipeline crashes.
pub fn after_opt(
    opt: &Opt,
    pipeline: &str,
    target: &str,
    cuts: &[&str],
) -> Result<Vec<Option<OptResult>>, ToolError> {
    let run = |module: &str, names: &[String]| {
        let output = opt.run(pipeline, module).1?.output;
        let module = Module::read(output).map_err(|error| ToolError::Refused(error.to_string()))?;
        let mut functions = module.ir.functions.iter().peekable();
        let results = names.iter().map(|name| {
            let func = functions.next_if(|func| module.name(func.global) == name)?;
            Some(OptResult { text: as_cut(&module, func), size: size(func) })
        });
        Ok(results.collect())
    };
    let batches: Vec<&[&str]> = cuts.chunks(BATCH).collect();
    Ok(parallel::try_map(&batches, |batch| together(target, batch, &run))?.concat())
}

/// The text of a result of `opt` as a cut of its own, without its link to the attributes of its module.
fn as_cut(module: &Module, func: &Function) -> String {
    let text = module.function_text(func).replacen(&format!("@{}(", module.name(func.global)), "@cut(", 1);
    let lines = text.lines().filter(|line| !line.starts_with(';')).map(|line| {
        let line = line.split(", !").next().unwrap_or(line);
        let is_group =
            |word: &str| word.strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok());
        let words = line.split(' ').filter(|word| !is_group(word) && *word != "local_unnamed_addr");
        words.collect::<Vec<_>>().join(" ") + "\n"
    });
    lines.collect()
}

/// There is none for a cut on which `llc` crashes.
pub fn machine_code(llc: &Llc, target: &str, cuts: &[&str]) -> Result<Vec<Option<Code>>, ToolError> {
    together(target, cuts, &|module, names| {
        let (bytes, assembly) = (llc.bytes(module, &LLC_FLAGS)?, llc.assembly(module, &LLC_FLAGS)?);
        let code = |name: &String| {
            let assembly = assembly.of(name);
            Some(Code {
                bytes: bytes.of(name),
                instructions: instructions(assembly),
                assembly: assembly.to_owned(),
            })
        };
        Ok(names.iter().map(code).collect())
    })
}

type Runner<'a, T> = &'a dyn Fn(&str, &[String]) -> Result<Vec<Option<T>>, ToolError>;

/// Gives a tool one module of all cuts, and their names in it. They are external and do not call each
/// other, so each fares as it would alone. After a crash, the halves are tried.
fn together<T>(target: &str, cuts: &[&str], tool: Runner<T>) -> Result<Vec<Option<T>>, ToolError> {
    if cuts.is_empty() {
        return Ok(Vec::new());
    }
    let names: Vec<_> = (0..cuts.len()).map(|index| format!("cut{index}")).collect();
    let mut definitions = String::new();
    for (text, name) in cuts.iter().zip(&names) {
        definitions += &text.replacen("@cut(", &format!("@{name}("), 1);
        definitions.push('\n');
    }
    match tool(&module_text(target, &definitions), &names) {
        Err(ToolError::Crashed(..)) if cuts.len() > 1 => {
            let (front, back) = cuts.split_at(cuts.len() / 2);
            let mut results = together(target, front, tool)?;
            results.append(&mut together(target, back, tool)?);
            Ok(results)
        }
        Err(trouble @ ToolError::Crashed(..)) => {
            log::error!("LLVM {trouble}, on\n{}", cuts[0]);
            Ok(vec![None])
        }
        outcome => outcome,
    }
}
