//! What LLVM leaves on the table: eqopt's improvements, as minimal functions that `opt -O2` misses.

mod harvest;
mod judge;
mod lines;
mod report;

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use serde::Serialize;

pub use harvest::harvest;
use judge::judge;
pub use report::Releases;

use super::cut::outcome::{Code, after_opt, machine_code};
use super::cut::read;
use super::cut::shrink::{Gain, Minimal, Origin, shrink};
use super::llvm::Trouble;
use super::machine::Llc;
use super::names::label;
use super::opt::Opt;
use crate::Optimizer;
use crate::ir::{Function, Op, Type};
use crate::proof::{Effort, Verdict, parallel};

/// A cut around one improvement.
pub struct Sample {
    /// The `target` lines of its module, or nothing.
    target: String,
    text: String,
    site: Occurrence,
}

#[derive(Clone)]
struct Occurrence {
    file: String,
    short: String,
    function: String,
    /// In the source program, as `file:line`.
    line: Option<String>,
    /// Whether the improvement lies among the operands of this site, where another site may count it.
    is_indirect: bool,
}

/// Minimal functions that differ only in types, flags and constants.
#[derive(Serialize)]
pub struct Shape {
    /// The instructions saved at all of its sites together.
    pub score: usize,
    /// The same in bytes of machine code, if that was generated.
    pub bytes: Option<u64>,
    pub frequency: usize,
    #[serde(flatten)]
    pub example: Example,
    /// The most frequent first.
    pub places: Vec<Place>,
}

#[derive(Serialize)]
pub struct Example {
    /// In instructions.
    pub saving: usize,
    /// The definitions of `@src` and `@tgt`.
    pub src: String,
    pub tgt: String,
    /// What `opt -O2` makes of `@src`.
    pub llvm: String,
    /// What the validator showed.
    pub validation: String,
    pub machine: Option<Machine>,
    #[serde(skip)]
    target: String,
}

/// The machine code of an example's forms.
#[derive(Serialize)]
pub struct Machine {
    pub llvm: Code,
    pub tgt: Code,
    /// Against `opt`'s result or `@src` itself, whichever is shorter.
    pub bytes_saved: i64,
    pub instructions_saved: i64,
}

#[derive(Serialize)]
pub struct Place {
    pub file: String,
    #[serde(skip)]
    pub short: String,
    pub function: String,
    pub count: usize,
    /// In the source program, as `file:line`.
    pub lines: Vec<String>,
}

/// What findings are judged by.
pub struct Judges<'a> {
    pub opt: &'a Opt,
    pub llc: Option<&'a Llc>,
    pub effort: &'a Effort<'a>,
}

/// Which tool failed, and how.
pub type Failed = (String, Trouble);

#[derive(Default, Serialize)]
pub struct Findings {
    /// How many changed values were cut out.
    pub examined: usize,
    /// Those that are shorter in machine code first, and then by what they save in all their places.
    pub shapes: Vec<Shape>,
    /// How many shapes were dropped, since their machine code is longer.
    pub longer: usize,
    /// Results of eqopt's that are wrong.
    pub refuted: Vec<Example>,
}

/// One minimal function, validated.
struct Variant {
    outline: Outline,
    example: Example,
    is_refuted: bool,
    sites: Vec<Occurrence>,
}

/// Each instruction's operator, and which earlier-seen value each of its operands is, if no constant.
type Outline = Vec<(Op, Vec<Option<usize>>)>;

pub fn find(samples: Vec<Sample>, optimizer: &Optimizer, judges: &Judges) -> Result<Findings, Failed> {
    let mut findings = Findings { examined: samples.len(), ..Findings::default() };
    let mut by_target = IndexMap::<String, IndexMap<String, Vec<Occurrence>>>::new();
    for Sample { target, text, site } in samples {
        by_target.entry(target).or_default().entry(text).or_default().push(site);
    }
    let mut groups = IndexMap::<Outline, Vec<Variant>>::new();
    for (target, cuts) in by_target {
        for variant in judges.variants(optimizer, &target, cuts)? {
            if variant.is_refuted {
                findings.refuted.push(variant.example);
                continue;
            }
            let is_longer = variant.example.machine.as_ref().map_or(judges.llc.is_some(), Machine::is_longer);
            let group = groups.entry(variant.outline.clone()).or_default();
            if !is_longer {
                group.push(variant);
            }
        }
    }
    findings.longer = groups.values().filter(|variants| variants.is_empty()).count();
    findings.shapes = groups.into_values().filter(|variants| !variants.is_empty()).map(Shape::new).collect();
    findings.shapes.sort_by_key(|shape| {
        (Reverse((shape.example.merit(), shape.bytes, shape.score)), shape.example.src.len())
    });
    Ok(findings)
}

impl Judges<'_> {
    fn variants(
        &self,
        optimizer: &Optimizer,
        target: &str,
        cuts: IndexMap<String, Vec<Occurrence>>,
    ) -> Result<Vec<Variant>, Failed> {
        let in_opt = |trouble| (self.opt.candidates[0].name(), trouble);
        let texts: Vec<&str> = cuts.keys().map(String::as_str).collect();
        let minimal =
            shrink(target, &texts, &|cuts| judge(optimizer, self.opt, target, cuts)).map_err(in_opt)?;
        let texts: Vec<&str> = minimal.iter().map(|cut| cut.text.as_str()).collect();
        let theirs = after_opt(self.opt, "O2", target, &texts).map_err(in_opt)?;
        let found: Vec<_> =
            minimal.into_iter().zip(theirs).filter_map(|(cut, theirs)| Some((cut, theirs?.text))).collect();
        let mut code = Vec::new();
        if let Some(llc) = self.llc {
            let mut forms = Vec::new();
            for (cut, theirs) in &found {
                forms.extend_from_slice(&[cut.text.as_str(), theirs, &cut.gain.result]);
            }
            code = machine_code(llc, target, &forms).map_err(|trouble| (llc.tool.name(), trouble))?;
        }

        Ok(parallel::filter_map_indices(found.len(), &|at| {
            let (Minimal { text, gain: Gain { result, saving, .. }, origins }, theirs) = &found[at];
            let mut sites = Vec::new();
            for &Origin { index, is_indirect } in origins {
                sites.extend(cuts[index].iter().map(|site| Occurrence { is_indirect, ..site.clone() }));
            }
            let (before, after) = (read(target, text)?, read(target, result)?);
            let findings = before.validate(&after, self.effort).findings;
            let verdict = findings.into_iter().find(|finding| finding.name == "cut")?.verdict;
            let example = Example {
                saving: *saving,
                src: text.replacen("@cut(", "@src(", 1),
                tgt: result.replacen("@cut(", "@tgt(", 1),
                llvm: theirs.replacen("@cut(", "@src(", 1),
                validation: verdict.to_string(),
                machine: code.as_chunks().0.get(at).and_then(Machine::new),
                target: target.to_owned(),
            };
            let is_refuted = matches!(verdict, Verdict::Refuted(_));
            Some(Variant { outline: outline(&before.ir.functions[0]), example, is_refuted, sites })
        }))
    }
}

impl Machine {
    /// From the code of the cut, of `opt`'s result and of eqopt's.
    fn new(forms: &[Option<Code>; 3]) -> Option<Machine> {
        let [Some(src), Some(llvm), Some(tgt)] = forms.clone() else { return None };
        let bytes_saved = src.bytes.min(llvm.bytes) as i64 - tgt.bytes as i64;
        let instructions_saved = src.instructions.min(llvm.instructions) as i64 - tgt.instructions as i64;
        Some(Machine { llvm, tgt, bytes_saved, instructions_saved })
    }

    fn is_longer(&self) -> bool {
        self.bytes_saved < 0 || self.instructions_saved < 0
    }
}

impl Example {
    /// In how many of bytes and instructions its machine code is shorter. A gain in bytes alone may be
    /// luck in the choice of registers.
    fn merit(&self) -> usize {
        let Some(machine) = &self.machine else { return 0 };
        usize::from(machine.bytes_saved > 0) + usize::from(machine.instructions_saved > 0)
    }
}

fn outline(func: &Function) -> Outline {
    let mut seen = IndexSet::new();
    let insts = func.all_insts().map(|inst| {
        seen.insert(inst);
        let op = if let Op::Gep(_) = func[inst].op { Op::Gep(Type::void()) } else { func[inst].op };
        let number = |&operand| func.constant(operand).is_none().then(|| seen.insert_full(operand).0);
        (op, func.operands(inst).iter().map(number).collect())
    });
    insts.collect()
}

impl Shape {
    fn new(mut variants: Vec<Variant>) -> Shape {
        variants.sort_by_key(|variant| Reverse((variant.example.merit(), variant.sites.len())));
        // An indirect site counts only in a function that has no other, so the direct ones come first.
        let mut sites = Vec::new();
        for is_indirect in [false, true] {
            for variant in &variants {
                let own = variant.sites.iter().filter(|site| site.is_indirect == is_indirect);
                sites.extend(own.map(|site| (site, &variant.example)));
            }
        }
        let (mut places, mut score, mut bytes) = (IndexMap::new(), 0, None);
        for (Occurrence { file, short, function, line, is_indirect }, example) in sites {
            let place = places.entry((file, function)).or_insert_with(|| Place {
                file: file.clone(),
                short: short.clone(),
                function: function.clone(),
                count: 0,
                lines: Vec::new(),
            });
            if !is_indirect || place.count == 0 {
                place.count += 1;
                place.lines.extend(line.clone().filter(|line| !place.lines.contains(line)));
                score += example.saving;
                if let Some(machine) = &example.machine {
                    *bytes.get_or_insert(0) += machine.bytes_saved.unsigned_abs();
                }
            }
        }
        let mut places: Vec<_> = places.into_values().collect();
        places.sort_by(|a, b| (b.count, &a.file, &a.function).cmp(&(a.count, &b.file, &b.function)));
        let frequency = places.iter().map(|place| place.count).sum();
        Shape { score, bytes, frequency, example: variants.swap_remove(0).example, places }
    }
}

impl Place {
    fn label(&self) -> String {
        label(&self.function)
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} in {} of {}", self.count, self.label(), self.short)?;
        self.lines.iter().try_for_each(|line| write!(f, ", {line}"))
    }
}
