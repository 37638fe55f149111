//! eqopt's result beside LLVM's, function by function.

use std::cmp::{Ordering, Reverse};
use std::time::Instant;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::llvm::ToolError;
use super::machine::{Assembly, Bytes, Llc};
use super::{Milliseconds, Size};
use crate::egraph::Recording;

use crate::parallel;
use crate::pipeline::{FunctionReport, Watch};
use crate::{Module, Optimized, Optimizer};

/// What eqopt is compared with.
pub struct Reference {
    /// The name of the program, or of the file that held the result.
    pub name: String,
    /// The result, or what befell the program.
    pub result: Result<Module, String>,
    pub time: Option<Milliseconds>,
}

#[derive(Serialize)]
pub struct FileComparison {
    pub reference: String,
    /// Why there is no result of LLVM's: it crashed or hung.
    pub trouble: Option<String>,
    #[serde(flatten)]
    pub totals: Totals,
    pub functions: Vec<FunctionComparison>,
}

/// Its bytes are those of whole sections, with the padding between functions.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub input: Size,
    pub llvm: Option<Size>,
    pub eqopt: Size,
    /// Wall-clock times, with reading and printing.
    pub llvm_ms: Option<Milliseconds>,
    pub eqopt_ms: Milliseconds,
    pub wins: usize,
    pub ties: usize,
    pub losses: usize,
}

#[derive(Serialize)]
pub struct FunctionComparison {
    pub name: String,
    /// Absent, like `llvm`, if LLVM's result has no such function.
    pub verdict: Option<Verdict>,
    pub input: Size,
    pub llvm: Option<Size>,
    pub eqopt: Size,
    pub eqopt_ms: Milliseconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Detail>,
}

/// For eqopt: by the bytes of machine code if that was generated, or else by the number of instructions.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Win,
    Tie,
    Loss,
}

#[derive(Serialize)]
pub struct Detail {
    pub input: String,
    pub llvm: String,
    pub eqopt: String,
    /// The rules and the steps of graph passes that had a part in the result, and how often.
    pub rules: Vec<(String, usize)>,
    /// LLVM's, then eqopt's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assembly: Option<[String; 2]>,
}

/// Which functions are shown in detail.
#[derive(Clone, Copy)]
pub enum Shown<'a> {
    None,
    Named(&'a str),
    All,
}

/// Also gives eqopt's result, for the notes on it.
pub fn compare(
    input: &Module,
    reference: Reference,
    optimizer: &Optimizer,
    llc: Option<&Llc>,
    shown: Shown,
) -> Result<(FileComparison, Optimized), ToolError> {
    let start = Instant::now();
    let mut ours = optimizer.optimize(input.original());
    std::hint::black_box(ours.to_string());
    let eqopt_ms = start.elapsed().into();
    let times: FxHashMap<_, _> =
        ours.report.functions.iter().map(|report| (report.global, report.time())).collect();
    // Tracing rules takes time, so it is not part of the run that is timed.
    if !matches!(shown, Shown::None) {
        ours = optimizer.watch(input.original(), &Watch { level: Recording::Rules, ..Watch::default() });
    }
    let reports: FxHashMap<_, _> =
        ours.report.functions.iter().map(|report| (report.global, report)).collect();

    let theirs = reference.result.as_ref().ok();
    let is_shown = input.ir.functions.iter().any(|func| shown.includes(input.name(func.global)));
    let llc = if is_shown || !matches!(shown, Shown::Named(_)) { llc } else { None };
    let code = match (llc, theirs) {
        (Some(llc), Some(theirs)) => Some(generate(llc, [theirs, &ours.module], is_shown)?),
        _ => None,
    };
    let [their_bytes, our_bytes] = [0, 1].map(|side| code.as_ref().map(|code| &code[side].0));
    let before = Size::of_each(input, &optimizer.costs, None);
    let after = Size::of_each(&ours.module, &optimizer.costs, our_bytes);
    let their_sizes = theirs.map(|theirs| Size::of_each(theirs, &optimizer.costs, their_bytes));
    let mut counterparts = FxHashMap::default();
    if let Some((module, sizes)) = theirs.zip(their_sizes.as_ref()) {
        for (func, &size) in module.ir.functions.iter().zip(sizes) {
            counterparts.insert(module.name(func.global), (module, func, size));
        }
    }

    let functions = parallel::map_indices(input.ir.functions.len(), &|index| {
        let func = &input.ir.functions[index];
        let name = input.name(func.global);
        let counterpart = counterparts.get(name);
        let llvm = counterpart.map(|&(.., size)| size);
        let detail = shown.includes(name).then(|| Detail {
            input: input.function_text(func),
            llvm: counterpart.map(|(module, func, _)| module.function_text(func)).unwrap_or_default(),
            eqopt: ours.module.function_text(&ours.module.ir.functions[index]),
            rules: reports
                .get(&func.global)
                .map(|report| contributions(report, optimizer))
                .unwrap_or_default(),
            assembly: code
                .as_ref()
                .map(|code| code.each_ref().map(|(_, assembly)| assembly.of(name).to_owned())),
        });
        FunctionComparison {
            name: name.to_owned(),
            verdict: llvm.map(|llvm| Verdict::between(after[index], llvm)),
            input: before[index],
            llvm,
            eqopt: after[index],
            eqopt_ms: times.get(&func.global).copied().unwrap_or_default().into(),
            detail,
        }
    });

    let count = |verdict| functions.iter().filter(|function| function.verdict == Some(verdict)).count();
    let total = |sizes: Vec<Size>, bytes: Option<&Bytes>| {
        sizes.into_iter().sum::<Size>().with_bytes(bytes.map(|bytes| bytes.text))
    };
    let totals = Totals {
        input: total(before, None),
        llvm: their_sizes.map(|sizes| total(sizes, their_bytes)),
        eqopt: total(after, our_bytes),
        llvm_ms: reference.time,
        eqopt_ms,
        wins: count(Verdict::Win),
        ties: count(Verdict::Tie),
        losses: count(Verdict::Loss),
    };
    Ok((
        FileComparison { reference: reference.name, trouble: reference.result.err(), totals, functions },
        ours,
    ))
}

/// Runs `llc` on both modules at once.
fn generate(
    llc: &Llc,
    modules: [&Module; 2],
    with_assembly: bool,
) -> Result<[(Bytes, Assembly); 2], ToolError> {
    let generate = |text: &str| -> Result<_, ToolError> {
        Ok((
            llc.bytes(text, &[])?,
            if with_assembly { llc.assembly(text, &[])? } else { Assembly::default() },
        ))
    };
    let [first, second] = modules.map(Module::to_string);
    std::thread::scope(|scope| {
        let other = scope.spawn(|| generate(&second));
        Ok([generate(&first)?, other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?])
    })
}

fn contributions(report: &FunctionReport, optimizer: &Optimizer) -> Vec<(String, usize)> {
    let mut used = Vec::new();
    for (&rule, record) in &report.record.rules {
        used.push((optimizer.rules.0[rule].name.to_string(), record.used));
    }
    for (&step, &count) in &report.journal.counts {
        used.push((step.to_owned(), count));
    }
    used.retain(|&(_, count)| count > 0);
    used.sort_by_key(|&(_, count)| Reverse(count));
    used
}

impl Totals {
    /// Over the files for which there are two results.
    pub fn sum(files: &[&FileComparison]) -> Totals {
        let mut sum =
            Totals { llvm: Some(Size::default()), llvm_ms: Some(Milliseconds(0.0)), ..Totals::default() };
        for FileComparison { totals, .. } in files {
            let Some(llvm) = totals.llvm else { continue };
            sum = Totals {
                input: sum.input + totals.input,
                llvm: sum.llvm.map(|so_far| so_far + llvm),
                eqopt: sum.eqopt + totals.eqopt,
                llvm_ms: sum.llvm_ms.zip(totals.llvm_ms).map(|(so_far, more)| so_far + more),
                eqopt_ms: sum.eqopt_ms + totals.eqopt_ms,
                wins: sum.wins + totals.wins,
                ties: sum.ties + totals.ties,
                losses: sum.losses + totals.losses,
            };
        }
        sum
    }
}

impl FunctionComparison {
    /// By how many bytes or instructions eqopt's result is the larger.
    pub fn gap(&self) -> Option<i64> {
        Some(gap(self.eqopt, self.llvm?))
    }
}

fn gap(eqopt: Size, llvm: Size) -> i64 {
    let (ours, theirs) = eqopt.bytes.zip(llvm.bytes).unwrap_or((eqopt.instructions, llvm.instructions));
    ours as i64 - theirs as i64
}

impl Verdict {
    fn between(eqopt: Size, llvm: Size) -> Verdict {
        match gap(eqopt, llvm).cmp(&0) {
            Ordering::Less => Verdict::Win,
            Ordering::Equal => Verdict::Tie,
            Ordering::Greater => Verdict::Loss,
        }
    }
}

impl Shown<'_> {
    fn includes(self, name: &str) -> bool {
        match self {
            Shown::None => false,
            Shown::Named(wanted) => super::is_named(name, wanted),
            Shown::All => true,
        }
    }
}
