//! The normal form of a floating-point tree under `reassoc` and `nsz`: a sum of products, with like
//! terms collected and common factors pulled out. It rounds differently, so it is only ever offered.

use smallvec::SmallVec;

use crate::egraph::site::Site;
use crate::egraph::terms::Item;
use crate::ir::{Constant, Flags, Function, Int, Op, Type, Value};
use crate::semantics::{Floats, Format};

const LICENCE: Flags = Flags::REASSOC.union(Flags::NSZ);
/// The instructions that are read into one form. It also bounds the depth of building it.
const MAX_READ: usize = 96;

struct Product {
    coefficient: Int,
    /// In order, and repeated for a power.
    factors: SmallVec<[Value; 4]>,
}

/// A term, and whether what is wanted is its negation.
type Signed = (Item, bool);

pub fn regroup(site: &mut Site, root: Value) -> Option<Item> {
    let (func, ty) = (site.func, site.func[root].ty);
    if !func[root].flags.contains(LICENCE) || is_inner(func, root) {
        return None;
    }
    let format = Format::of(ty.float()?)?;
    let mut reader = Reader { func, format, root, flags: func[root].flags, read: 0 };
    let sum = reader.sum()?;
    if reader.read < 2 {
        return None;
    }
    let mut builder = Builder { site, ty, format, flags: reader.flags, one: format.exactly(1.0)? };
    let (item, negated) = builder.sum(sum);
    Some(if negated { builder.apply(Op::FNeg, &[item]) } else { item })
}

/// Whether its one user reads it as a part of its own form.
fn is_inner(func: &Function, inst: Value) -> bool {
    let is_sum = matches!(func[inst].op, Op::FAdd | Op::FSub);
    func.use_count(inst) == 1
        && func.users(inst).all(|user| match func[user].op {
            Op::FAdd | Op::FSub => func[user].flags.contains(LICENCE),
            Op::FMul => !is_sum && func[user].flags.contains(LICENCE),
            _ => false,
        })
}

struct Reader<'a> {
    func: &'a Function,
    format: Format,
    root: Value,
    /// Those that all the arithmetic has.
    flags: Flags,
    read: usize,
}

impl Reader<'_> {
    /// `None` if a coefficient leaves the range of normal numbers.
    fn sum(&mut self) -> Option<Vec<Product>> {
        let mut sum: Vec<Product> = Vec::new();
        let mut pending = vec![(self.root, self.format.exactly(1.0)?)];
        while let Some((value, coefficient)) = pending.pop() {
            if let Some(&[a, b]) = self.open(value, &[Op::FAdd, Op::FSub]) {
                let subtracts = self.func[value].op == Op::FSub;
                pending.extend([
                    (b, if subtracts { negate(coefficient) } else { coefficient }),
                    (a, coefficient),
                ]);
                continue;
            }
            if self.number(value).is_some_and(|number| self.format.is_zero(number).is_one()) {
                continue;
            }
            let product = self.product(value, coefficient)?;
            let is_unit = self.format.magnitude(product.coefficient) == self.format.magnitude(coefficient);
            match (&product.factors[..], sum.iter_mut().find(|known| known.factors == product.factors)) {
                // What is left of a negation may be a sum again.
                (&[inner], _) if inner != value && is_unit => pending.push((inner, product.coefficient)),
                (_, Some(known)) => {
                    known.coefficient =
                        known.coefficient.arithmetic(Op::FAdd, product.coefficient, self.format);
                }
                _ => sum.push(product),
            }
        }
        sum.retain(|product| self.format.is_zero(product.coefficient).is_zero());
        sum.iter().all(|product| self.is_normal(product.coefficient)).then_some(sum)
    }

    fn product(&mut self, value: Value, coefficient: Int) -> Option<Product> {
        let mut product = Product { coefficient, factors: SmallVec::new() };
        let mut pending: SmallVec<[Value; 8]> = [value].into_iter().collect();
        while let Some(value) = pending.pop() {
            if let Some(number) = self.number(value) {
                product.coefficient = product.coefficient.arithmetic(Op::FMul, number, self.format);
                self.is_normal(product.coefficient).then_some(())?;
            } else if let Some(operands) = self.open(value, &[Op::FMul, Op::FNeg]) {
                if operands.len() == 1 {
                    product.coefficient = negate(product.coefficient);
                }
                pending.extend_from_slice(operands);
            } else {
                product.factors.push(value);
            }
        }
        product.factors.sort_unstable();
        Some(product)
    }

    fn number(&self, value: Value) -> Option<Int> {
        self.func.constant(value)?.as_bits().filter(|&bits| self.format.is_canonical(bits))
    }

    fn is_normal(&self, number: Int) -> bool {
        (self.format.least_normal()..self.format.infinity()).contains(&self.format.magnitude(number))
    }
}

impl<'a> Reader<'a> {
    /// The operands of `value`, if it applies one of `ops` and may be taken apart. One that others
    /// use too is worth that only if it just scales its operand.
    fn open(&mut self, value: Value, ops: &[Op]) -> Option<&'a [Value]> {
        let (func, data) = (self.func, &self.func[value]);
        let is_exact = data.op == Op::FNeg;
        if !ops.contains(&data.op) || self.read == MAX_READ || !(is_exact || data.flags.contains(LICENCE)) {
            return None;
        }
        let operands = func.operands(value);
        let scales = is_exact
            || (data.op == Op::FMul && operands.iter().any(|&operand| self.number(operand).is_some()));
        let mut users = func.users(value).take(3);
        let first = users.next();
        if value != self.root && !scales && !users.all(|user| Some(user) == first) {
            return None;
        }
        self.read += 1;
        self.flags &= if is_exact { Flags::FAST } else { data.flags };
        Some(operands)
    }
}

struct Builder<'s, 'a> {
    site: &'s mut Site<'a>,
    ty: Type,
    format: Format,
    flags: Flags,
    one: Int,
}

impl Builder<'_, '_> {
    fn sum(&mut self, mut sum: Vec<Product>) -> Signed {
        let mut parts: Vec<Signed> = Vec::new();
        while let Some(factor) = commonest_factor(&sum) {
            let mut group: Vec<_> = sum.extract_if(.., |product| product.factors.contains(&factor)).collect();
            let mut common = SmallVec::<[Value; 4]>::new();
            for candidate in group[0].factors.clone() {
                if group.iter().all(|product| product.factors.contains(&candidate)) {
                    group.iter_mut().for_each(|product| product.divide(candidate));
                    common.push(candidate);
                }
            }
            let ((rest, negated), common) = (self.sum(group), self.power(&common));
            parts.push((self.multiply(common, rest), negated));
        }
        // A constant or a coefficient can take the sign that would otherwise need an `fneg`.
        let mut needs_positive = parts.iter().all(|&(_, negated)| negated)
            && sum.iter().all(|product| product.coefficient.is_negative());
        for Product { coefficient, factors } in sum {
            let (power, magnitude) = (self.power(&factors), self.format.magnitude(coefficient));
            parts.push(match power {
                Some(power) if magnitude == self.one => (power, coefficient.is_negative()),
                _ => {
                    let keeps_sign = std::mem::take(&mut needs_positive);
                    let number = self.number(if keeps_sign { coefficient } else { magnitude });
                    (self.multiply(power, number), coefficient.is_negative() && !keeps_sign)
                }
            });
        }
        parts.sort_by_key(|&(_, negated)| negated);
        let total = parts.into_iter().reduce(|(a, a_negated), (b, b_negated)| {
            (self.apply(if a_negated == b_negated { Op::FAdd } else { Op::FSub }, &[a, b]), a_negated)
        });
        total.unwrap_or_else(|| (self.number(Int::zero(self.format.width())), false))
    }

    /// The product of `factors`, by squaring.
    fn power(&mut self, factors: &[Value]) -> Option<Item> {
        let runs = || factors.chunk_by(PartialEq::eq);
        let half: Vec<Value> = runs().flat_map(|run| &run[..run.len() / 2]).copied().collect();
        let root = if half.is_empty() { None } else { self.power(&half) };
        let square = root.map(|root| self.apply(Op::FMul, &[root, root]));
        let odd = runs().filter(|run| run.len() % 2 == 1);
        odd.fold(square, |product, run| Some(self.multiply(product, run[0].into())))
    }

    fn multiply(&mut self, a: Option<Item>, b: Item) -> Item {
        a.map_or(b, |a| self.apply(Op::FMul, &[a, b]))
    }

    fn number(&mut self, bits: Int) -> Item {
        self.site.constant(Constant::bits(self.ty, bits))
    }

    fn apply(&mut self, op: Op, operands: &[Item]) -> Item {
        self.site.term(op, self.ty, self.flags, operands)
    }
}

impl Product {
    fn divide(&mut self, factor: Value) {
        if let Some(at) = self.factors.iter().position(|&known| known == factor) {
            self.factors.remove(at);
        }
    }
}

/// The factor that the most products have, if that is several.
fn commonest_factor(sum: &[Product]) -> Option<Value> {
    let count = |factor: &Value| sum.iter().filter(|product| product.factors.contains(factor)).count();
    sum.iter()
        .flat_map(|product| &product.factors)
        .copied()
        .max_by_key(count)
        .filter(|factor| count(factor) > 1)
}

fn negate(number: Int) -> Int {
    number ^ Int::signed_min(number.width())
}
