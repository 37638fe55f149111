//! A new term may not trap, and is poison only where the old value was.
//!
//! Poison has sources: flags, oversized shifts, loads and other leaves. The check walks the new term
//! down to its sources, and excuses each one that cannot be poison or whose poison reaches the old
//! value too. A phi is excused by induction over the trips through its block: edge by edge, with
//! the claim assumed of earlier trips.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::reach::{ALWAYS, Cases, Reach, parts_of, propagates};
use crate::analysis::promises;
use crate::egraph::graph::values::by_predecessor;
use crate::egraph::refusal::Refusal;
use crate::egraph::terms::{Draft, Item, Items, Weakening};
use crate::ir::{Block, Change, Constant, Function, Int, Op, Value, Work};
use crate::semantics;

/// One edge of a new phi, and the old values that it stands for there.
pub struct PhiEdge {
    pub olds: Items,
    pub new: Item,
    pub end: Value,
}

pub struct PoisonCheck<'a> {
    draft: Draft<'a>,
    /// How many of the old value's operands to look at.
    limit: usize,
    /// Whether promises may be dropped.
    may_weaken: bool,
    /// The instructions that the new terms rest on, each with the old one that answers for its promises.
    reused: Vec<Weakening>,
    /// Whether a higher limit might change the verdict.
    pub hit_limit: bool,
    /// For a phi, cut into so many parts, the old values of which one is poison wherever it is.
    claims: FxHashMap<(Item, u32), Items>,
    unproved: Vec<(Item, u32)>,
    pub edges: Vec<PhiEdge>,
    /// The innermost cause of the latest failure.
    cause: Option<Refusal>,
}

/// The old side of one comparison, and what has been excused against it.
struct Old {
    reach: Reach,
    excused: FxHashMap<Item, Cases>,
    place: Value,
    on_edge: bool,
}

/// How many existing instructions deep the new term is followed. A failure is not remembered, so the search
/// may double with each level.
const DEPTH: u32 = 6;

impl<'a> PoisonCheck<'a> {
    pub fn new(draft: Draft<'a>, limit: usize, may_weaken: bool) -> Self {
        PoisonCheck {
            draft,
            limit,
            may_weaken,
            reused: Vec::new(),
            hit_limit: false,
            claims: FxHashMap::default(),
            unproved: Vec::new(),
            edges: Vec::new(),
            cause: None,
        }
    }

    /// Whether `new` may stand for `old` at `place`, given that the two have one class.
    pub fn judge(&mut self, old: Item, new: Item, place: Value) -> Result<(), Refusal> {
        if self.draft.graph.is_real() {
            return self.uses_no_other_leaf(old, new);
        }
        self.cause = None;
        if self.allows(old, new, place) { Ok(()) } else { Err(self.cause.unwrap_or(Refusal::NewPoison)) }
    }

    /// The promises to drop. Of several replacements, one may stand below what another reuses. If that is weakened,
    /// its own replacement must be so too, and so no old instruction answers for the promises of another.
    pub fn weakened(&self, replacements: usize) -> Vec<Weakening> {
        let loses =
            |&(value, like): &Weakening| promises::loses(self.draft.func, value, Change::Reused(like));
        let is_outright = replacements > 1 && self.reused.iter().any(loses);
        let all = self.reused.iter().map(|&(value, like)| (value, if is_outright { None } else { like }));
        all.filter(loses).collect()
    }

    fn allows(&mut self, old: Item, new: Item, place: Value) -> bool {
        let mut old_side = self.old(&[old], parts_of(self.draft.ty(old)), place, false);
        self.is_safe(&mut old_side, new, ALWAYS, DEPTH) && self.prove_claims()
    }

    /// Over the reals all operations have the same flags, and each passes on poison, infinities and NaNs.
    fn uses_no_other_leaf(&self, old: Item, new: Item) -> Result<(), Refusal> {
        let draft = self.draft;
        let leaves = |root: Item| {
            let (mut leaves, mut stack, mut seen) = (Vec::new(), vec![root], FxHashSet::default());
            while let Some(item) = stack.pop() {
                match (item, draft.node(item)) {
                    _ if !seen.insert(item) => {}
                    (Item::Value(value), Some(node)) if draft.graph.node(node).operands.is_empty() => {
                        leaves.push(value)
                    }
                    _ => stack.extend(draft.operands(item)),
                }
            }
            leaves
        };
        let known = leaves(old);
        match leaves(new).into_iter().find(|leaf| !known.contains(leaf)) {
            Some(leaf) => Err(Refusal::Unrelated(leaf)),
            None => Ok(()),
        }
    }

    fn old(&mut self, roots: &[Item], parts: u32, place: Value, on_edge: bool) -> Old {
        let reach = Reach::new(self.draft, roots, parts, self.limit);
        self.hit_limit |= reach.is_partial;
        Old { reach, excused: FxHashMap::default(), place, on_edge }
    }

    /// Whether, in these cases, poison in `item` means poison in the old value.
    fn is_safe(&mut self, old: &mut Old, item: Item, cases: Cases, depth: u32) -> bool {
        let cases = cases & !old.reach.cases(item) & !old.excused.get(&item).copied().unwrap_or(0);
        let (draft, constant) = (self.draft, self.draft.constant(item));
        let safe = match item {
            // A term is computed even where its result is not looked at, so it is always checked for traps.
            Item::Term(_) if constant.is_none() && (cases != 0 || !old.excused.contains_key(&item)) => {
                old.reach.cases(item) == ALWAYS || self.is_safe_term(old, item, cases, depth)
            }
            _ if cases == 0 => return true,
            Item::Term(_) => {
                constant.is_some_and(|constant| !constant.contains(&mut |part| part.is_undef_or_poison()))
            }
            Item::Value(value) => {
                let (func, scope) = (draft.func, draft.scope);
                scope.definedness(func).never_poison(value)
                    || constant.is_none() && self.is_safe_value(old, value, cases, depth)
                    || scope.is_defined_at(func, value, old.place)
            }
        };
        if safe {
            old.excused.insert(item, cases | old.excused.get(&item).unwrap_or(&0));
            self.cause = None;
        } else if let Item::Value(value) = item {
            let is_leaf = draft.node(item).is_some_and(|node| draft.graph.node(node).operands.is_empty());
            if is_leaf || self.cause.is_none() {
                self.cause = Some(Refusal::Poison(value));
            }
        }
        safe
    }

    fn is_safe_term(&mut self, old: &mut Old, term: Item, cases: Cases, depth: u32) -> bool {
        let draft = self.draft;
        match draft.op(term) {
            Op::Phi => self.claim(old, term, cases),
            // It reads what the load that it copies reads.
            Op::Load => {
                let load = draft.place(term);
                let addresses = (draft.operands(load.into())[0], draft.operands(term)[0]);
                keeps_lanes_apart(draft, term, load.into(), old.reach.parts)
                    && self.is_safe(old, load.into(), cases, depth)
                    && (addresses.0 == addresses.1 || self.allows(addresses.0, addresses.1, load))
            }
            Op::Freeze => self.is_safe(old, draft.operands(term)[0], 0, depth),
            op if op.is_division() && !cannot_trap(draft, &old.reach, term) => {
                self.cause = Some(Refusal::MayTrap);
                false
            }
            _ => self.has_safe_parts(old, term, cases, depth),
        }
    }

    fn is_safe_value(&mut self, old: &mut Old, value: Value, cases: Cases, depth: u32) -> bool {
        let draft = self.draft;
        let twin = old.reach.covering(cases).find_map(|item| match item {
            Item::Value(other) if are_twins(draft.func, value, other) => Some(other),
            _ => None,
        });
        if twin.is_some() {
            return self.weaken(value, twin);
        }
        if self.reaches_through_phis(old, value, cases, |reach| reach.cases(value.into()) == ALWAYS) {
            return true;
        }
        if draft.func[value].op == Op::Phi {
            return self.weaken(value, None) && self.claim(old, value.into(), cases);
        }
        let analogue = old.reach.covering(cases).find_map(|item| match item {
            Item::Value(other) if is_same_operation(draft, item, value.into()) => Some(other),
            _ => None,
        });
        depth > 0 && self.has_safe_parts(old, value.into(), cases, depth - 1) && self.weaken(value, analogue)
    }

    /// Whether the operator itself, without flags, and its operands are safe.
    fn has_safe_parts(&mut self, old: &mut Old, item: Item, cases: Cases, depth: u32) -> bool {
        let draft = self.draft;
        let (op, operands) = (draft.op(item), draft.operands(item));
        if !propagates(draft, item) {
            let is_copy = |other| {
                draft.op(other) == op
                    && draft.ty(other) == draft.ty(item)
                    && draft.operands(other) == operands
            };
            return op.is_pure() && op != Op::Freeze && old.reach.covering(cases).any(is_copy);
        }
        let mixes_lanes = op == Op::BitCast || op.reduces_by().is_some();
        if mixes_lanes && !keeps_lanes_apart(draft, item, operands[0], old.reach.parts)
            || cases != 0 && semantics::is_poison_source(op) && !self.is_safe_source(old, item, cases)
        {
            return false;
        }
        let guards = old.reach.guards(draft, item).unwrap_or([ALWAYS; 3]);
        operands
            .iter()
            .enumerate()
            .all(|(at, &operand)| self.is_safe(old, operand, cases & guards[at.min(2)], depth))
    }

    /// Whether an operator that can make poison of its own makes it only where the old value does.
    fn is_safe_source(&mut self, old: &Old, item: Item, cases: Cases) -> bool {
        let draft = self.draft;
        if !draft.op(item).is_shift() {
            return matches!(draft.op(item), Op::ExtractValue(_))
                || old.reach.covering(cases).any(|other| is_same_operation(draft, other, item));
        }
        let amount = draft.operands(item)[1];
        let Some(fact) = draft.class(amount).and_then(|class| draft.graph[class].bits) else { return false };
        let shifts_alike =
            |other| draft.op(other).is_shift() && draft.same_class(draft.operands(other)[1], amount);
        fact.unsigned_max().unsigned() < fact.width().into()
            || old.reach.covering(cases).any(shifts_alike)
            || matches!(amount, Item::Value(value)
                if self.reaches_through_phis(old, value, cases, |reach| reach.covering(ALWAYS).any(shifts_alike)))
    }

    fn weaken(&mut self, value: Value, like: Option<Value>) -> bool {
        let is_allowed = self.may_weaken || !promises::loses(self.draft.func, value, Change::Reused(like));
        if is_allowed {
            self.reused.push((value, like));
        }
        is_allowed
    }

    /// Whether one of the old phis has, on every edge, an operand that passes `test`, or another
    /// phi that does. The test is about `value`, which must not change on the way.
    fn reaches_through_phis(
        &mut self,
        old: &Old,
        value: Value,
        cases: Cases,
        test: impl Fn(&Reach) -> bool,
    ) -> bool {
        let Draft { func, scope, .. } = self.draft;
        let as_phi = |item| match item {
            Item::Value(phi)
                if func[phi].op == Op::Phi && scope.is_above(func, value, func.block_of(phi)?) =>
            {
                Some(phi)
            }
            _ => None,
        };
        // Each try walks a whole web, so only the two nearest phis get one.
        old.reach.covering(cases).filter_map(as_phi).take(2).any(|first| {
            let (mut stack, mut seen) = (vec![first], FxHashSet::from_iter([first]));
            while let Some(phi) = stack.pop() {
                for &operand in func.operands(phi) {
                    let reach = Reach::new(self.draft, &[operand.into()], old.reach.parts, 2 * Work::FEW);
                    if !test(&reach) {
                        let Some(next) = reach.covering(ALWAYS).find_map(as_phi) else { return false };
                        if seen.insert(next) {
                            stack.push(next);
                        }
                    }
                }
                if seen.len() > self.limit {
                    self.hit_limit = true;
                    return false;
                }
            }
            true
        })
    }

    /// Assumes that `phi` is poison only if an old phi of its block is, or an old value above them.
    fn claim(&mut self, old: &Old, phi: Item, cases: Cases) -> bool {
        let claim = (phi, old.reach.parts);
        if let Some(witnesses) = self.claims.get(&claim) {
            return witnesses.iter().all(|&witness| cases & !old.reach.cases(witness) == 0);
        }
        let Draft { func, scope, .. } = self.draft;
        let Some(block) = func.block_of(self.draft.place(phi)) else { return false };
        let is_witness = |&item: &Item| match item {
            Item::Value(value) if func.block_of(value) == Some(block) => func[value].op == Op::Phi,
            Item::Value(value) => !old.on_edge && scope.is_above(func, value, block),
            Item::Term(_) => false,
        };
        // Each witness is read on every edge, so only the nearest are kept.
        let witnesses: Items = old.reach.covering(cases).filter(is_witness).take(6).collect();
        let has_old_phi =
            witnesses.iter().any(|&witness| func.block_of(self.draft.place(witness)) == Some(block));
        if has_old_phi {
            self.claims.insert(claim, witnesses);
            self.unproved.push(claim);
        }
        has_old_phi
    }

    fn prove_claims(&mut self) -> bool {
        let func = self.draft.func;
        while let Some((phi, parts)) = self.unproved.pop() {
            let Some(block) = func.block_of(self.draft.place(phi)) else { return false };
            let witnesses: SmallVec<[_; 3]> =
                self.claims[&(phi, parts)].iter().map(|&item| self.by_edge(item, block)).collect();
            for (edge, new) in self.by_edge(phi, block).into_iter().enumerate() {
                let olds: Items = witnesses.iter().map(|witness| witness[edge]).collect();
                let end = func.terminator(func.predecessors(block)[edge]);
                let mut old = self.old(&olds, parts, end, true);
                if !self.is_safe(&mut old, new, ALWAYS, DEPTH) {
                    return false;
                }
                if let Item::Term(_) = phi {
                    self.edges.push(PhiEdge { olds, new, end });
                }
            }
        }
        true
    }

    /// What `item` is on leaving each predecessor of `block`.
    fn by_edge(&self, item: Item, block: Block) -> Vec<Item> {
        let func = self.draft.func;
        match item {
            Item::Value(phi) if func.block_of(phi) == Some(block) => {
                by_predecessor(func, phi).into_iter().map(Item::Value).collect()
            }
            Item::Value(_) => vec![item; func.predecessors(block).len()],
            Item::Term(_) => self.draft.operands(item).into_vec(),
        }
    }
}

/// Whether two items apply one operator to operands of the same classes.
pub fn is_same_operation(draft: Draft, a: Item, b: Item) -> bool {
    let op = draft.op(a);
    if !op.is_pure() || draft.ty(a) != draft.ty(b) || draft.op(b) != op && Some(draft.op(b)) != op.commuted()
    {
        return false;
    }
    let (of_a, of_b) = (draft.operands(a), draft.operands(b));
    let agree = |(&a, &b): (&Item, &Item)| draft.same_class(a, b);
    of_a.len() == of_b.len()
        && (draft.op(b) == op && of_a.iter().zip(&of_b).all(agree)
            || Some(draft.op(b)) == op.commuted() && of_a.iter().rev().zip(&of_b).all(agree))
}

/// A cast to wider lanes spreads poison. That is harmless within one of the root's lanes.
fn keeps_lanes_apart(draft: Draft, result: Item, operand: Item, parts: u32) -> bool {
    let lanes = |item| draft.ty(item).lanes().map_or(1, |lanes| lanes.count);
    lanes(result).is_multiple_of(lanes(operand)) || lanes(result).is_multiple_of(parts)
}

/// Whether the divisor is a harmless constant, or the old value has made the same division already.
fn cannot_trap(draft: Draft, reach: &Reach, division: Item) -> bool {
    let is_signed = |item| matches!(draft.op(item), Op::SDiv | Op::SRem);
    let operands = draft.operands(division);
    let is_harmless = |divisor: Int| !(divisor.is_zero() || is_signed(division) && divisor.is_all_ones());
    let is_harmless = |lane: &Constant| lane.as_int().is_some_and(is_harmless);
    let is_precedent = |other| {
        let theirs = draft.operands(other);
        // A term that several roots share may stand above the old division.
        let place = draft.place(division);
        let has_run = match other {
            Item::Value(value) => value == place || draft.scope.dom.is_available(draft.func, value, place),
            Item::Term(_) => true,
        };
        draft.op(other).is_division()
            && (has_run || !draft.graph.is_region())
            && theirs[1] == operands[1]
            && (!is_signed(division) || is_signed(other) && theirs[0] == operands[0])
    };
    let divisor = draft.constant(operands[1]);
    divisor.is_some_and(|divisor| divisor.lanes().iter().all(is_harmless))
        || reach.covering(0).any(is_precedent)
}

/// Whether two pure instructions do the same thing to the very same operands.
fn are_twins(func: &Function, a: Value, b: Value) -> bool {
    let (op, ours, theirs) = (func[a].op, func.operands(a), func.operands(b));
    let in_order = func[b].op == op && ours == theirs;
    let exchanged = || Some(func[b].op) == op.commuted() && ours.iter().eq(theirs.iter().rev());
    op.is_pure() && op != Op::Freeze && func[a].ty == func[b].ty && (in_order || exchanged())
}
