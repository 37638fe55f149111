//! Properties of saturation and extraction as a whole, on seeded straight-line functions.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Budget, Engine, Extractor, GraphNode, History, Record, Recording, Task};
use crate::analysis::cache::Cache;
use crate::analysis::dominators::Dominators;
use crate::cost::{Model, Preference};
use crate::ir::{Module, Op};
use crate::rules::{self, Rule};
use crate::text;

const SEEDS: u64 = 400;

/// Integer arithmetic on defined parameters, so that no choice is barred by poison or `undef`.
/// With `swapped`, every commutative operation has its operands the other way round.
fn function(seed: u64, swapped: bool) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut values, mut body) = (["%a", "%b", "%c"].map(String::from).to_vec(), String::new());
    for index in 0..rng.usize(4..9) {
        let op = ["add", "add", "sub", "mul", "and", "or", "xor", "shl"][rng.usize(..8)];
        let recent = values[rng.usize(values.len() - 3..values.len())].clone();
        let other = match op {
            "shl" => rng.u8(1..4).to_string(),
            _ if rng.u8(..4) == 0 => ["-1", "1", "3", "8"][rng.usize(..4)].to_string(),
            _ => values[rng.usize(..values.len())].clone(),
        };
        let (a, b) = if swapped && !matches!(op, "sub" | "shl") { (other, recent) } else { (recent, other) };
        writeln!(body, "  %v{index} = {op} i16 {a}, {b}").unwrap();
        if rng.u8(..4) == 0 {
            writeln!(body, "  call void @keep(i16 %v{index})").unwrap();
        }
        values.push(format!("%v{index}"));
    }
    wrap("i16 noundef %a, i16 noundef %b, i16 noundef %c", &body, &values[values.len() - 1])
}

fn wrap(params: &str, body: &str, result: &str) -> String {
    format!("declare void @keep(i16)\ndefine i16 @f({params}) {{\n{body}  ret i16 {result}\n}}\n")
}

fn model() -> Model {
    Preference::default().general_model()
}

fn engine(rules: &[Rule]) -> Engine {
    Engine::new(rules, &model(), Budget::default())
}

/// Runs rounds until nothing changes. Returns the module, and the cost of its pure instructions.
fn converge(engine: &Engine, source: String, record: &mut Record) -> (Module, u64) {
    let (mut module, _) = text::read(source, text::Options::default()).unwrap();
    let (func, cx) = (&mut module.functions[0], &module.context);
    let (dom, mut history, model) = (Dominators::new(func), History::default(), &model());
    loop {
        let (revision, cost) = (func.revision(), model.of_function(func, cx));
        let (cache, journal) = (&mut Cache::default(), &mut Default::default());
        super::run(
            engine,
            Task { func, cx, dom: &dom, model, cache, since: None, history: &mut history, record, journal },
        );
        assert!(model.of_function(func, cx) <= cost, "a round raised the cost");
        if func.revision() == revision {
            break;
        }
    }
    let pure = func.all_insts().map(|inst| func[inst].op).filter(|op| op.is_pure());
    let cost = pure.map(|op| model.cost(model.plain(op), 1.0)).sum();
    (module, cost)
}

/// The least cost of an acyclic choice of nodes for the roots. It knows only the drawn graph, tries every
/// node of every needed class, and gives a choice up only when that alone costs too much.
struct Exhaustive<'a> {
    classes: BTreeMap<usize, Vec<&'a GraphNode>>,
    chosen: BTreeMap<usize, &'a GraphNode>,
    best: u64,
}

impl<'a> Exhaustive<'a> {
    /// `ceiling` is the cost of some choice.
    fn optimum(graph: &'a [GraphNode], ceiling: u64) -> u64 {
        let mut search = Exhaustive { classes: BTreeMap::new(), chosen: BTreeMap::new(), best: ceiling + 1 };
        graph.iter().for_each(|node| search.classes.entry(node.class).or_default().push(node));
        search.choose(graph.iter().filter(|node| node.root).map(|node| node.class).collect(), 0);
        search.best
    }

    fn choose(&mut self, mut needed: Vec<usize>, cost: u64) {
        needed.retain(|class| !self.chosen.contains_key(class));
        let Some(class) = needed.pop() else { return self.best = self.best.min(cost) };
        for node in self.classes.get(&class).cloned().unwrap_or_default() {
            if cost + node.cost < self.best
                && !node.operands.iter().any(|&operand| self.reaches(operand, class))
            {
                self.chosen.insert(class, node);
                self.choose([&needed[..], &node.operands[..]].concat(), cost + node.cost);
                self.chosen.remove(&class);
            }
        }
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        let operands = self.chosen.get(&from).map_or(&[][..], |node| &node.operands);
        from == to || operands.iter().any(|&operand| self.reaches(operand, to))
    }
}

/// Three results over four values, in one family of operators, so that they have much to share.
fn several_results(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let operators = [["add", "add", "sub"], ["add", "mul", "mul"], ["and", "or", "xor"]][rng.usize(..3)];
    let (leaves, mut body) = (["%a", "%b", "%c", "%d"], String::new());
    for result in 0..3 {
        let mut value = leaves[rng.usize(..4)].to_owned();
        for step in 0..rng.usize(2..4) {
            let (op, leaf) = (operators[rng.usize(..3)], leaves[rng.usize(..4)]);
            writeln!(body, "  %v{result}{step} = {op} i16 {value}, {leaf}").unwrap();
            value = format!("%v{result}{step}");
        }
        writeln!(body, "  call void @keep(i16 {value})").unwrap();
    }
    wrap("i16 noundef %a, i16 noundef %b, i16 noundef %c, i16 noundef %d", &body, "0")
}

/// By how many percent an extractor misses the optimum, over all regions with several results.
fn gap(extractor: Extractor) -> f64 {
    let engine = Engine::new(&rules::built_in(), &model(), Budget { extractor, ..Budget::default() });
    let mut record = Record { level: Recording::Proofs, ..Record::default() };
    (0..SEEDS).for_each(|seed| _ = converge(&engine, several_results(seed), &mut record));
    let (mut ours, mut least, mut optimal, mut count) = (0, 0, 0, 0);
    for region in record.regions.iter().filter(|region| region.roots.len() > 1) {
        let optimum = Exhaustive::optimum(&region.graph, region.cost);
        assert!(
            (region.bound..=region.cost).contains(&optimum),
            "{optimum} is outside {}..={}",
            region.bound,
            region.cost
        );
        (ours, least, optimal, count) =
            (ours + region.cost, least + optimum, optimal + u64::from(region.cost == optimum), count + 1);
    }
    let gap = 100.0 * (ours - least) as f64 / least as f64;
    println!("{extractor:?}: optimal on {optimal} of {count} regions; {gap:.2}% above the optimum in all");
    assert!(count > SEEDS / 2, "too few regions were searched");
    gap
}

#[test]
fn extraction_is_near_the_optimum() {
    let (exact, greedy) = (gap(Extractor::Exact), gap(Extractor::Greedy));
    assert!(exact < 0.2 && exact < greedy, "exact is {exact:.2}% above the optimum, and greedy {greedy:.2}%");
}

#[test]
fn the_order_of_rules_does_not_matter() {
    let mut rules = rules::built_in();
    let ordered = engine(&rules);
    fastrand::Rng::with_seed(1).shuffle(&mut rules);
    let shuffled = engine(&rules);
    for seed in 0..SEEDS {
        let cost = |engine| converge(engine, function(seed, false), &mut Record::default()).1;
        assert_eq!(cost(&ordered), cost(&shuffled), "{}", function(seed, false));
    }
}

#[test]
fn the_order_of_commutative_operands_does_not_matter() {
    let engine = engine(&rules::built_in());
    for seed in 0..SEEDS {
        let cost = |swapped| converge(&engine, function(seed, swapped), &mut Record::default()).1;
        assert_eq!(cost(false), cost(true), "{}", function(seed, false));
    }
}

#[test]
fn a_thousand_terms_cancel_to_one() {
    let params: Vec<String> = (0..=500).map(|index| format!("i16 %x{index}")).collect();
    let mut body = String::from("  %s0 = add i16 %x500, 0\n");
    for step in 0..1000 {
        let (op, term) = if step < 500 { ("add", step) } else { ("sub", (step * 7) % 500) };
        writeln!(body, "  %s{} = {op} i16 %s{step}, %x{term}", step + 1).unwrap();
    }
    let mut record = Record::default();
    let (module, cost) =
        converge(&engine(&rules::built_in()), wrap(&params.join(", "), &body, "%s1000"), &mut record);
    let func = &module.functions[0];
    assert_eq!((cost, record.exhausted), (0, None));
    assert_eq!(func[func.operands(func.terminator(func.entry()))[0]].op, Op::Param(500));
}
