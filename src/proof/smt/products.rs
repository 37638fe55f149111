//! Products of natural numbers, in linear arithmetic.
//!
//! Each monomial is an unknown, bound by lemmas that hold of any naturals: it grows with each factor
//! by at least the rest, and it distributes over a sum that a factor equals. Which instances are
//! stated is a heuristic, and bears only on what can be proved.

use indexmap::IndexSet;

/// The highest degree that multiplying out may lead to. Three is that of associativity, and of a quotient of
/// a quotient.
const MAX_DEGREE: usize = 3;
/// The most monomials that it may lead to. Each pair of them gets lemmas, so this bounds the size of a query.
const MAX_MONOMIALS: usize = 40;

/// A numeral, or a term for an integer that is not negative.
pub type Natural = String;
/// Sorted factors.
type Monomial = Vec<Natural>;

/// A sum that `factor` may well be equal to.
struct Expansion {
    factor: Natural,
    added: Vec<Monomial>,
    subtracted: Vec<Monomial>,
}

#[derive(Default)]
pub struct Products {
    /// Those of two factors that the goal has.
    stated: IndexSet<Monomial>,
    /// Those that are not linear, which the unknowns `p0`, `p1`… stand for.
    unknown: IndexSet<Monomial>,
    expansions: Vec<Expansion>,
    /// Quotients with their divisors.
    divisions: Vec<[Natural; 2]>,
    lemmas: Vec<String>,
}

impl Products {
    pub fn product(&mut self, a: &str, b: &str) -> String {
        let monomial = joined(&[a.into()], &[b.into()]);
        self.stated.insert(monomial.clone());
        self.term(&monomial)
    }

    /// Whether some product has this factor, or some sum is expected of it.
    pub fn mentions(&self, natural: &Natural) -> bool {
        self.stated.iter().any(|factors| factors.contains(natural))
            || self.expansions.iter().any(|expansion| expansion.factor == *natural)
    }

    /// Hints that `factor` may be the sum of some products less that of others.
    pub fn expect(&mut self, factor: &str, added: &[&[&str]], subtracted: &[&[&str]]) {
        let own =
            |sum: &[&[&str]]| sum.iter().map(|factors| factors.iter().map(|&f| f.into()).collect()).collect();
        self.expansions.push(Expansion {
            factor: factor.into(),
            added: own(added),
            subtracted: own(subtracted),
        });
    }

    /// Hints that `quotient` counts the multiples of `divisor` in something.
    pub fn expect_quotient(&mut self, quotient: &str, divisor: &str) {
        self.divisions.push([quotient.into(), divisor.into()]);
    }

    /// The names of the unknowns, and all that is said of them.
    pub fn finish(mut self) -> (Vec<Natural>, Vec<String>) {
        self.distribute();
        let mut next = 0;
        while let Some(monomial) = self.unknown.get_index(next).cloned() {
            self.bound(&monomial);
            next += 1;
        }
        let (stated, all): (Vec<_>, Vec<_>) =
            (self.stated.iter().cloned().collect(), self.unknown.iter().cloned().collect());
        for (one, other) in pairs(&stated).filter(|(one, other)| !is_linear(one) || !is_linear(other)) {
            self.compare_factors(one, other);
        }
        for (one, other) in pairs(&all) {
            if !stated.contains(one) || !stated.contains(other) {
                self.compare_multiples(one, other);
            }
            self.add_multiples(one, other);
        }
        ((0..self.unknown.len()).map(|index| format!("p{index}")).collect(), self.lemmas)
    }

    fn term(&mut self, monomial: &[Natural]) -> String {
        let (numerals, names): (Vec<_>, Vec<_>) =
            monomial.iter().cloned().partition(|factor| is_numeral(factor));
        let core = match &names[..] {
            [] => "1".into(),
            [name] => name.clone(),
            _ => format!("p{}", self.unknown.insert_full(names).0),
        };
        numerals.iter().fold(core, |product, numeral| format!("(* {numeral} {product})"))
    }

    /// f = a + b  ⇒  f r = a r + b r
    fn distribute(&mut self) {
        let (expansions, mut next) = (std::mem::take(&mut self.expansions), 0);
        while let Some(monomial) = self.unknown.get_index(next).cloned() {
            for Expansion { factor, added, subtracted } in &expansions {
                let Some(rest) = divided(&monomial, std::slice::from_ref(factor)) else { continue };
                let is_low = added.iter().all(|part| part.len() + rest.len() <= MAX_DEGREE);
                if is_low && self.unknown.len() < MAX_MONOMIALS {
                    let [plain, scaled] = [&[][..], &rest].map(|scale| {
                        format!("(- {} {})", self.sum(added, scale), self.sum(subtracted, scale))
                    });
                    self.lemmas.push(format!("(=> (= {factor} {plain}) (= p{next} {scaled}))"));
                }
            }
            next += 1;
        }
    }

    fn sum(&mut self, monomials: &[Monomial], scale: &[Natural]) -> String {
        monomials
            .iter()
            .fold("0".into(), |sum, part| format!("(+ {sum} {})", self.term(&joined(part, scale))))
    }

    /// What a product is where a factor, or all the rest, is 0, 1 or more.
    fn bound(&mut self, monomial: &Monomial) {
        let p = self.term(monomial);
        for (index, factor) in
            monomial.iter().enumerate().take(if monomial.len() == 2 { 1 } else { MAX_DEGREE })
        {
            let rest = self.term(&[&monomial[..index], &monomial[index + 1..]].concat());
            for (a, b) in [(factor, &rest), (&rest, factor)] {
                self.lemmas.push(format!(
                    "(ite (<= {a} 0) (<= {p} 0) (ite (<= {a} 1) (= {p} {b}) (>= {p} (* 2 {b}))))"
                ));
            }
        }
    }

    /// a ≤ c, b ≤ d  ⇒  a b ≤ c d, with a gap of d if a < c and of c if b < d.
    fn compare_factors(&mut self, one: &Monomial, other: &Monomial) {
        for (small, large) in [(one, other), (other, one)] {
            let (p, q, a, b) = (self.term(small), self.term(large), &small[0], &small[1]);
            for (c, d) in [(&large[0], &large[1]), (&large[1], &large[0])] {
                let gaps =
                    format!("(or (>= {a} {c}) (<= (+ {p} {d}) {q})) (or (>= {b} {d}) (<= (+ {p} {c}) {q}))");
                self.lemmas.push(format!("(=> (and (<= {a} {c}) (<= {b} {d})) (and (<= {p} {q}) {gaps}))"));
            }
        }
    }

    /// Multiples of their common factors are ordered as the other factors are.
    fn compare_multiples(&mut self, one: &Monomial, other: &Monomial) {
        let mut common = Vec::new();
        for factor in one {
            let more = joined(&common, std::slice::from_ref(factor));
            if divided(other, &more).is_some() {
                common = more;
            }
        }
        if !common.is_empty()
            && let Some(u) = divided(one, &common)
            && let Some(v) = divided(other, &common)
        {
            let [u, v, p, q, step] = [&u, &v, one, other, &common].map(|monomial| self.term(monomial));
            self.lemmas.push(steps_apart([&u, &v], [&p, &q], &step));
        }
    }

    /// Likewise for the sum of two multiples of a divisor, against that of its quotient.
    fn add_multiples(&mut self, one: &Monomial, other: &Monomial) {
        for [quotient, divisor] in self.divisions.clone() {
            let common = [divisor.clone()];
            let whole = joined(&common, std::slice::from_ref(&quotient));
            if let (Some(u), Some(v)) = (divided(one, &common), divided(other, &common))
                && ![one, other].contains(&&whole)
            {
                let [u, v, p, q, whole] = [&u, &v, one, other, &whole].map(|monomial| self.term(monomial));
                let (count, sum) = (format!("(+ {u} {v})"), format!("(+ {p} {q})"));
                self.lemmas.push(steps_apart([&count, &quotient], [&sum, &whole], &divisor));
            }
        }
    }
}

/// The lemma on `p = u step` and `q = v step`.
fn steps_apart([u, v]: [&str; 2], [p, q]: [&str; 2], step: &str) -> String {
    format!(
        "(and (ite (<= {u} {v}) (<= {p} {q}) (<= (+ {q} {step}) {p})) (ite (<= {v} {u}) (<= {q} {p}) (<= (+ {p} {step}) {q})))"
    )
}

pub fn is_numeral(natural: &str) -> bool {
    natural.starts_with(|first: char| first.is_ascii_digit())
}

fn is_linear(monomial: &Monomial) -> bool {
    monomial.iter().any(|factor| is_numeral(factor))
}

fn joined(a: &[Natural], b: &[Natural]) -> Monomial {
    let mut factors = [a, b].concat();
    factors.sort_unstable();
    factors
}

/// `monomial` without these factors, if it has them all.
fn divided(monomial: &[Natural], factors: &[Natural]) -> Option<Monomial> {
    let mut rest = monomial.to_vec();
    for factor in factors {
        rest.remove(rest.iter().position(|known| known == factor)?);
    }
    Some(rest)
}

pub fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items.iter().enumerate().flat_map(|(index, one)| items[..index].iter().map(move |other| (other, one)))
}
