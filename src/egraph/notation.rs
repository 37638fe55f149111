//! Writes values, terms and nodes in the notation of the rule language, for people to read.

use cranelift_entity::SecondaryMap;
use egg::Id;

use super::graph::Graph;
use super::graph::language::{Head, Node};
use super::terms::{Draft, Item};
use crate::ir::{Constant, ConstantKind, Family, Flags, Function, Op, Type, Value};
use crate::semantics::Format;

/// How many operators deep a term is written before values go by their names. That shows the left side of
/// most rules.
const DEPTH: u32 = 2;

/// The numbers that unnamed values had at the start of the round.
#[derive(Default)]
pub struct Notation(SecondaryMap<Value, Option<u32>>);

impl Notation {
    pub fn new(func: &Function) -> Notation {
        let (mut numbers, mut next) = (SecondaryMap::new(), 0..);
        let is_numbered = |&value: &Value| func.name(value).is_empty() && !func[value].ty.is_void();
        func.params().iter().copied().filter(is_numbered).for_each(|param| numbers[param] = next.next());
        for block in func.blocks() {
            next.start += u32::from(func.block_name(block).is_empty());
            func.insts(block).filter(is_numbered).for_each(|inst| numbers[inst] = next.next());
        }
        Notation(numbers)
    }

    pub fn name(&self, func: &Function, value: Value) -> String {
        match (func.constant(value), self.0[value]) {
            (Some(constant), _) => literal(constant),
            (_, Some(number)) => format!("%{number}"),
            _ if func.name(value).is_empty() => format!("%{}.{value}", func[value].op.name()),
            _ => format!("%{}", func.name(value)),
        }
    }

    pub fn instruction(&self, func: &Function, inst: Value) -> String {
        self.value(func, inst, DEPTH)
    }

    pub fn item(&self, draft: Draft, item: Item) -> String {
        self.term(draft, item, 4 * DEPTH)
    }

    pub fn node(&self, graph: &Graph, func: &Function, id: Id) -> String {
        self.nested_node(graph, func, graph.node(id), DEPTH)
    }

    /// A node without its operands.
    pub fn label(&self, graph: &Graph, func: &Function, node: &Node) -> String {
        match node.head {
            Head::Op(op) => operator(op, node.ty, Flags::empty()),
            Head::Constant(index) => literal(&graph.egraph.analysis.constants[index as usize]),
            Head::Leaf(..) => {
                let members = graph[node.id].members.iter().copied();
                let own = members.clone().find(|&member| graph.lifted(member) == Some(node.id));
                own.or(members.clone().next()).map_or("?".into(), |member| self.name(func, member))
            }
            Head::Phi(_) => "phi".into(),
            Head::Access(access, _) => func[access].op.name().into(),
        }
    }

    fn value(&self, func: &Function, value: Value, depth: u32) -> String {
        let data = &func[value];
        if depth == 0 || data.op.family() == Family::Leaf || depth < DEPTH && !data.op.is_pure() {
            return self.name(func, value);
        }
        let operands = func.operands(value).iter().map(|&operand| self.value(func, operand, depth - 1));
        list(operator(data.op, data.ty, data.flags), operands)
    }

    fn term(&self, draft: Draft, item: Item, depth: u32) -> String {
        match (item, draft.constant(item)) {
            (_, Some(constant)) => literal(constant),
            (Item::Value(value), _) => self.name(draft.func, value),
            _ if depth == 0 => "…".into(),
            _ => {
                let depth = if draft.op(item) == Op::Phi { depth / 4 } else { depth - 1 };
                let operands =
                    draft.operands(item).into_iter().map(|operand| self.term(draft, operand, depth));
                list(operator(draft.op(item), draft.ty(item), draft.flags(item)), operands)
            }
        }
    }

    fn nested_node(&self, graph: &Graph, func: &Function, node: &Node, depth: u32) -> String {
        let label = self.label(graph, func, node);
        let operand = |&id: &Id| match (graph.constant(id), graph[id].members.first()) {
            (Some(constant), _) => literal(constant),
            (_, Some(&member)) if depth <= 1 || !func[member].op.is_pure() => self.name(func, member),
            _ if depth == 0 => "…".into(),
            _ => self.nested_node(graph, func, graph.node(id), depth - 1),
        };
        if node.operands.is_empty() { label } else { list(label, node.operands.iter().map(operand)) }
    }
}

fn list(head: String, operands: impl Iterator<Item = String>) -> String {
    let words: Vec<String> = std::iter::once(head).chain(operands).collect();
    format!("({})", words.join(" "))
}

fn operator(op: Op, ty: Type, mut flags: Flags) -> String {
    let mut text = match op {
        Op::ICmp(predicate) => format!("icmp {}", predicate.name()),
        Op::FCmp(predicate) => format!("fcmp {}", predicate.name()),
        Op::IsFpClass(classes) => format!("is.fpclass {}", classes.0),
        Op::Gep(source) => format!("getelementptr:{source}"),
        Op::ExtractValue(path) | Op::InsertValue(path) => format!("{}:{path:?}", op.name()),
        _ if matches!(op.family(), Family::Cast | Family::ThreeWay) => format!("{}:{ty}", op.name()),
        _ => op.name().into(),
    };
    for (keyword, set) in Flags::KEYWORDS {
        if flags.contains(set) {
            flags -= set;
            text = format!("{text} {keyword}");
        }
    }
    text
}

fn literal(constant: &Constant) -> String {
    match (&constant.kind, constant.ty.float().and_then(Format::of)) {
        (ConstantKind::Bits(bits), Some(format)) => format!("{:?}", format.approximate(*bits)),
        (ConstantKind::Bits(bits), None) => bits.to_string(),
        (ConstantKind::Null, _) => "null".into(),
        (ConstantKind::Undef, _) => "undef".into(),
        (ConstantKind::Poison, _) => "poison".into(),
        (ConstantKind::Aggregate(parts), _) => {
            format!("<{}>", parts.iter().map(literal).collect::<Vec<_>>().join(" "))
        }
        _ => "constant".into(),
    }
}
