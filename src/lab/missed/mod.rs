//! What LLVM leaves on the table: eqopt's improvements, as minimal functions that `opt -O2` misses.

mod harvest;
mod judge;
mod lines;
mod report;
mod shape;

use std::cmp::Reverse;

use indexmap::IndexMap;

use serde::Serialize;

use harvest::Sample;
pub use harvest::harvest;
use judge::judge;
pub use report::Releases;
pub use shape::{MachineCode, Reproducer, Shape};
use shape::{Occurrence, Skeleton, Variant, skeleton};

use super::cut::outcome::{after_opt, machine_code};
use super::cut::read;
use super::cut::shrink::{Ancestor, Gain, Minimal, shrink};
use super::llvm::ToolError;
use super::machine::Llc;

use super::opt::Opt;
use crate::Optimizer;

use crate::parallel;
use crate::proof::{Effort, Verdict};

/// What findings are judged by.
pub struct Judges<'a> {
    pub opt: &'a Opt,
    pub llc: Option<&'a Llc>,
    pub effort: &'a Effort<'a>,
}

/// Which tool failed, and how.
pub type ToolFailure = (String, ToolError);

#[derive(Default, Serialize)]
pub struct Findings {
    /// How many changed values were cut out.
    pub examined: usize,
    /// Those that are shorter in machine code first, and then by what they save in all their places.
    pub shapes: Vec<Shape>,
    /// How many shapes were dropped, since their machine code is longer.
    pub longer: usize,
    /// Results of eqopt's that are wrong.
    pub refuted: Vec<Reproducer>,
}

pub fn find(samples: Vec<Sample>, optimizer: &Optimizer, judges: &Judges) -> Result<Findings, ToolFailure> {
    let mut findings = Findings { examined: samples.len(), ..Findings::default() };
    let mut by_target = IndexMap::<String, IndexMap<String, Vec<Occurrence>>>::new();
    for Sample { target, text, site } in samples {
        by_target.entry(target).or_default().entry(text).or_default().push(site);
    }
    let mut groups = IndexMap::<Skeleton, Vec<Variant>>::new();
    for (target, cuts) in by_target {
        for variant in judges.variants(optimizer, &target, cuts)? {
            if variant.is_refuted {
                findings.refuted.push(variant.example);
                continue;
            }
            let is_longer =
                variant.example.machine.as_ref().map_or(judges.llc.is_some(), MachineCode::is_longer);
            let group = groups.entry(variant.skeleton.clone()).or_default();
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
    ) -> Result<Vec<Variant>, ToolFailure> {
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
            for &Ancestor { index, is_indirect } in origins {
                sites.extend(cuts[index].iter().map(|site| Occurrence { is_indirect, ..site.clone() }));
            }
            let (before, after) = (read(target, text)?, read(target, result)?);
            let findings = before.validate(&after, self.effort).findings;
            let verdict = findings.into_iter().find(|finding| finding.name == "cut")?.verdict;
            let example = Reproducer {
                saving: *saving,
                src: text.replacen("@cut(", "@src(", 1),
                tgt: result.replacen("@cut(", "@tgt(", 1),
                llvm: theirs.replacen("@cut(", "@src(", 1),
                validation: verdict.to_string(),
                machine: code.as_chunks().0.get(at).and_then(MachineCode::new),
                target: target.to_owned(),
            };
            let is_refuted = matches!(verdict, Verdict::Refuted(_));
            Some(Variant { skeleton: skeleton(&before.ir.functions[0]), example, is_refuted, sites })
        }))
    }
}
