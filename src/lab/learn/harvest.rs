//! The input: how each function stands against the teacher, and the cuts of it that the teacher is asked about.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::example::{Example, Occurrence, draft_between};
use super::gap::{InstructionCounts, Obstacle};
use super::lift::can_lift;
use super::teacher::Teacher;
use crate::analysis::dominators::Dominators;
use crate::egraph::Recording;
use crate::ir::{Context, Family, Function, Global, Value};
use crate::lab::cut::{Cut, nearest, size};
use crate::lab::llvm::ToolError;
use crate::lab::opt::without_optnone;
use crate::lab::{Size, applied_rules};
use crate::parallel;
use crate::pipeline::Watch;
use crate::{Module, Optimized, Optimizer, edit};

/// The most instructions of a cut for `opt`. It is shrunk later, so it is large enough to hold a whole fold
/// with its surroundings.
const FOR_OPT: usize = 14;
/// One for the search is not shrunk, and must come down to two new operators, which a larger one seldom does.
const FOR_SEARCH: usize = 5;

/// One file.
pub struct InputFile {
    module: Module,
    pub(super) functions: IndexMap<Global, Standing>,
    /// The cuts that no one has taken yet.
    pub(super) cuts: Vec<(String, Global)>,
    /// The examples that the file spells out.
    pub(super) examples: Vec<Example>,
}

pub(super) struct Standing {
    /// eqopt's result without the learned rules, and as of the last trial.
    pub before: Size,
    pub now: Size,
    pub counts: InstructionCounts,
    /// The rules that applied in the last trial, by their places among the learned ones.
    pub rules: Vec<usize>,
    /// The teacher's result, if it has one for the whole function.
    pub goal: Option<InstructionCounts>,
    /// What the examples from it save, which stands in for that.
    pub found: usize,
    /// What has stopped the learning from one of its cuts.
    pub obstacle: Option<Obstacle>,
    /// Whether it is an example as it stands, and so is not cut.
    is_given: bool,
}

/// Whether it has a function that is neither side of an example.
pub fn needs_teacher(module: &Module) -> bool {
    2 * pairs(module).len() < module.ir.functions.len()
}

fn by_name(module: &Module) -> FxHashMap<&str, &Function> {
    module.ir.functions.iter().map(|func| (module.name(func.global), func)).collect()
}

/// Each `@src` with its `@tgt`. As for Alive2, the two names may go on in the same way.
fn pairs(module: &Module) -> Vec<(&Function, &Function)> {
    let by_name = by_name(module);
    let target_of = |func: &Function| {
        by_name.get(format!("tgt{}", module.name(func.global).strip_prefix("src")?).as_str())
    };
    module.ir.functions.iter().filter_map(|func| Some((func, *target_of(func)?))).collect()
}

impl InputFile {
    /// Also gives eqopt's result, for the notes on it.
    pub fn new(
        module: Module,
        student: &Optimizer,
        teacher: &Teacher,
    ) -> Result<(InputFile, Optimized), ToolError> {
        let taught = match teacher {
            Teacher::Opt(opt, pipeline) if needs_teacher(&module) => {
                let text = module.source.text();
                let text = if student.ignore_optnone { without_optnone(text) } else { text.to_owned() };
                let output = opt.run(pipeline, &text).1?.output;
                Some(Module::read(output).map_err(|error| ToolError::Refused(error.to_string()))?)
            }
            _ => None,
        };
        let theirs = if let Teacher::Saved(saved) = teacher { Some(&**saved) } else { taught.as_ref() };
        let (counterparts, pairs) = (theirs.map(by_name).unwrap_or_default(), pairs(&module));

        let optimized = student.optimize(module.original());
        let results = results(&optimized);
        let (text, mut functions, mut examples) =
            (Arc::<str>::from(module.source.text()), IndexMap::new(), Vec::new());
        for func in
            module.ir.functions.iter().filter(|func| pairs.iter().all(|pair| pair.1.global != func.global))
        {
            let Some(&ours) = results.get(&func.global) else { continue };
            let paired = pairs.iter().find(|pair| pair.0.global == func.global).map(|pair| (&module, pair.1));
            let better = paired.or_else(|| theirs.zip(counterparts.get(module.name(func.global)).copied()));
            let is_given = paired.is_some() || matches!(teacher, Teacher::Saved(_));
            if let Some(better) = better.filter(|better| is_given && size(better.1) < size(ours)) {
                examples.push(Example {
                    module: Arc::clone(&text),
                    function: func.global,
                    draft: draft_between((&module, func), better),
                    goal: size(better.1),
                    saving: size(ours) - size(better.1),
                    occurrences: vec![Occurrence { file: 0, function: func.global }],
                });
            }
            let (before, counts) = (
                Size::of(ours, &optimized.module, &student.costs),
                InstructionCounts::of(&optimized.module, ours),
            );
            let goal = better.map(|(module, func)| InstructionCounts::of(module, func));
            let standing = Standing {
                before,
                now: before,
                counts,
                rules: Vec::new(),
                goal,
                found: 0,
                obstacle: None,
                is_given,
            };
            functions.insert(func.global, standing);
        }
        let mut input = InputFile { module, functions, cuts: Vec::new(), examples };
        input.cuts = input.cut(&input.module, teacher, Standing::is_behind);
        input.cuts.extend(input.cut(&optimized.module, teacher, |_| true));
        Ok((input, optimized))
    }

    /// Optimizes it again, by a student whose rules are learned from the place `first` on, and cuts what they change.
    pub(super) fn try_with(&mut self, student: &Optimizer, first: usize, teacher: &Teacher) {
        let optimized =
            student.watch(self.module.original(), &Watch { level: Recording::Rules, ..Watch::default() });
        let results = results(&optimized);
        for report in &optimized.report.functions {
            if let Some((standing, ours)) =
                self.functions.get_mut(&report.global).zip(results.get(&report.global))
            {
                standing.now = Size::of(ours, &optimized.module, &student.costs);
                standing.counts = InstructionCounts::of(&optimized.module, ours);
                standing.rules = applied_rules(report, first);
            }
        }
        let is_changed = |standing: &Standing| !standing.rules.is_empty();
        self.cuts = self.cut(&optimized.module, teacher, is_changed);
    }

    fn cut(&self, module: &Module, teacher: &Teacher, test: fn(&Standing) -> bool) -> Vec<(String, Global)> {
        let of_each = parallel::filter_map(&module.ir.functions, |func| {
            let standing = self.functions.get(&func.global)?;
            (!standing.is_given && test(standing))
                .then(|| (func.global, cuts(func.clone(), &module.ir.context, teacher)))
        });
        let mut all = Vec::new();
        for (function, texts) in of_each {
            all.extend(texts.into_iter().map(|text| (text, function)));
        }
        all
    }
}

impl Standing {
    fn is_behind(&self) -> bool {
        self.goal.is_some_and(|goal| goal.total < self.counts.total)
    }

    /// Why it is still behind.
    pub fn obstacle(&self) -> Obstacle {
        match (self.goal.map_or(Obstacle::Context, |goal| self.counts.obstacle(goal)), self.obstacle) {
            (Obstacle::Context | Obstacle::Structure, Some(met)) => met,
            (seen, _) => seen,
        }
    }

    /// How many instructions more than the teacher a result of this size has.
    pub fn gap(&self, size: Size) -> usize {
        let goal = match self.goal {
            Some(goal) => goal.total,
            None if self.found == 0 => return 0,
            None => (self.before.instructions as usize).saturating_sub(self.found),
        };
        (size.instructions as usize).saturating_sub(goal)
    }
}

/// Of the functions that eqopt was allowed to change.
fn results(optimized: &Optimized) -> IndexMap<Global, &Function> {
    let worked_on: FxHashSet<Global> =
        optimized.report.functions.iter().map(|report| report.global).collect();
    let functions = optimized.module.ir.functions.iter().filter(|func| worked_on.contains(&func.global));
    functions.map(|func| (func.global, func)).collect()
}

/// For `opt`, few and large ones that cover all terms. For the search, each instruction with more and more of its operands.
fn cuts(mut func: Function, cx: &Context, teacher: &Teacher) -> Vec<String> {
    edit::remove_unreachable(&mut func);
    let (func, mut texts, mut covered) = (&func, Vec::new(), FxHashSet::default());
    let dom = Dominators::new(func);
    let mut write = |root: Value, inside: &IndexSet<Value>| {
        let used_outside =
            inside.iter().copied().filter(|&value| !func.users(value).all(|user| inside.contains(&user)));
        let cut =
            Cut { anchors: used_outside.chain([root]).collect(), inside: inside.iter().copied().collect() };
        texts.extend(cut.write(func, cx, &dom));
    };
    let is_root = |&inst: &Value| can_lift(func, inst) && func[inst].op.family() != Family::Checked;
    for root in func.all_insts().filter(is_root).collect::<Vec<_>>().into_iter().rev() {
        match teacher {
            Teacher::Opt(..) if !covered.contains(&root) => {
                let inside = nearest(func, &[root], FOR_OPT, can_lift);
                write(root, &inside);
                // What lies near the edge of a full cut has lost its operands.
                let whole = if inside.len() < FOR_OPT { inside.len() } else { FOR_OPT / 4 };
                covered.extend(inside.into_iter().take(whole));
            }
            Teacher::Search if func[root].ty.int_width().is_some() => {
                let most = nearest(func, &[root], FOR_SEARCH, can_compute);
                (2..=most.len()).for_each(|count| write(root, &most.iter().copied().take(count).collect()));
            }
            _ => {}
        }
    }
    texts
}

/// Whether the search can evaluate it.
fn can_compute(func: &Function, value: Value) -> bool {
    let is_integer = |&value: &Value| func[value].ty.int_width().is_some();
    can_lift(func, value)
        && func[value].op.is_lanewise()
        && func.operands(value).iter().chain([&value]).all(is_integer)
}
