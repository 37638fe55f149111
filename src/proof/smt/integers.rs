//! Terms as natural numbers, which suits quotients and products that do not wrap.
//!
//! A term is its unsigned value. Signed arithmetic is stated on magnitudes, so that every product is
//! one of naturals, and a shift is a product or quotient with a power of two. All that is asserted is true
//! of the real values. Where an operator is not linear, that falls short of defining it.

use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Symbolic;
use super::operator::Operator;
use super::products::{Natural, Products, is_numeral, pairs};
use super::query::{Logic, Query};
use crate::ir::Int;
use crate::semantics::Bits;

/// Whether 2 to the width of `term` is a number that can be written.
pub fn can_state(term: Symbolic) -> bool {
    term.width() < u128::BITS
}

pub fn query(goal: Symbolic, wanted: &[Symbolic]) -> Query {
    use Operator::*;
    let parts = goal.parts_with(wanted);
    let has = |test: fn(Operator) -> bool| parts.iter().any(|part| test(part.operator()));
    let is_signed = has(|operator| {
        matches!(operator, SDiv | SRem | ShiftRightSigned | ProductOverflows { signed: true })
    });
    let is_unsigned = has(|operator| matches!(operator, UDiv | URem | ProductOverflows { signed: false }));
    let readings = match (is_unsigned, is_signed) {
        (_, false) => vec![false],
        (false, true) => vec![true],
        (true, true) => vec![false, true],
    };

    let mut translator = Translator { readings, ..Translator::default() };
    parts.iter().for_each(|&part| translator.define(part));
    // Users come first, since they may ask for the magnitudes of their operands.
    parts.iter().rev().for_each(|&part| translator.relate(part));
    translator.relate_pairs();
    translator.assert(translator.truth(goal));
    let wanted = wanted.iter().map(|&term| translator.value(term)).collect();
    let (products, lemmas) = std::mem::take(&mut translator.products).finish();
    products.iter().for_each(|product| translator.declare(product));
    lemmas.into_iter().for_each(|lemma| translator.assert(lemma));
    Query { logic: Logic::Integers, commands: translator.declarations + &translator.assertions, wanted }
}

#[derive(Default)]
struct Translator<'s> {
    declarations: String,
    assertions: String,
    names: usize,
    /// Whether to state products as unsigned, as signed, or both ways.
    readings: Vec<bool>,
    /// By the ids of terms. A term of one bit has a truth as well.
    values: FxHashMap<usize, Natural>,
    truths: FxHashMap<usize, String>,
    magnitudes: FxHashMap<usize, Natural>,
    /// Each amount of a shift with 2 to its power, which goes no higher than 2 to the width.
    powers: IndexMap<usize, (Symbolic<'s>, Natural)>,
    /// From a dividend, a divisor and the quotient by zero, to the quotient and remainder.
    divisions: IndexMap<[Natural; 3], [Natural; 2]>,
    /// From a product and a width to its low bits.
    wrapped: IndexMap<(String, u32), Natural>,
    products: Products,
}

impl<'s> Translator<'s> {
    fn define(&mut self, term: Symbolic<'s>) {
        let value = match self.formula(term) {
            Some(formula) => {
                let name = format!("b{}", term.id);
                let _ = writeln!(self.declarations, "(declare-const {name} Bool)");
                self.assert(format!("(= {name} {formula})"));
                self.truths.insert(term.id, name.clone());
                format!("(ite {name} 1 0)")
            }
            None => {
                let number = self.number(term);
                self.named(number, modulus(term.width()) - 1)
            }
        };
        self.values.insert(term.id, value);
    }

    /// The formula for a term that is a truth value by nature.
    fn formula(&mut self, term: Symbolic<'s>) -> Option<String> {
        use Operator::*;
        let operands = term.operands();
        let call = |name: &str, read: fn(&Self, Symbolic) -> String| {
            operands.iter().fold(format!("({name}"), |text, &operand| text + " " + &read(self, operand)) + ")"
        };
        Some(match (term.operator(), &operands[..]) {
            _ if term.width() > 1 => return None,
            (And, _) => call("and", Self::truth),
            (Or, _) => call("or", Self::truth),
            (Xor, _) => call("xor", Self::truth),
            (Not, _) => call("not", Self::truth),
            (Select, _) => call("ite", Self::truth),
            (Equals, _) => call("=", Self::value),
            (Ult, _) => call("<", Self::value),
            (Slt, &[a, b]) => {
                let (first, second) = (self.sign(a), self.sign(b));
                format!("(ite (= {first} {second}) {} {first})", call("<", Self::value))
            }
            (ProductOverflows { signed }, &[a, b]) => {
                let [x, y] = [a, b].map(|factor| self.read(factor, signed));
                let (product, half) = (self.products.product(&x, &y), modulus(a.width() - 1));
                match signed {
                    true => format!(
                        "(ite {} (> {product} {half}) (>= {product} {half}))",
                        self.signs_differ(a, b)
                    ),
                    false => format!("(>= {product} {})", modulus(a.width())),
                }
            }
            _ => return None,
        })
    }

    fn number(&mut self, term: Symbolic<'s>) -> String {
        use Operator::*;
        let (operands, all) = (term.operands(), modulus(term.width()));
        let values: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
        match (term.operator(), &operands[..], &values[..]) {
            (Constant(value), ..) => value.unsigned().to_string(),
            (Add, _, [x, y]) => format!("(ite (< (+ {x} {y}) {all}) (+ {x} {y}) (- (+ {x} {y}) {all}))"),
            (Sub, _, [x, y]) => format!("(ite (< {x} {y}) (- (+ {x} {all}) {y}) (- {x} {y}))"),
            (Not, _, [x]) => format!("(- {} {x})", all - 1),
            (Select, &[condition, ..], [_, x, y]) => format!("(ite {} {x} {y})", self.truth(condition)),
            (ZeroExtend, _, [x]) => x.clone(),
            (SignExtend, &[a], [x]) => {
                format!("(ite {} (+ {x} {}) {x})", self.sign(a), all - modulus(a.width()))
            }
            (Truncate, _, [x]) => self.low_bits(x.clone(), term.width(), true),
            (Mul | ShiftLeft, &[a, b], _) => self.multiply(term, a, b),
            (UDiv | URem, _, [x, y]) => {
                let [quotient, remainder] = self.divide(x, y, all - 1);
                if term.operator() == UDiv { quotient } else { remainder }
            }
            (SDiv | SRem, &[a, b], [_, divisor]) => {
                let [x, y] = [a, b].map(|operand| self.magnitude(operand));
                let [quotient, remainder] = self.divide(&x, &y, 1);
                let (magnitude, is_negative) = match term.operator() {
                    SDiv => (quotient, format!("(xor {} (= {divisor} 0))", self.signs_differ(a, b))),
                    _ => (remainder, self.sign(a)),
                };
                self.magnitudes.insert(term.id, magnitude.clone());
                negated_if(&is_negative, &magnitude, all)
            }
            (ShiftRight, &[_, amount], [x, _]) => {
                let power = self.power(amount);
                self.divide(x, &power, 0)[0].clone()
            }
            (ShiftRightSigned, &[a, amount], _) => {
                let (x, power) = (self.magnitude(a), self.power(amount));
                let [quotient, remainder] = self.divide(&x, &power, 0);
                let magnitude = self.magnitude(term);
                self.products.expect(&magnitude, &[&[&quotient]], &[]);
                format!("(ite {} (- {all} {quotient} (ite (= {remainder} 0) 0 1)) {quotient})", self.sign(a))
            }
            _ => self.fresh(all - 1),
        }
    }

    fn multiply(&mut self, term: Symbolic<'s>, a: Symbolic<'s>, b: Symbolic<'s>) -> Natural {
        let (is_shift, all) = (term.operator() == Operator::ShiftLeft, modulus(term.width()));
        let result = self.fresh(all - 1);
        for signed in self.readings.clone() {
            let (x, y) = (self.read(a, signed), if is_shift { self.power(b) } else { self.read(b, signed) });
            let product = self.products.product(&x, &y);
            let low = self.low_bits(product, term.width(), is_numeral(&x) || is_numeral(&y));
            let is_negative = match (signed, is_shift) {
                (false, _) => "false".into(),
                (true, true) => self.sign(a),
                (true, false) => self.signs_differ(a, b),
            };
            self.assert(format!("(= {result} {})", negated_if(&is_negative, &low, all)));
            let own = if signed { self.magnitude(term) } else { result.clone() };
            self.products.expect(&own, &[&[&x, &y]], &[]);
        }
        result
    }

    /// `number` modulo 2 to the `width`. Unless `is_exact`, that is known only where it does not wrap.
    fn low_bits(&mut self, number: String, width: u32, is_exact: bool) -> Natural {
        if let Some(known) = self.wrapped.get(&(number.clone(), width)) {
            return known.clone();
        }
        let (all, low) = (modulus(width), self.fresh(modulus(width) - 1));
        self.assert(format!("(=> (< {number} {all}) (= {low} {number}))"));
        if is_exact {
            let high = self.unbounded();
            self.assert(format!("(= {number} (+ (* {all} {high}) {low}))"));
        }
        self.wrapped.insert((number, width), low.clone());
        low
    }

    fn divide(&mut self, dividend: &str, divisor: &str, by_zero: u128) -> [Natural; 2] {
        let key = [dividend.into(), divisor.into(), by_zero.to_string()];
        if let Some(known) = self.divisions.get(&key) {
            return known.clone();
        }
        let (quotient, remainder) = (self.unbounded(), self.unbounded());
        let multiple = self.products.product(&quotient, divisor);
        self.assert(format!("(= {dividend} (+ {multiple} {remainder}))"));
        self.assert(format!("(ite (= {divisor} 0) (= {quotient} {by_zero}) (< {remainder} {divisor}))"));
        self.products.expect(dividend, &[&[&quotient, divisor], &[&remainder]], &[]);
        self.products.expect_quotient(&quotient, divisor);
        self.divisions.insert(key, [quotient.clone(), remainder.clone()]);
        [quotient, remainder]
    }

    fn power(&mut self, amount: Symbolic<'s>) -> Natural {
        let (width, n) = (amount.width(), self.value(amount));
        if let Some(known) = amount.as_constant().map(Int::shift_amount) {
            return modulus(known.min(width)).to_string();
        }
        if let Some((_, power)) = self.powers.get(&amount.id) {
            return power.clone();
        }
        let (all, half) = (modulus(width), modulus(width - 1));
        let power = self.fresh(all);
        self.assert(format!("(ite (= {n} 0) (= {power} 1) (>= {power} 2))"));
        self.assert(format!("(= (= {n} {}) (= {power} {half}))", width - 1));
        // A power that is in range divides the sign bit.
        let cofactor = self.unbounded();
        let multiple = self.products.product(&cofactor, &power);
        self.assert(format!("(ite (< {n} {width}) (= {multiple} {half}) (= {power} {all}))"));
        self.powers.insert(amount.id, (amount, power.clone()));
        power
    }

    /// Says what is known of a term in the light of all the others.
    fn relate(&mut self, term: Symbolic<'s>) {
        use Operator::*;
        let own = self.value(term);
        if let Some(magnitude) = self.magnitudes.get(&term.id).cloned() {
            let (sign, all) = (self.sign(term), modulus(term.width()));
            self.assert(format!("(= {magnitude} (ite {sign} (- {all} {own}) {own}))"));
            if self.products.mentions(&own) {
                self.products.expect(&magnitude, &[&[&own]], &[]);
            }
        }
        match (term.operator(), &term.operands()[..]) {
            (operator @ (And | Or | Xor), &[a, b]) if term.width() > 1 => {
                let (x, y) = (self.value(a), self.value(b));
                let (name, bounds) = match operator {
                    And => ("and", format!("(<= {own} {x}) (<= {own} {y})")),
                    Or => ("or", format!("(>= {own} {x}) (>= {own} {y}) (<= {own} (+ {x} {y}))")),
                    _ => ("xor", format!("(= (= {own} 0) (= {x} {y}))")),
                };
                let [sign, first, second] = [term, a, b].map(|term| self.sign(term));
                self.assert(format!("(and (= {sign} ({name} {first} {second})) {bounds})"));
            }
            (Add | Sub, &[a, b]) => self.expect_sum(term, a, b),
            (TrailingZeros, &[a]) => self.relate_zeros(&own, a),
            _ => {}
        }
    }

    fn expect_sum(&mut self, term: Symbolic, a: Symbolic, b: Symbolic) {
        for signed in self.readings.clone() {
            let own = if signed { self.magnitudes.get(&term.id).cloned() } else { Some(self.value(term)) };
            let Some(own) = own.filter(|own| self.products.mentions(own)) else { continue };
            let [x, y] = [a, b].map(|operand| self.read(operand, signed));
            self.products.expect(&own, &[&[&x], &[&y]], &[]);
            self.products.expect(&own, &[&[&x]], &[&[&y]]);
            if signed {
                self.products.expect(&own, &[&[&y]], &[&[&x]]);
            }
        }
    }

    /// A shift by no more than `count`, the number of zeros at one end of `a`, loses no bit.
    fn relate_zeros(&mut self, count: &str, a: Symbolic<'s>) {
        let powers: Vec<_> =
            self.powers.values().filter(|(amount, _)| amount.width() == a.width()).cloned().collect();
        self.assert(format!("(<= {count} {})", a.width()));
        for (amount, power) in powers {
            let mut facts = String::new();
            if let (Operator::Reversed, &[unreversed]) = (a.operator(), &a.operands()[..]) {
                let product = self.products.product(&self.value(unreversed), &power);
                facts += &format!(" (< {product} {})", modulus(a.width()));
            }
            for ([dividend, divisor, _], [_, remainder]) in &self.divisions {
                let is_own = *dividend == self.value(a) || self.magnitudes.get(&a.id) == Some(dividend);
                if is_own && *divisor == power {
                    facts += &format!(" (= {remainder} 0)");
                }
            }
            self.assert(format!("(=> (<= {} {count}) (and true{facts}))", self.value(amount)));
        }
    }

    /// Powers grow with their amounts, and equal numbers have the same low bits.
    fn relate_pairs(&mut self) {
        let mut lemmas = Vec::new();
        for ((one, p), (other, q)) in pairs(&self.powers.values().collect::<Vec<_>>()) {
            let (m, n, width) = (self.value(*one), self.value(*other), one.width());
            if width != other.width() {
                continue;
            }
            for (m, n, p, q) in [(&m, &n, p, q), (&n, &m, q, p)] {
                lemmas.push(format!("(=> (<= {m} {n}) (<= {p} {q}))"));
                lemmas.push(format!("(=> (and (< {m} {n}) (< {m} {width})) (<= (* 2 {p}) {q}))"));
            }
        }
        for (((x, width), low), ((y, other_width), other)) in pairs(&self.wrapped.iter().collect::<Vec<_>>())
        {
            if width == other_width {
                lemmas.push(format!("(=> (= {x} {y}) (= {low} {other}))"));
            }
        }
        lemmas.into_iter().for_each(|lemma| self.assert(lemma));
    }

    fn value(&self, term: Symbolic) -> Natural {
        self.values[&term.id].clone()
    }

    /// The name of the magnitude of `term`, which `relate` binds to its value.
    fn magnitude(&mut self, term: Symbolic) -> Natural {
        if let Some(known) = self.magnitudes.get(&term.id) {
            return known.clone();
        }
        let magnitude = match (term.operator(), &term.operands()[..]) {
            (Operator::Constant(value), _) => value.signed().unsigned_abs().to_string(),
            (Operator::SignExtend, &[a]) => self.magnitude(a),
            (Operator::Sub, &[zero, a]) if zero.as_constant().is_some_and(Int::is_zero) => self.magnitude(a),
            _ => self.fresh(modulus(term.width() - 1)),
        };
        self.magnitudes.insert(term.id, magnitude.clone());
        magnitude
    }

    fn read(&mut self, term: Symbolic, signed: bool) -> Natural {
        if signed { self.magnitude(term) } else { self.value(term) }
    }

    fn truth(&self, term: Symbolic) -> String {
        self.truths.get(&term.id).cloned().unwrap_or_else(|| format!("(= {} 1)", self.value(term)))
    }

    fn sign(&self, term: Symbolic) -> String {
        format!("(>= {} {})", self.value(term), modulus(term.width() - 1))
    }

    fn signs_differ(&self, a: Symbolic, b: Symbolic) -> String {
        format!("(xor {} {})", self.sign(a), self.sign(b))
    }

    fn named(&mut self, number: String, greatest: u128) -> Natural {
        if !number.starts_with('(') {
            return number;
        }
        let name = self.fresh(greatest);
        self.assert(format!("(= {name} {number})"));
        name
    }

    fn fresh(&mut self, greatest: u128) -> Natural {
        let name = self.unbounded();
        self.assert(format!("(<= {name} {greatest})"));
        name
    }

    fn unbounded(&mut self) -> Natural {
        self.names += 1;
        let name = format!("n{}", self.names);
        self.declare(&name);
        name
    }

    fn declare(&mut self, natural: &str) {
        let _ = writeln!(self.declarations, "(declare-const {natural} Int) (assert (>= {natural} 0))");
    }

    fn assert(&mut self, formula: String) {
        let _ = writeln!(self.assertions, "(assert {formula})");
    }
}

fn modulus(width: u32) -> u128 {
    1 << width
}

fn negated_if(condition: &str, number: &str, modulus: u128) -> String {
    format!("(ite (and {condition} (> {number} 0)) (- {modulus} {number}) {number})")
}
