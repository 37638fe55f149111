//! What was shown of a rule, and the words for it.

use std::fmt;

use serde::Serialize;

use super::claim::{Claim, Input, Meaning, SideNodes};
use super::run::{Evaluation, Run};
use crate::ir::{Flags, Int};
use crate::semantics::Scalar;

#[derive(Clone, Debug)]
pub enum Verdict {
    /// Nothing refutes it.
    Checked(Evidence),
    ProvedOverReals,
    UndecidedOverReals,
    /// It names a function, of which nothing is known.
    Assumed,
    /// It is written in Rust, and had a part in so many of so many results that were validated.
    Native {
        contributed: usize,
        validated: usize,
    },
    /// It is written in Rust, and had a part in a wrong result. The text says which.
    Suspect(String),
    /// No choice of types fits all of its casts and literals.
    NoTypes,
    /// Its conditions held at none of the types that were tried.
    NeverApplies {
        proved: bool,
    },
    Refuted(Counterexample),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Proved,
    /// Proved at narrow types only, though it applies at wider ones.
    Narrow,
    Assumed,
    Tested,
    Undecided,
    Refuted,
}

/// The lists hold choices of types at which the rule applies, from narrow to wide.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub status: Status,
    /// Shown for all inputs, among those that a solver is asked about.
    pub proved: Vec<Vec<Scalar>>,
    /// Neither proved nor refuted in time.
    pub undecided: Vec<Vec<Scalar>>,
    pub exhausted: Vec<Vec<Scalar>>,
    pub sampled: Vec<Vec<Scalar>>,
    pub samples: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Counterexample {
    /// Each variable with its type and value, and any flags behind `same`.
    pub inputs: Vec<String>,
    pub left: String,
    pub right: String,
    /// The left side could give other values too, but none that agrees.
    pub left_varies: bool,
    pub over_reals: bool,
    /// It is written as an identity, and would hold with `=>`.
    pub holds_as_refinement: bool,
    /// The type of each sort.
    #[serde(skip)]
    pub types: Vec<Scalar>,
    /// The bits of each variable, or of its first part.
    #[serde(skip)]
    pub values: Vec<Int>,
}

impl Status {
    pub const ALL: [Status; 6] =
        [Status::Proved, Status::Narrow, Status::Assumed, Status::Tested, Status::Undecided, Status::Refuted];
}

impl Verdict {
    pub fn status(&self) -> Status {
        match self {
            Verdict::Checked(evidence) => evidence.status,
            Verdict::ProvedOverReals => Status::Proved,
            Verdict::Assumed => Status::Assumed,
            Verdict::Native { .. } => Status::Tested,
            Verdict::UndecidedOverReals | Verdict::NoTypes | Verdict::NeverApplies { .. } => {
                Status::Undecided
            }
            Verdict::Refuted(_) | Verdict::Suspect(_) => Status::Refuted,
        }
    }
}

impl Counterexample {
    pub(super) fn new(claim: &Claim, values: &[Int]) -> Counterexample {
        let mut inputs = Vec::new();
        for (at, (input, &value)) in claim.inputs.iter().zip(values).enumerate() {
            match input.meaning {
                Meaning::Variable(index) => {
                    let is_poison = at > 0
                        && claim.inputs[at - 1].meaning == Meaning::Poison(index)
                        && values[at - 1].is_one();
                    let value = if is_poison { "poison".into() } else { show(input.ty, value) };
                    let count = |inputs: &[Input]| {
                        inputs.iter().filter(|other| other.meaning == input.meaning).count()
                    };
                    let part = if count(&claim.inputs) > 1 {
                        format!("[{}]", count(&claim.inputs[..at]))
                    } else {
                        String::new()
                    };
                    inputs.push(format!(
                        "{}{part} = {} {value}",
                        claim.rewrite.variables[index].name, input.ty
                    ));
                }
                Meaning::Flag(flag) if value.is_one() => {
                    let keyword = Flags::KEYWORDS.iter().find(|(_, flags)| *flags - Flags::NUSW == flag);
                    inputs.push(format!("same = {}", keyword.map_or("edge", |(keyword, _)| keyword)));
                }
                _ => {}
            }
        }

        let mut run = Run::new(claim, &Int::zero);
        run.inputs.copy_from_slice(values);
        let (_, right, left) = (run.premise(), run.right(), run.left());
        let part = |&node: &usize| match (claim.nodes[node].ty, run.outcome(node)) {
            (_, outcome) if outcome.poison.is_one() => "poison".to_owned(),
            (ty, outcome) => format!("{ty} {}", show(ty, outcome.bits)),
        };
        let describe = |outcome: Evaluation<Int>, side: &SideNodes| match &side.parts[..] {
            _ if outcome.undefined.is_one() => "undefined behaviour".to_owned(),
            [only] => part(only),
            parts => format!("<{}>", parts.iter().map(part).collect::<Vec<_>>().join(", ")),
        };
        Counterexample {
            inputs,
            left: describe(left, &claim.left),
            right: describe(right, &claim.right),
            left_varies: run.choices_seen.contains(&true),
            over_reals: false,
            holds_as_refinement: false,
            types: claim.types.clone(),
            values: claim.values_of_variables(values),
        }
    }
}

fn show(ty: Scalar, bits: Int) -> String {
    match ty {
        Scalar::Int(width) if width > 1 && bits.is_negative() => {
            format!("{bits} (unsigned {})", bits.unsigned())
        }
        Scalar::Int(_) => bits.to_string(),
        Scalar::Float(format) => {
            let value = format.approximate(bits);
            let is_exact = !value.is_nan() && format.exactly(value) == Some(bits);
            if is_exact { format!("{value:?}") } else { format!("{value:?} (bits {:#x})", bits.unsigned()) }
        }
        Scalar::Pointer(width) => {
            let provenance =
                ["no object", "an integer", "object A", "object B"][bits.lshr(width).unsigned() as usize];
            format!("{} (derived from {provenance})", bits.zext(width).unsigned())
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(["proved", "narrow", "assumed", "tested", "undecided", "refuted"][*self as usize])
    }
}

/// One line, but for a refutation.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::Checked(evidence) => evidence.fmt(f),
            Verdict::ProvedOverReals => f.write_str("proved over the reals, as its fast-math flags allow"),
            Verdict::UndecidedOverReals => f.write_str("neither proved nor refuted over the reals"),
            Verdict::Native { contributed, validated } => {
                write!(f, "written in Rust; had a part in {contributed} of {validated} validated results")
            }
            Verdict::Suspect(flaw) => write!(f, "written in Rust; had a part in {flaw}"),
            Verdict::Assumed => f.write_str("it is about a function that it calls, and is taken on trust"),
            Verdict::NoTypes => f.write_str("it can never apply: no types fit its casts and literals"),
            Verdict::NeverApplies { proved: true } => f.write_str("its condition can never hold"),
            Verdict::NeverApplies { proved: false } => {
                f.write_str("its condition held on no input that was tried, and perhaps can never hold")
            }
            Verdict::Refuted(counterexample) => counterexample.fmt(f),
        }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let label = |types: &Vec<Scalar>| types.iter().map(Scalar::to_string).collect::<Vec<_>>().join("/");
        let list = |instances: &[Vec<Scalar>]| {
            instances.chunk_by(PartialEq::eq).map(|alike| label(&alike[0])).collect::<Vec<_>>().join(" ")
        };
        let span = |instances: &[Vec<Scalar>]| match instances {
            [first, _, _, .., last] => {
                format!("{} types from {} to {}", instances.len(), label(first), label(last))
            }
            _ => list(instances),
        };
        let parts = [
            (
                if self.status == Status::Narrow { "proved only at" } else { "proved at" }.to_owned(),
                list(&self.proved),
            ),
            ("undecided at".to_owned(), list(&self.undecided)),
            ("exhaustive at".to_owned(), span(&self.exhausted)),
            (format!("tested on {} inputs at", self.samples), span(&self.sampled)),
        ];
        let parts = parts
            .iter()
            .filter(|(_, types)| !types.is_empty())
            .map(|(what, types)| format!("{what} {types}"));
        f.write_str(&parts.collect::<Vec<_>>().join("; "))
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.over_reals {
            "the sides differ even over the reals"
        } else {
            "the sides differ"
        })?;
        if !self.inputs.is_empty() {
            write!(f, "\n  with   {}", self.inputs.join(", "))?;
        }
        let others = if self.left_varies { ", and no other choice agrees either" } else { "" };
        write!(f, "\n  left   {}{others}\n  right  {}", self.left, self.right)?;
        if self.holds_as_refinement {
            f.write_str("\n  It is right only as a refinement: use `=>` in place of `=`.")?;
        }
        Ok(())
    }
}
