//! What a block looks like at a glance, which rules out most steps without a call.

use crate::ir::{Block, Function, Op};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Traits: u16 {
        const PHIS = 1;
        const PAD = 1 << 1;
        /// Some predecessor has no other successor.
        const JUMPED_TO = 1 << 2;
        const JUMP = 1 << 3;
        const BRANCH = 1 << 4;
        const SWITCH = 1 << 5;
        const INDIRECT = 1 << 6;
        const INVOKE = 1 << 7;
        const UNREACHABLE = 1 << 8;
        /// What is about the ways into a block, and not about those out of it.
        const ARRIVAL = Self::PHIS.bits() | Self::JUMPED_TO.bits();
        /// A terminator that picks a successor by its operand.
        const CHOICE = Self::BRANCH.bits() | Self::SWITCH.bits() | Self::INDIRECT.bits();
    }
}

impl Traits {
    pub fn of(func: &Function, block: Block) -> Traits {
        let mut traits = match func[func.terminator(block)].op {
            Op::Br if func.successors(block).len() == 1 => Traits::JUMP,
            Op::Br => Traits::BRANCH,
            Op::Switch => Traits::SWITCH,
            Op::IndirectBr => Traits::INDIRECT,
            Op::Invoke => Traits::INVOKE,
            Op::Unreachable => Traits::UNREACHABLE,
            _ => Traits::empty(),
        };
        for op in func.insts(block).map(|inst| func[inst].op) {
            if op != Op::Phi {
                traits.set(Traits::PAD, op.is_pad());
                break;
            }
            traits |= Traits::PHIS;
        }
        traits.set(
            Traits::JUMPED_TO,
            func.predecessors(block).iter().any(|&from| func.successors(from).len() == 1),
        );
        traits
    }
}
