//! Operators that do less than they might on the operands that reach them.

use super::Sweep;
use crate::domains::{Fact, decide, transfer};
use crate::ir::{Constant, Flags, Int, Op, Predicate, Value};

const OPERATOR: &str = "correlated-propagation/operator";
/// The most edges of a phi that are judged one by one.
const PHI_WIDTH: usize = 8;

impl Sweep<'_> {
    pub(super) fn simplify_operator(&mut self, inst: Value) {
        use Op::*;
        let new = match self.func[inst].op {
            Select => self
                .func
                .int(self.func.operands(inst)[0])
                .map(|c| self.operand(inst, if c.is_one() { 1 } else { 2 })),
            ICmp(predicate) => {
                self.comparison(inst, predicate).or_else(|| self.despite_undef(inst, predicate))
            }
            UMin | UMax | SMin | SMax => self.extremum(inst),
            Abs => self.abs(inst),
            And | Or => self.mask(inst),
            UDiv | URem | SDiv | SRem => self.division(inst),
            ZExt | SExt => self.round_trip(inst).or_else(|| self.unsigned(inst)),
            AShr => self.shifted_sign(inst).or_else(|| self.unsigned(inst)),
            SIToFP => self.unsigned(inst),
            UAddSat | USubSat | SAddSat | SSubSat => self.saturating(inst),
            UCmp | SCmp => self.three_way(inst),
            ExtractValue(path) => self.checked(inst, path[0]),
            _ => None,
        };
        if let Some(new) = new {
            self.replace(OPERATOR, inst, new);
        }
    }

    fn operand(&self, inst: Value, index: usize) -> Value {
        self.func.operands(inst)[index]
    }

    /// The facts of the first operands, for as far as the result is used.
    fn operand_facts<const N: usize>(&mut self, inst: Value) -> Option<[Fact; N]> {
        let mut facts = [Fact::unknown(1); N];
        for (index, fact) in facts.iter_mut().enumerate() {
            *fact = self.facts.of_operand(self.func, self.cx, self.dom, inst, index)?;
        }
        Some(facts)
    }

    /// A new instruction that takes the place and the name of `inst`.
    fn build(&mut self, inst: Value, op: Op, flags: Flags, operands: &[Value]) -> Value {
        let ty = self.func[inst].ty;
        let new = self.func.create_before(inst, op, ty, operands);
        self.func[new].flags = flags & self.cx.dialect.flags(op, ty);
        self.func.name_after(new, inst);
        new
    }

    fn comparison(&mut self, inst: Value, predicate: Predicate) -> Option<Value> {
        // With any other use, the facts are those that have just failed to decide it.
        let mut users = self.func.users(inst);
        let is_chosen = matches!(self.func[users.next()?].op, Op::Select | Op::Phi) && users.next().is_none();
        drop(users);
        let [a, b] = is_chosen.then(|| self.operand_facts(inst))??;
        self.constant(inst, Fact::bool(decide(predicate, &a, &b)?))
    }

    /// A comparison of a phi that comes out the same on each edge but those with `undef`, which may follow suit.
    fn despite_undef(&mut self, inst: Value, predicate: Predicate) -> Option<Value> {
        let (func, phi, bound) = (&*self.func, self.operand(inst, 0), self.operand(inst, 1));
        let block = func.block_of(phi).filter(|_| func[phi].op == Op::Phi && func.int(bound).is_some())?;
        let is_undef = |value: Value| func.constant(value).is_some_and(Constant::is_undef_or_poison);
        if func.operands(phi).len() > PHI_WIDTH
            || !func.operands(phi).iter().any(|&operand| is_undef(operand))
        {
            return None;
        }
        let mut outcomes =
            func.entries(phi).filter(|&(operand, _)| !is_undef(operand)).map(|(operand, from)| {
                self.facts.compare_on_edge(func, self.cx, self.dom, predicate, operand, bound, from, block)
            });
        let outcome = outcomes.next()??;
        outcomes.all(|other| other == Some(outcome)).then_some(())?;
        drop(outcomes);
        self.constant(inst, Fact::bool(outcome))
    }

    /// An `ashr` of a value that is all sign.
    fn shifted_sign(&mut self, inst: Value) -> Option<Value> {
        let [fact] = self.operand_facts(inst)?;
        (fact.sign_bits() == fact.width()).then(|| self.operand(inst, 0))
    }

    fn extremum(&mut self, inst: Value) -> Option<Value> {
        let wins = match self.func[inst].op {
            Op::UMin => Predicate::Ule,
            Op::UMax => Predicate::Uge,
            Op::SMin => Predicate::Sle,
            _ => Predicate::Sge,
        };
        let facts: [Fact; 2] = self.operand_facts(inst)?;
        [(0, 1), (1, 0)].into_iter().find_map(|(winner, loser)| {
            let (a, b) = (self.operand(inst, winner), self.operand(inst, loser));
            decide(wins, &facts[winner], &facts[loser])
                .or_else(|| self.compare(wins, a, b, inst))?
                .then_some(a)
        })
    }

    fn abs(&mut self, inst: Value) -> Option<Value> {
        let ([fact], operand) = (self.operand_facts(inst)?, self.operand(inst, 0));
        if fact.unsigned_max() <= Int::signed_min(fact.width()) {
            return Some(operand);
        }
        (fact.signed_max().signed() <= 0).then(|| {
            let zero = self.func.intern(Constant::zero(self.func[inst].ty));
            let flags = if self.func[inst].flags.is_empty() { Flags::empty() } else { Flags::NSW };
            self.build(inst, Op::Sub, flags, &[zero, operand])
        })
    }

    /// An `and` or `or` that changes no bit of one operand.
    fn mask(&mut self, inst: Value) -> Option<Value> {
        let [a, b] = self.operand_facts(inst)?.map(|fact| fact.bits());
        let [a, b] = if self.func[inst].op == Op::And { [a, b] } else { [!a, !b] };
        let kept = [a.zeros | b.ones, b.zeros | a.ones].into_iter().position(Int::is_all_ones)?;
        Some(self.operand(inst, kept))
    }

    fn division(&mut self, inst: Value) -> Option<Value> {
        let (op, [a, b]) = (self.func[inst].op, self.operand_facts(inst)?);
        let (dividend, divisor, width) = (self.operand(inst, 0), self.operand(inst, 1), a.width());
        let quotient =
            transfer(if matches!(op, Op::UDiv | Op::URem) { Op::UDiv } else { Op::SDiv }, &[a, b], width);
        let quotient = quotient.as_constant().or_else(|| {
            let is_less =
                matches!(op, Op::UDiv | Op::URem) && self.compare(Predicate::Ult, dividend, divisor, inst)?;
            is_less.then(|| Int::zero(width))
        });
        match (op, quotient) {
            (Op::UDiv | Op::SDiv, Some(quotient)) => self.constant(inst, Fact::constant(quotient)),
            (_, Some(quotient)) if quotient.is_zero() => Some(dividend),
            (Op::URem, Some(quotient)) if quotient.is_one() => {
                Some(self.build(inst, Op::Sub, Flags::NUW, &[dividend, divisor]))
            }
            _ => self.unsigned(inst),
        }
    }

    /// The unsigned twin of a signed operator whose operands are not negative.
    fn unsigned(&mut self, inst: Value) -> Option<Value> {
        let (op, tested) = match self.func[inst].op {
            Op::SDiv => (Op::UDiv, 2),
            Op::SRem => (Op::URem, 2),
            Op::AShr => (Op::LShr, 1),
            Op::SExt => (Op::ZExt, 1),
            // Without `nneg`, the unsigned conversion is the slower one.
            Op::SIToFP if !self.cx.dialect.flags(Op::UIToFP, self.func[inst].ty).is_empty() => {
                (Op::UIToFP, 1)
            }
            _ => return None,
        };
        for index in 0..tested {
            self.facts.of_operand(self.func, self.cx, self.dom, inst, index).filter(Fact::is_non_negative)?;
        }
        let operands = self.func.operands(inst).to_vec();
        Some(self.build(inst, op, self.func[inst].flags | Flags::NNEG, &operands))
    }

    /// An extension of a truncation that loses nothing.
    fn round_trip(&mut self, inst: Value) -> Option<Value> {
        let narrow = Some(self.operand(inst, 0)).filter(|&narrow| self.func[narrow].op == Op::Trunc)?;
        let wide = Some(self.operand(narrow, 0)).filter(|&wide| self.func[wide].ty == self.func[inst].ty)?;
        let fact = self.at(wide, inst)?;
        let possible =
            transfer(self.func[inst].op, &[Fact::unknown(self.func[narrow].ty.int_width()?)], fact.width());
        fact.implies(&possible).then_some(wide)
    }

    fn saturating(&mut self, inst: Value) -> Option<Value> {
        let (op, overflow, flag) = match self.func[inst].op {
            Op::UAddSat => (Op::Add, Op::UAddOverflow, Flags::NUW),
            Op::USubSat => (Op::Sub, Op::USubOverflow, Flags::NUW),
            Op::SAddSat => (Op::Add, Op::SAddOverflow, Flags::NSW),
            _ => (Op::Sub, Op::SSubOverflow, Flags::NSW),
        };
        let (operands, facts) = ([0, 1].map(|index| self.operand(inst, index)), self.operand_facts(inst)?);
        let saturates = self.overflows(overflow, operands, facts, inst)?;
        (!saturates).then(|| self.build(inst, op, flag, &operands))
    }

    /// A field of checked arithmetic that is known to overflow, or known not to.
    fn checked(&mut self, inst: Value, field: u32) -> Option<Value> {
        let checked = self.operand(inst, 0);
        let [op, overflow] = self.func[checked].op.fields()?;
        let operands = [0, 1].map(|index| self.operand(checked, index));
        let facts = [self.at(operands[0], checked)?, self.at(operands[1], checked)?];
        let overflows = self.overflows(overflow, operands, facts, checked)?;
        let flag = match overflow {
            _ if field == 1 => return self.constant(inst, Fact::bool(overflows)),
            _ if overflows => Flags::empty(),
            Op::UAddOverflow | Op::USubOverflow | Op::UMulOverflow => Flags::NUW,
            _ => Flags::NSW,
        };
        Some(self.build(inst, op, flag, &operands))
    }

    fn overflows(&mut self, test: Op, [a, b]: [Value; 2], facts: [Fact; 2], place: Value) -> Option<bool> {
        let by_order = |sweep: &mut Self| {
            (test == Op::USubOverflow && a != b).then(|| sweep.compare(Predicate::Ult, a, b, place))?
        };
        transfer(test, &facts, 1).as_bool().or_else(|| by_order(self))
    }

    /// A call of `llvm.ucmp` or `llvm.scmp` on operands whose order is known.
    fn three_way(&mut self, call: Value) -> Option<Value> {
        let less = if self.func[call].op == Op::SCmp { Predicate::Slt } else { Predicate::Ult };
        let ([a, b], width) =
            ([0, 1].map(|index| self.operand(call, index)), self.func[call].ty.int_width()?);
        let outcomes = [(less, -1), (Predicate::Eq, 0), (less.swapped(), 1)];
        let (_, result) =
            outcomes.into_iter().find(|&(test, _)| self.compare(test, a, b, call) == Some(true))?;
        self.constant(call, Fact::constant(Int::from_signed(width, result)))
    }
}
