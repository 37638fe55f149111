//! What LLVM leaves on the table: eqopt's improvements, as minimal functions that `opt -O2` misses.

mod cut;
mod harvest;
mod shrink;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde::Serialize;

pub use harvest::harvest;
use shrink::{Judge, Miss};

use super::llvm::Trouble;
use super::opt::Opt;
use crate::ir::{Function, Op, Type};
use crate::proof::{Effort, Verdict};
use crate::{Module, Optimizer};

/// A cut around one improvement.
pub struct Sample {
    /// The `target datalayout` line of its module, or nothing.
    layout: String,
    text: String,
    site: Site,
}

#[derive(Clone)]
struct Site {
    file: String,
    function: String,
    /// Whether the improvement lies among the operands of this site, where another site may count it.
    is_indirect: bool,
}

/// Minimal functions that differ only in types, flags and constants.
#[derive(Serialize)]
pub struct Shape {
    /// The instructions saved at all of its sites together.
    pub score: usize,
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
    /// What the validator showed.
    pub validation: String,
    #[serde(skip)]
    layout: String,
}

#[derive(Serialize)]
pub struct Place {
    pub file: String,
    pub function: String,
    pub count: usize,
}

#[derive(Default, Serialize)]
pub struct Findings {
    /// How many changed values were cut out.
    pub examined: usize,
    /// The highest score first.
    pub shapes: Vec<Shape>,
    /// Results of eqopt's that are wrong.
    pub refuted: Vec<Example>,
}

/// One minimal function, validated.
struct Variant {
    outline: Outline,
    example: Example,
    is_refuted: bool,
    sites: Vec<Site>,
}

/// Each instruction's operator, and which earlier-seen value each of its operands is, if no constant.
type Outline = Vec<(Op, Vec<Option<usize>>)>;

pub fn find(
    samples: Vec<Sample>,
    optimizer: &Optimizer,
    opt: &Opt,
    effort: &Effort,
) -> Result<Findings, Trouble> {
    let mut findings = Findings { examined: samples.len(), ..Findings::default() };
    let mut by_layout = IndexMap::<String, IndexMap<String, Vec<Site>>>::new();
    for Sample { layout, text, site } in samples {
        by_layout.entry(layout).or_default().entry(text).or_default().push(site);
    }
    let mut groups = IndexMap::<Outline, Vec<Variant>>::new();
    for (layout, cuts) in by_layout {
        let minimal = Judge::new(optimizer, opt, &layout).shrink(cuts)?.into_par_iter();
        let variants =
            minimal.filter_map(|(text, miss, sites)| Variant::new(&layout, &text, miss, sites, effort));
        for variant in variants.collect::<Vec<_>>() {
            if variant.is_refuted {
                findings.refuted.push(variant.example);
            } else {
                groups.entry(variant.outline.clone()).or_default().push(variant);
            }
        }
    }
    findings.shapes = groups.into_values().map(Shape::new).collect();
    findings.shapes.sort_by_key(|shape| (Reverse(shape.score), shape.example.src.len()));
    Ok(findings)
}

impl Variant {
    fn new(layout: &str, text: &str, miss: Miss, sites: Vec<Site>, effort: &Effort) -> Option<Variant> {
        let read = |definition| Module::read(cut::module_text(layout, definition)).ok();
        let (before, after) = (read(text)?, read(&miss.result)?);
        let verdict = before
            .validate(&after, effort)
            .findings
            .into_iter()
            .find(|finding| finding.name == "cut")?
            .verdict;
        let example = Example {
            saving: miss.saving,
            src: text.replacen("@cut(", "@src(", 1),
            tgt: miss.result.replacen("@cut(", "@tgt(", 1),
            validation: verdict.to_string(),
            layout: layout.to_owned(),
        };
        let is_refuted = matches!(verdict, Verdict::Refuted(_));
        Some(Variant { outline: outline(&before.ir.functions[0]), example, is_refuted, sites })
    }
}

fn outline(func: &Function) -> Outline {
    let mut seen = IndexSet::new();
    let insts = func.all_insts().map(|inst| {
        seen.insert(inst);
        let op = if let Op::Gep(_) = func[inst].op { Op::Gep(Type::void()) } else { func[inst].op };
        let operands = func.operands(inst).iter();
        (
            op,
            operands
                .map(|&operand| func.constant(operand).is_none().then(|| seen.insert_full(operand).0))
                .collect(),
        )
    });
    insts.collect()
}

impl Shape {
    fn new(mut variants: Vec<Variant>) -> Shape {
        variants.sort_by_key(|variant| Reverse(variant.sites.len()));
        let mut sites: Vec<_> = variants
            .iter()
            .flat_map(|variant| variant.sites.iter().map(|site| (site, variant.example.saving)))
            .collect();
        sites.sort_by_key(|(site, _)| site.is_indirect);
        let (mut counts, mut score) = (BTreeMap::<_, usize>::new(), 0);
        for (site, saving) in sites {
            let count = counts.entry((site.file.clone(), site.function.clone())).or_default();
            if !site.is_indirect || *count == 0 {
                *count += 1;
                score += saving;
            }
        }
        let mut places: Vec<_> =
            counts.into_iter().map(|((file, function), count)| Place { file, function, count }).collect();
        places.sort_by_key(|place| Reverse(place.count));
        let frequency = places.iter().map(|place| place.count).sum();
        Shape { score, frequency, example: variants.swap_remove(0).example, places }
    }

    /// A module with `@src` and `@tgt` for Alive2, which says in comments where the shape occurs.
    pub fn pair(&self) -> String {
        let Example { saving, src, tgt, validation, layout } = &self.example;
        let mut comments = format!(
            "Instructions saved: {saving}. Validator: {validation}.\nOccurrences: {}\n",
            self.frequency
        );
        comments.extend(self.places.iter().map(|place| format!("  {place}\n")));
        // A file's name may hold the end of a line, after which the comment must go on.
        let comments: String =
            comments.split_terminator(['\n', '\r']).map(|line| format!("; {line}\n")).collect();
        format!("{comments}\n{}", cut::module_text(layout, &format!("{src}\n{tgt}")))
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} in @{} of {}", self.count, self.function, self.file)
    }
}
