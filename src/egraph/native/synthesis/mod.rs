//! Finds a smaller form of a few comparisons, selects and bit operations on a few values, whatever its shape.
//!
//! Rules would need one line for each way to spell a clamp, a range test or a saturating sum. This
//! cuts a small term out of an instruction's operands, guesses smaller ones from its values on
//! samples, and proves a guess with decision diagrams at the term's own widths, flags and poison
//! included. Real code repeats a few hundred terms, so the answers are remembered.

mod bdd;
mod cut;
mod diagram;
mod guesses;
mod model;
mod samples;
mod search;
mod term;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::cut::{Cone, Cut, POINTER_WIDTH, operation, uniform};
use self::term::{Expression, Part, PartIndex};
use crate::analysis::promises::has_promises;
use crate::egraph::pattern::Target;
use crate::egraph::site::Site;
use crate::egraph::terms::Item;
use crate::ir::{Constant, ConstantKind, Family, Flags, Function, Op, Type, Value};

/// How many answers are kept. It is far more than real code repeats, and only bounds the memory.
const REMEMBERED: usize = 1 << 14;

type Answer = Option<Arc<[Part]>>;

/// An answer depends on its term alone, so the output does not depend on what is in here.
static ANSWERS: LazyLock<Mutex<FxHashMap<Expression, Answer>>> = LazyLock::new(Mutex::default);

/// A replacement for an instruction, without flags.
enum Synthesized {
    Value(Value),
    Constant(Constant),
    Apply(Op, Type, Vec<Synthesized>),
}

pub fn offer(site: &mut Site, root: Value) -> Option<Item> {
    let (func, is_deep) = (site.func, site.scope.is_small);
    let (cone, mut forms) = (Cone::new(func, root)?, Vec::new());
    for cut in cone.cuts().filter(|cut| is_deep || cut.is_intricate_test()) {
        let term = Expression { is_deep, ..Expression::default() };
        let mut reading = Reading { func, root, term, values: SmallVec::new(), hides_poison: false };
        if reading.read(&cone, cut, root, site).is_some() {
            reading.mark_shared();
            let guess = answer(&reading.term).filter(|guess| !reading.repeats_undef(guess, site));
            forms.extend(guess.and_then(|guess| reading.form(&guess, guess[guess.len() - 1], None)));
        }
    }
    Some(build(site, forms.into_iter().min_by_key(|form| form.needs(func))?))
}

impl Synthesized {
    /// Roughly, the instructions that nothing else needs.
    fn needs(&self, func: &Function) -> usize {
        match self {
            Synthesized::Value(value) => usize::from(func.is_placed(*value) && func.use_count(*value) == 1),
            Synthesized::Constant(_) => 0,
            Synthesized::Apply(.., operands) => {
                1 + operands.iter().map(|operand| operand.needs(func)).sum::<usize>()
            }
        }
    }
}

fn build(site: &mut Site, form: Synthesized) -> Item {
    match form {
        Synthesized::Value(value) => Item::Value(value),
        Synthesized::Constant(constant) => site.constant(constant),
        Synthesized::Apply(op, ty, operands) => {
            let operands: SmallVec<[Item; 3]> =
                operands.into_iter().map(|operand| build(site, operand)).collect();
            site.term(op, ty, Flags::empty(), &operands)
        }
    }
}

fn answer(term: &Expression) -> Answer {
    let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    let known = answers().get(term).cloned();
    known.unwrap_or_else(|| {
        let (answer, mut answers) = (search::smaller_form(term).map(Arc::from), answers());
        if answers.len() == REMEMBERED {
            answers.clear();
        }
        answers.entry(term.clone()).or_insert(answer).clone()
    })
}

/// A term, and the values that its parts were read from.
struct Reading<'a> {
    func: &'a Function,
    root: Value,
    term: Expression,
    values: SmallVec<[Value; 16]>,
    /// Whether an instruction may be poison where its part is not, by an attribute or a poison lane.
    /// A form then cannot count on it, and computes the part anew.
    hides_poison: bool,
}

impl Reading<'_> {
    /// It recurses no deeper than a cut has instructions.
    fn read(&mut self, cone: &Cone, cut: Cut, value: Value, site: &mut Site) -> Option<PartIndex> {
        let (func, data) = (self.func, &self.func[value]);
        if let Some(index) = self.values.iter().position(|&known| known == value) {
            return Some(index);
        }
        let part = if let Some(constant) = uniform(func, value) {
            self.hides_poison |= matches!(func.constant(value)?.kind, ConstantKind::Aggregate(_));
            Part::Constant(constant)
        } else if cone.is_in(cut.inner, value) {
            let (op, operands) = operation(func, value)?;
            let operands: SmallVec<[PartIndex; 3]> =
                operands.iter().map(|&operand| self.read(cone, cut, operand, site)).collect::<Option<_>>()?;
            self.hides_poison |= op.is_intrinsic() && has_promises(func, value);
            Part::apply(op, data.flags, data.ty.int_width()?, &operands)
        } else {
            let definedness = site.scope.definedness(func);
            let is_defined = definedness.never_poison(value) && definedness.never_undef(value);
            let fact = site.fact(value).filter(|fact| !data.ty.is_ptr() || fact.width() == POINTER_WIDTH)?;
            self.term.defined |= u8::from(is_defined) << self.term.leaves.len();
            self.term.leaves.push(fact);
            Part::Leaf(self.term.leaves.len() - 1)
        };
        self.values.push(value);
        Some(self.term.push(part))
    }

    /// Notes which parts would outlive the root.
    fn mark_shared(&mut self) {
        let mut inner_uses = SmallVec::<[usize; 16]>::from_elem(0, self.values.len());
        for (index, part) in self.term.parts.iter().enumerate().rev() {
            let value = self.values[index];
            if value != self.root && inner_uses[index] < self.func.use_count(value) {
                self.term.shared |= u32::from(matches!(part, Part::Apply { .. })) << index;
            } else {
                part.operands().for_each(|operand| inner_uses[operand] += 1);
            }
        }
    }

    /// Whether a guess, written out as a tree, has two uses of a leaf that may be `undef`. They may then
    /// see different values, of which the proof says nothing.
    fn repeats_undef(&self, guess: &[Part], site: &Site) -> bool {
        let own = &self.term.parts;
        let mut uses = vec![0u32; own.len() + guess.len()];
        uses[own.len() + guess.len() - 1] = 1;
        let mut leaf_uses = vec![0; self.term.leaves.len()];
        for (index, part) in (0..uses.len()).rev().zip(own.iter().chain(guess).rev()) {
            let count = uses[index].min(2);
            part.operands().for_each(|operand| uses[operand] += count);
            if let &Part::Leaf(leaf) = part {
                leaf_uses[leaf] += count;
            }
        }
        own.iter().zip(&self.values).any(|(part, &value)| {
            matches!(part, &Part::Leaf(leaf) if leaf_uses[leaf] > 1)
                && site.scope.may_be_undef(self.func, value, self.root)
        })
    }

    /// The form of one part of a guess. `pointer` is its type if it is compared with a pointer.
    fn form(&self, guess: &[Part], part: Part, pointer: Option<Type>) -> Option<Synthesized> {
        let own = &self.term.parts;
        let at = |index: PartIndex| own.get(index).copied().unwrap_or_else(|| guess[index - own.len()]);
        let value_of =
            |part: Part| own.iter().position(|&known| known == part).map(|index| self.values[index]);
        let typed = |width: u32| self.func[self.root].ty.with_scalar(Type::int(width));
        match part {
            Part::Constant(value) => Some(Synthesized::Constant(match pointer {
                Some(ty) => value.is_zero().then(|| Constant::zero(ty))?,
                None => Constant::bits(typed(value.width()), value),
            })),
            Part::Leaf(_) => value_of(part)
                .filter(|&leaf| Some(self.func[leaf].ty).filter(|ty| ty.is_ptr()) == pointer)
                .map(Synthesized::Value),
            _ if pointer.is_some() => None,
            _ if !self.hides_poison
                && let Some(value) = value_of(part) =>
            {
                Some(Synthesized::Value(value))
            }
            Part::Apply { op, .. } if op.family() == Family::Overflow => None,
            Part::Apply { op, width, .. } => {
                let first = at(part.operands().next()?);
                let leaf =
                    if let (Op::ICmp(_), Part::Leaf(_)) = (op, first) { value_of(first) } else { None };
                let pointer = leaf.map(|leaf| self.func[leaf].ty).filter(|ty| ty.is_ptr());
                let operands = part.operands().map(|operand| self.form(guess, at(operand), pointer));
                Some(Synthesized::Apply(op, typed(width), operands.collect::<Option<_>>()?))
            }
        }
    }
}
