//! Minimizes a tree of bitwise operations on a few inputs by its truth table.

use std::sync::LazyLock;

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::search::Search;
use crate::egraph::truth::COLUMNS;
use crate::ir::{Function, Int, Op, Value};

type Table = u64;
/// A class, and its table over the inputs.
type Tabulated = (Id, Table);
type Values = SmallVec<[Value; 8]>;

const OPERATORS: [Op; 3] = [Op::And, Op::Or, Op::Xor];
/// The most operations of a tree. It is read again at each of them. With the six inputs of a table, that
/// makes 16 values to combine in pairs.
const MAX_OPERATIONS: usize = 10;

/// Tries the largest tree on three inputs, for which the best formula is known, and the largest on six.
pub fn minimize(search: &mut Search, root: Value) -> Option<()> {
    let Search { func, scope, .. } = *search;
    if !is_bitwise(func, root) || !func.operands(root).iter().any(|&operand| is_bitwise(func, operand)) {
        return None;
    }
    let (mut inputs, mut inner): (Values, Values) = (smallvec![root], smallvec![]);
    let (mut narrow, mut wide) = (None, None);
    while inner.len() < MAX_OPERATIONS {
        let open = inputs.iter().copied().filter(|&input| is_bitwise(func, input));
        let Some(latest) = open.max_by_key(|&input| scope.order(func, input)) else { break };
        inputs.retain(|input| *input != latest);
        inner.push(latest);
        for &operand in func.operands(latest) {
            if uniform(func, operand).is_none() && !inputs.contains(&operand) {
                inputs.push(operand);
            }
        }
        match inputs.len() {
            _ if inner.len() == 1 => {}
            0..=3 => (narrow, wide) = (Some((inputs.clone(), inner.len())), None),
            4..=6 => wide = Some((inputs.clone(), inner.len())),
            _ => {}
        }
    }
    for (inputs, size) in [narrow, wide].into_iter().flatten() {
        restate(search, &inputs, &inner[..size]);
    }
    Some(())
}

/// `inner` has the root first, and each value before its operands.
fn restate(search: &mut Search, inputs: &[Value], inner: &[Value]) -> Option<()> {
    let func = search.func;
    let mut known = SmallVec::<[(Value, Table); 16]>::new();
    for (&input, column) in inputs.iter().zip(COLUMNS) {
        let opposite = known.iter().find(|&&(other, _)| are_opposite(func, input, other));
        known.push((input, opposite.map_or(column, |&(_, table)| !table)));
    }
    for &value in inner.iter().rev() {
        let of = |at: usize| {
            let operand = func.operands(value)[at];
            uniform(func, operand).or_else(|| Some(known.iter().find(|entry| entry.0 == operand)?.1))
        };
        let (op, a, b) = (func[value].op, of(0)?, of(1)?);
        let table = if op == Op::Select { a & b | !a & of(2)? } else { compute(op, a, b) };
        known.push((value, table));
    }
    let (root, goal) = known.pop()?;
    if goal == 0 || goal == Table::MAX {
        let class = search
            .graph
            .add_int(func[root].ty, Int::from_signed(func[root].ty.int_width()?, (goal as i64).into()));
        return search.reduces_to(class);
    }
    let known: SmallVec<[Tabulated; 16]> =
        known.into_iter().map(|(value, table)| (search.class(value), table)).collect();
    if let Some(&(class, _)) = known.iter().find(|entry| entry.1 == goal) {
        return search.reduces_to(class);
    }
    from_known_values(search, &known, goal, inner.len());
    from_inputs(search, &known[..inputs.len()], goal, inner.len())
}

/// One operation, and perhaps a `not`, on values of the tree, which may be needed anyway.
fn from_known_values(search: &mut Search, known: &[Tabulated], goal: Table, size: usize) -> Option<()> {
    if let Some(&(class, _)) = known.iter().find(|entry| entry.1 == !goal) {
        let inverted = search.graph.not(class);
        return search.equals(inverted);
    }
    // Each form that is added is searched in turn, so only the first few of each kind are.
    for (op, a, b) in operations(known, 3, |op, a, b| a.0 < b.0 && compute(op, a.1, b.1) == goal) {
        let class = search.graph.binary(op, a, b);
        search.equals(class);
    }
    if size > 2 {
        for (op, a, b) in operations(known, 2, |op, a, b| a.0 < b.0 && compute(op, a.1, b.1) == !goal) {
            let class = search.graph.binary(op, a, b);
            let inverted = search.graph.not(class);
            search.equals(inverted);
        }
        for (op, a, b) in operations(known, 2, |op, a, b| op != Op::Xor && compute(op, a.1, !b.1) == goal) {
            let inverted = search.graph.not(b);
            let class = search.graph.binary(op, a, inverted);
            search.equals(class);
        }
    }
    Some(())
}

/// The first operations on two known values that `fit`, up to `most` of them.
fn operations(
    known: &[Tabulated],
    most: usize,
    fit: impl Fn(Op, Tabulated, Tabulated) -> bool,
) -> SmallVec<[(Op, Id, Id); 3]> {
    let mut found = SmallVec::new();
    for &a in known {
        for &b in known {
            for op in OPERATORS {
                if found.len() < most && fit(op, a, b) {
                    found.push((op, a.0, b.0));
                }
            }
        }
    }
    found
}

/// The shortest formula, if the function depends on three inputs at most.
fn from_inputs(search: &mut Search, inputs: &[Tabulated], goal: Table, size: usize) -> Option<()> {
    let matters = |&at: &usize| (goal & COLUMNS[at]) >> (1 << at) != goal & !COLUMNS[at];
    let support: SmallVec<[usize; 6]> = (0..inputs.len()).filter(matters).collect();
    if support.len() > 3 {
        return None;
    }
    let row_of =
        |row: usize| support.iter().enumerate().map(|(bit, at)| (row >> bit & 1) << at).sum::<usize>();
    let table = (0..8).map(|row| ((goal >> row_of(row) & 1) as u8) << row).sum::<u8>();
    let classes: SmallVec<[Id; 3]> = support.iter().map(|&at| inputs[at].0).collect();
    if FORMULAS[usize::from(table)].0 >= size {
        return None;
    }
    let class = build(search, table, &classes)?;
    search.equals(class)
}

fn build(search: &mut Search, table: u8, inputs: &[Id]) -> Option<Id> {
    Some(match FORMULAS[usize::from(table)].1 {
        Gate::Input(at) => *inputs.get(at)?,
        Gate::Not(a) => {
            let a = build(search, a, inputs)?;
            search.graph.not(a)
        }
        Gate::Binary(op, a, b) => {
            let (a, b) = (build(search, a, inputs)?, build(search, b, inputs)?);
            search.graph.binary(op, a, b)
        }
    })
}

#[derive(Clone, Copy)]
enum Gate {
    Input(usize),
    Not(u8),
    Binary(Op, u8, u8),
}

/// For each function of three inputs, the fewest operations that compute it, and the last of them.
static FORMULAS: LazyLock<[(usize, Gate); 256]> = LazyLock::new(|| {
    let mut best = [(usize::MAX, Gate::Input(0)); 256];
    let mut by_size = vec![Vec::new()];
    for (at, column) in COLUMNS.into_iter().enumerate().take(3) {
        best[usize::from(column as u8)] = (0, Gate::Input(at));
        by_size[0].push(column as u8);
    }
    while best.iter().any(|entry| entry.0 == usize::MAX) {
        let (size, mut found) = (by_size.len(), Vec::new());
        let mut offer = |table: u8, formula| {
            if best[usize::from(table)].0 == usize::MAX {
                best[usize::from(table)] = (size, formula);
                found.push(table);
            }
        };
        by_size[size - 1].iter().for_each(|&a| offer(!a, Gate::Not(a)));
        for (lefts, rights) in by_size.iter().zip(by_size.iter().rev()) {
            for &a in lefts {
                for &b in rights {
                    for op in OPERATORS {
                        offer(compute(op, a.into(), b.into()) as u8, Gate::Binary(op, a, b));
                    }
                }
            }
        }
        by_size.push(found);
    }
    best
});

fn compute(op: Op, a: Table, b: Table) -> Table {
    match op {
        Op::And => a & b,
        Op::Or => a | b,
        _ => a ^ b,
    }
}

fn is_bitwise(func: &Function, value: Value) -> bool {
    let (op, ty) = (func[value].op, func[value].ty);
    let is_logic = || op == Op::Select && func[func.operands(value)[0]].ty == ty;
    (OPERATORS.contains(&op) || is_logic()) && ty.int_width().is_some()
}

/// The table of a constant whose bits are all the same.
fn uniform(func: &Function, value: Value) -> Option<Table> {
    func.int(value).filter(|bits| bits.is_zero() || bits.is_all_ones()).map(|bits| bits.signed() as Table)
}

fn are_opposite(func: &Function, a: Value, b: Value) -> bool {
    let is_inverse = match (func[a].op, func[b].op) {
        (Op::ICmp(a), Op::ICmp(b)) => a == b.inverse(),
        (Op::FCmp(ours), Op::FCmp(theirs)) => {
            ours == theirs.inverse() && (func[a].flags | func[b].flags).is_empty()
        }
        _ => return func.int(a).zip(func.int(b)).is_some_and(|(a, b)| a == !b),
    };
    is_inverse && func.operands(a) == func.operands(b)
}
