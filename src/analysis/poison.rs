//! Which values cannot be poison, and which cannot be `undef`.

use bitflags::bitflags;
use cranelift_entity::SecondaryMap;

use super::dominators::Dominators;
use super::promises::{argument_attributes, has_promises, result_attributes};
use crate::ir::{Attribute, Constant, ConstantKind, Context, Family, Flags, Function, Op, Value, Work};
use crate::semantics::is_poison_source;

/// How far a single query follows operands. Nothing is cached, so each further level multiplies the work.
const DEPTH: u32 = 3;
/// The same for users, of which a value has more. It reaches a branch on a comparison of a sum.
const USER_DEPTH: u32 = 2;

bitflags! {
    /// What some lane or field of a value may be.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Taint: u8 {
        const POISON = 1;
        const UNDEF = 2;
    }
}

/// What holds of each value wherever it is used. It knows nothing of values created later.
pub struct Definedness {
    taints: SecondaryMap<Value, Taint>,
}

impl Definedness {
    /// Spreads each source of taint to the values computed from it, so a cycle of phis without one is clean.
    pub fn new(func: &Function, cx: &Context, dom: &Dominators) -> Definedness {
        let mut taints = SecondaryMap::with_default(Taint::all());
        taints.resize(func.value_bound());
        for leaf in func.constants().map(|(_, value)| value).chain(func.params().iter().copied()) {
            taints[leaf] = origin(func, cx, leaf).0;
        }
        let mut phis = Vec::new();
        for inst in dom.reverse_postorder().iter().flat_map(|&block| func.insts(block)) {
            let (own, inherits) = origin(func, cx, inst);
            let is_phi = func[inst].op == Op::Phi;
            let operands = if inherits && !is_phi { func.operands(inst) } else { &[] };
            taints[inst] = operands.iter().fold(own, |taint, &operand| taint | taints[operand]);
            if is_phi {
                phis.push(inst);
            }
        }
        let mut offers: Vec<(Value, Taint)> = phis
            .into_iter()
            .map(|phi| (phi, func.operands(phi).iter().map(|&operand| taints[operand]).collect()))
            .collect();
        while let Some((value, taint)) = offers.pop() {
            if !taints[value].contains(taint) && origin(func, cx, value).1 {
                taints[value] |= taint;
                offers.extend(func.users(value).map(|user| (user, taint)));
            }
        }
        Definedness { taints }
    }

    pub fn never_poison(&self, value: Value) -> bool {
        !self.taints[value].contains(Taint::POISON)
    }

    /// Whether all its uses see the same bits, unless it is poison.
    pub fn never_undef(&self, value: Value) -> bool {
        !self.taints[value].contains(Taint::UNDEF)
    }

    /// Whether it is neither just before `place`, if only because an earlier use would have been undefined.
    pub fn is_defined_at(
        &self,
        func: &Function,
        cx: &Context,
        dom: &Dominators,
        value: Value,
        place: Value,
    ) -> bool {
        let search = Search { func, cx, dom, place, known: Some(self) };
        search.taint(value, DEPTH).is_empty()
    }
}

/// Whether all uses of a value from `place` on see the same bits, unless it is poison. This looks
/// only a few steps around the value, for callers that ask too rarely to pay for a [`Definedness`].
pub fn is_stable_at(func: &Function, cx: &Context, dom: &Dominators, value: Value, place: Value) -> bool {
    !Search { func, cx, dom, place, known: None }.taint(value, DEPTH).contains(Taint::UNDEF)
}

/// Whether a value is not poison once `place` has been reached, as far as the same few steps show.
pub fn is_never_poison_at(
    func: &Function,
    cx: &Context,
    dom: &Dominators,
    value: Value,
    place: Value,
) -> bool {
    !Search { func, cx, dom, place, known: None }.taint(value, DEPTH).contains(Taint::POISON)
}

struct Search<'a> {
    func: &'a Function,
    cx: &'a Context,
    dom: &'a Dominators,
    place: Value,
    known: Option<&'a Definedness>,
}

impl Search<'_> {
    fn taint(&self, value: Value, depth: u32) -> Taint {
        let func = self.func;
        let mut taint = self.known.map_or(Taint::all(), |known| known.taints[value]);
        if taint.is_empty() {
            return taint;
        }
        let (own, inherits) = origin(func, self.cx, value);
        if !inherits {
            taint &= own;
        } else if depth > 0 && func[value].op != Op::Phi && !own.contains(taint) {
            // The operands of a phi are left out: what holds here may be of their next iteration.
            taint &=
                func.operands(value).iter().fold(own, |all, &operand| all | self.taint(operand, depth - 1));
        }
        if taint.is_empty() || func.constant(value).is_some() {
            return taint;
        }
        taint - self.excluded_by_uses(value, USER_DEPTH)
    }

    /// What `value` cannot be if `place` is reached.
    fn excluded_by_uses(&self, value: Value, depth: u32) -> Taint {
        let func = self.func;
        let mut excluded = Taint::empty();
        for (user, index) in func.uses(value).take(Work::NEAR) {
            // What is put before a branch is followed by it for sure.
            let is_branch_here = user == self.place && matches!(func[user].op, Op::Br | Op::Switch);
            if !is_branch_here && !self.dom.is_available(func, user, self.place) {
                continue;
            }
            excluded |= undefined_on(func, self.cx, user, index);
            if depth > 0 && excluded.is_empty() && spreads_poison(func, user, index) {
                excluded |= self.excluded_by_uses(user, depth - 1) & Taint::POISON;
            }
        }
        excluded
    }
}

/// Whether the whole of a scalar `user` is poison when its operand at `index` is.
fn spreads_poison(func: &Function, user: Value, index: usize) -> bool {
    let op = func[user].op;
    !func[func.operands(user)[index]].ty.is_vector()
        && (op.family() < Family::Select || matches!(op, Op::Gep(_)) || op == Op::Select && index == 0)
}

/// What makes `user` undefined when it is the operand at `index`.
fn undefined_on(func: &Function, cx: &Context, user: Value, index: usize) -> Taint {
    match (func[user].op, index) {
        (Op::Br | Op::Switch | Op::Load | Op::CmpXchg | Op::AtomicRmw, 0) | (Op::Store, 1) => Taint::all(),
        // A divisor with some bits `undef` may still be nonzero.
        (op, 1) if op.is_division() => Taint::POISON,
        (op, _) if op.is_call() && argument_attributes(func, cx, user, index).any(implies_noundef) => {
            Taint::all()
        }
        _ => Taint::empty(),
    }
}

fn implies_noundef(attribute: &Attribute) -> bool {
    attribute.is_word("noundef") || matches!(attribute, Attribute::Dereferenceable(1..))
}

/// What a value may be though its operands are clean, and whether it takes on their taint as well.
fn origin(func: &Function, cx: &Context, value: Value) -> (Taint, bool) {
    let data = &func[value];
    let unless = |clean: bool| (if clean { Taint::empty() } else { Taint::all() }, false);
    match data.op {
        Op::Freeze | Op::Alloca(_) => unless(true),
        Op::Load => unless(data.attachment("noundef").is_some()),
        Op::Param(_) | Op::Call | Op::Invoke => {
            unless(result_attributes(func, cx, value).any(implies_noundef))
        }
        op if op.is_pure() || op == Op::Phi => {
            (if may_create_poison(func, value) { Taint::POISON } else { Taint::empty() }, true)
        }
        _ => (func.constant(value).map_or(Taint::all(), taint_of_constant), false),
    }
}

/// Whether a pure instruction or a phi may be poison though no operand is.
pub fn may_create_poison(func: &Function, inst: Value) -> bool {
    let data = &func[inst];
    let harmless = Flags::FAST - Flags::NNAN - Flags::NINF;
    if !harmless.contains(data.flags) || has_promises(func, inst) {
        return true;
    }
    let operands = func.operands(inst);
    let lanes = || func[operands[0]].ty.lanes().map(|lanes| lanes.count);
    let in_range = |limit: Option<u32>| {
        upper_bound(func, operands[operands.len() - 1])
            .zip(limit)
            .is_some_and(|(most, limit)| most < limit.into())
    };
    match data.op {
        Op::Phi => false,
        Op::ShuffleVector => {
            func.constant(operands[2]).is_none_or(|mask| !taint_of_constant(mask).is_empty())
        }
        Op::ExtractElement | Op::InsertElement => !in_range(lanes()),
        op if op.is_shift() => !in_range(data.ty.int_width()),
        op => is_poison_source(op),
    }
}

/// A bound on each lane of a constant, or of a value under a constant mask.
fn upper_bound(func: &Function, value: Value) -> Option<u128> {
    let constant = func.constant(if func[value].op == Op::And { func.operands(value)[1] } else { value })?;
    constant.lanes().iter().try_fold(0, |most, lane| Some(lane.as_int()?.unsigned().max(most)))
}

fn taint_of_constant(constant: &Constant) -> Taint {
    let own = match &constant.kind {
        ConstantKind::Undef => Taint::UNDEF,
        ConstantKind::Poison => Taint::POISON,
        ConstantKind::Expr(expr) if !expr.flags.is_empty() || is_poison_source(expr.op) => Taint::POISON,
        ConstantKind::Other { text, .. } if text.contains("undef") || text.contains("poison") => Taint::all(),
        _ => Taint::empty(),
    };
    constant.parts().iter().fold(own, |taint, part| taint | taint_of_constant(part))
}
