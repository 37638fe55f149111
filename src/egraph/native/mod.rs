//! The rules that are written in Rust. A rule file turns each on by `(native NAME)`.

mod bitwise;
mod constants;
mod context;
mod demanded;
mod float_compare;
mod float_range;
mod intervals;
mod normal_form;
mod permutation;
mod phis;
mod search;
mod synthesis;
mod vectors;

pub use self::search::{Conclusion, Search};
use super::graph::language::Node;
use super::site::Offering;
use crate::ir::{Op, Value};

/// An identity, tried on each node that is new or whose operands have changed.
type OnNode = fn(&mut Search, &Node) -> Option<()>;
/// An identity that reads a tree of instructions, flags aside, and is tried once at each instruction.
type OnInstruction = fn(&mut Search, Value) -> Option<()>;

#[derive(Clone, Copy)]
enum Hook {
    Node(OnNode),
    Instruction(OnInstruction),
    Offer(Offering),
    /// A refinement that is tried only where all else has failed.
    Costly(Offering),
}

/// Name, the operators that it is tried on, and the rule. They are tried in this order.
#[rustfmt::skip]
const NATIVES: &[(&str, &str, Hook)] = &[
    ("fold-constants",        "*",                                    Hook::Node(constants::fold)),
    ("fold-undefined",        "*",                                    Hook::Offer(constants::fold_undefined)),
    ("normal-form",           "add sub mul shl and or xor select umin umax smin smax icmp", Hook::Instruction(normal_form::equate)),
    ("truth-table",           "and or xor select",                    Hook::Instruction(bitwise::minimize)),
    ("spelled-reversal",      "or add fshl",                          Hook::Instruction(permutation::reverse)),
    ("demanded-bits",         "and or shl lshr ashr trunc icmp",      Hook::Instruction(demanded::simplify)),
    ("change-width",          "trunc zext sext",                      Hook::Instruction(demanded::change_width)),
    ("compare-interval",      "icmp",                                 Hook::Node(intervals::restate)),
    ("combine-intervals",     "and or xor",                           Hook::Node(intervals::combine)),
    ("fcmp-table",            "fcmp is.fpclass and or xor",           Hook::Node(float_compare::tabulate)),
    ("fcmp-bounds",           "fcmp is.fpclass fptosi fptoui",        Hook::Offer(float_range::decide)),
    ("normal-form",           "fadd fsub fmul fneg",                  Hook::Offer(normal_form::offer)),
    ("assume-condition",      "select and or",                        Hook::Instruction(context::assume)),
    ("smaller-term",          "*",                                    Hook::Costly(synthesis::offer)),
    ("phi-twins",             "phi",                                  Hook::Instruction(phis::twins)),
    ("gather-lanes",          "insertelement shufflevector",          Hook::Offer(vectors::gather)),
];

/// The rules that are on, by operator, each with its place in the engine's list.
pub struct Natives {
    on_node: Vec<Vec<(usize, OnNode)>>,
    on_instruction: Vec<Vec<(usize, OnInstruction)>>,
    offering: Vec<Vec<(usize, Offering)>>,
    costly: Vec<Vec<(usize, Offering)>>,
}

impl Natives {
    /// Takes the place and the name of each rule that is on.
    pub fn new(on: &[(usize, &str)]) -> Natives {
        debug_assert!(on.iter().all(|&(_, name)| NATIVES.iter().any(|native| native.0 == name)));
        let mut natives = Natives {
            on_node: vec![Vec::new(); Op::COUNT],
            on_instruction: vec![Vec::new(); Op::COUNT],
            offering: vec![Vec::new(); Op::COUNT],
            costly: vec![Vec::new(); Op::COUNT],
        };
        for &(name, operators, hook) in NATIVES {
            let Some(&(rule, _)) = on.iter().find(|known| known.1 == name) else { continue };
            let is_tried =
                |operator| operators == "*" || operators.split(' ').any(|listed| listed == operator);
            for (row, _) in Op::names().enumerate().filter(|&(_, operator)| is_tried(operator)) {
                match hook {
                    Hook::Node(search) => natives.on_node[row].push((rule, search)),
                    Hook::Instruction(search) => natives.on_instruction[row].push((rule, search)),
                    Hook::Offer(offer) => natives.offering[row].push((rule, offer)),
                    Hook::Costly(offer) => natives.costly[row].push((rule, offer)),
                }
            }
        }
        natives
    }

    pub fn on_node(&self, op: Op) -> &[(usize, OnNode)] {
        &self.on_node[op.index()]
    }

    pub fn on_instruction(&self, op: Op) -> &[(usize, OnInstruction)] {
        &self.on_instruction[op.index()]
    }

    pub fn offering(&self, op: Op) -> &[(usize, Offering)] {
        &self.offering[op.index()]
    }

    pub fn costly(&self, op: Op) -> &[(usize, Offering)] {
        &self.costly[op.index()]
    }
}
