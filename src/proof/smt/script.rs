//! Bit-vector terms, shared and folded as they are built. Only numbers ever reach the solver's input.

use std::cell::RefCell;
use std::fmt::Write;
use std::ops;

use compact_str::format_compact;
use indexmap::IndexSet;
use rustc_apfloat::Round;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::ir::{Int, Op, Text};
use crate::semantics::{Bits, Floats, Format};

/// The theories that a query needs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Logic {
    Bits,
    Floats,
}

/// Holds terms. Each follows its operands.
#[derive(Default)]
pub struct Script {
    nodes: RefCell<IndexSet<Node, FxBuildHasher>>,
}

/// A bit vector that depends on unknowns.
#[derive(Clone, Copy)]
pub struct Symbolic<'s> {
    script: &'s Script,
    id: usize,
    width: u32,
}

#[derive(PartialEq, Eq, Hash)]
struct Node {
    width: u32,
    definition: Definition,
    operands: SmallVec<[usize; 3]>,
}

/// In a template, `$0` is the first operand and `$r` the term itself.
#[derive(PartialEq, Eq, Hash)]
enum Definition {
    Constant(Int),
    Unknown(usize),
    Equals(Text),
    /// SMT-LIB cannot take the bits of a float, but it can say what they satisfy.
    Satisfies(Text),
    /// Some function of the operands, which is too costly to state.
    Opaque(Text),
}

impl Script {
    pub fn constant(&self, value: Int) -> Symbolic<'_> {
        self.add(value.width(), Definition::Constant(value), &[])
    }

    /// A new unknown.
    pub fn variable(&self, width: u32) -> Symbolic<'_> {
        let serial = self.nodes.borrow().len();
        self.add(width, Definition::Unknown(serial), &[])
    }

    fn add(&self, width: u32, definition: Definition, operands: &[Symbolic]) -> Symbolic<'_> {
        let node = Node { width, definition, operands: operands.iter().map(|operand| operand.id).collect() };
        Symbolic { script: self, id: self.nodes.borrow_mut().insert_full(node).0, width }
    }
}

impl<'s> Symbolic<'s> {
    /// Whether both are the very same term.
    pub fn is_identical(self, other: Symbolic) -> bool {
        self.id == other.id
    }

    pub(super) fn name(self) -> String {
        format!("t{}", self.id)
    }

    /// The commands that define `wanted` and assert that this term is true. Terms are named by
    /// `let`, because z3 takes quadratic time to read a chain of `define-fun`.
    pub(super) fn assertion(self, wanted: &[Symbolic]) -> (Logic, String) {
        let nodes = self.script.nodes.borrow();
        let mut needed = vec![false; nodes.len()];
        wanted.iter().chain([&self]).for_each(|term| needed[term.id] = true);
        for (id, node) in nodes.iter().enumerate().rev() {
            if needed[id] {
                node.operands.iter().for_each(|&operand| needed[operand] = true);
            }
        }

        let (mut logic, mut declarations) = (Logic::Bits, String::new());
        let (mut bindings, mut constraints) = (Vec::new(), String::new());
        for (id, node) in nodes.iter().enumerate().filter(|&(id, _)| needed[id]) {
            let fill = |template: &str| {
                let named = template.replace("$r", &format!("t{id}"));
                let operands = node.operands.iter().enumerate();
                operands
                    .fold(named, |text, (index, id)| text.replace(&format!("${index}"), &format!("t{id}")))
            };
            let value = match &node.definition {
                Definition::Constant(value) => Some(format!("(_ bv{} {})", value.unsigned(), node.width)),
                Definition::Equals(template) => Some(fill(template)),
                Definition::Satisfies(template) => {
                    logic = Logic::Floats;
                    constraints += &fill(template);
                    None
                }
                Definition::Unknown(_) | Definition::Opaque(_) => None,
            };
            match value {
                Some(value) if wanted.iter().all(|term| term.id != id) => {
                    bindings.push(format!("(let ((t{id} {value}))\n"));
                    continue;
                }
                Some(value) => constraints += &format!("(= t{id} {value})"),
                None => {}
            }
            let _ = writeln!(declarations, "(declare-const t{id} (_ BitVec {}))", node.width);
        }
        let (goal, closing) =
            (format!("(and true {constraints} (= t{} #b1))", self.id), ")".repeat(bindings.len()));
        (logic, format!("{declarations}(assert {}{goal}{closing})\n", bindings.concat()))
    }

    fn apply(self, width: u32, template: impl Into<Text>, operands: &[Self]) -> Self {
        self.script.add(width, Definition::Equals(template.into()), operands)
    }

    fn binary(self, name: &str, other: Self, fold: fn(Int, Int) -> Int) -> Self {
        match self.as_constant().zip(other.as_constant()) {
            Some((a, b)) => self.constant(fold(a, b)),
            None => self.apply(self.width, format_compact!("({name} $0 $1)"), &[self, other]),
        }
    }

    fn commutative(self, name: &str, other: Self, fold: fn(Int, Int) -> Int) -> Self {
        if self.id < other.id { self.binary(name, other, fold) } else { other.binary(name, self, fold) }
    }

    fn test(self, name: &str, other: Self, fold: fn(Int, Int) -> Int) -> Self {
        match self.as_constant().zip(other.as_constant()) {
            Some((a, b)) => self.constant(fold(a, b)),
            None if self.is_identical(other) => self.truth(name == "="),
            None => self.apply(1, format_compact!("(ite ({name} $0 $1) #b1 #b0)"), &[self, other]),
        }
    }

    /// `and` or `or`, told apart by the constant that leaves the other operand as it is.
    fn lattice(self, name: &str, other: Self, neutral: Int, fold: fn(Int, Int) -> Int) -> Self {
        for (a, b) in [(self, other), (other, self)] {
            if a.as_constant() == Some(neutral) || b.as_constant() == Some(!neutral) || a.is_identical(b) {
                return b;
            }
        }
        self.commutative(name, other, fold)
    }

    fn resize(self, width: u32, extension: &str, fold: fn(Int, u32) -> Int) -> Self {
        match self.as_constant() {
            _ if width == self.width => self,
            Some(value) if width <= Int::MAX_WIDTH => self.constant(fold(value, width)),
            _ if width < self.width => self.slice(0, width),
            _ => self.apply(width, format_compact!("((_ {extension} {}) $0)", width - self.width), &[self]),
        }
    }

    fn slice(self, lowest: u32, width: u32) -> Self {
        self.apply(width, format_compact!("((_ extract {} {lowest}) $0)", lowest + width - 1), &[self])
    }

    /// The bits of the float that `template` gives. x87 has no counterpart in SMT-LIB.
    fn float(self, formats: [Format; 2], template: &str, operands: &[Self]) -> Self {
        let [_, result] = formats;
        let equation = format_compact!("(= ({} $r) {template})", to_fp(result));
        let stated = !formats.contains(&Format::X87);
        let definition = if stated { Definition::Satisfies(equation) } else { Definition::Opaque(equation) };
        self.script.add(result.width(), definition, operands)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $term:expr;)*) => {$(
        impl<'s> ops::$trait for Symbolic<'s> {
            type Output = Symbolic<'s>;

            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $term
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.commutative("bvadd", b, Int::add);
    Sub sub |a, b| a.binary("bvsub", b, Int::sub);
    Mul mul |a, b| a.commutative("bvmul", b, Int::mul);
    BitAnd bitand |a, b| a.lattice("bvand", b, Int::all_ones(a.width), Int::bitand);
    BitOr bitor |a, b| a.lattice("bvor", b, Int::zero(a.width), Int::bitor);
    BitXor bitxor |a, b| a.commutative("bvxor", b, Int::bitxor);
}

impl ops::Not for Symbolic<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.as_constant()
            .map_or_else(|| self.apply(self.width, "(bvnot $0)", &[self]), |a| self.constant(!a))
    }
}

impl ops::Neg for Symbolic<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.number(0) - self
    }
}

impl Bits for Symbolic<'_> {
    fn width(self) -> u32 {
        self.width
    }

    fn constant(self, value: Int) -> Self {
        self.script.constant(value)
    }

    fn as_constant(self) -> Option<Int> {
        match self.script.nodes.borrow()[self.id].definition {
            Definition::Constant(value) => Some(value),
            _ => None,
        }
    }

    fn udiv(self, divisor: Self) -> Self {
        self.binary("bvudiv", divisor, Int::udiv)
    }

    fn urem(self, divisor: Self) -> Self {
        self.binary("bvurem", divisor, Int::urem)
    }

    fn shift_left(self, amount: Self) -> Self {
        self.binary("bvshl", amount, Int::shift_left)
    }

    fn shift_right(self, amount: Self) -> Self {
        self.binary("bvlshr", amount, Int::shift_right)
    }

    fn shift_right_signed(self, amount: Self) -> Self {
        self.binary("bvashr", amount, Int::shift_right_signed)
    }

    fn population(self) -> Self {
        if let Some(value) = self.as_constant() {
            return self.constant(value.population());
        }
        let narrow = self.width.ilog2() + 1;
        let bits = (0..self.width).map(|index| self.slice(index, 1).zext(narrow));
        bits.reduce(ops::Add::add).unwrap_or(self).zext(self.width)
    }

    fn reversed(self) -> Self {
        if let Some(value) = self.as_constant() {
            return self.constant(value.reversed());
        }
        let bits = (0..self.width).map(|index| self.slice(index, 1));
        bits.reduce(|high, low| self.apply(high.width + 1, "(concat $0 $1)", &[high, low])).unwrap_or(self)
    }

    fn zext(self, width: u32) -> Self {
        self.resize(width, "zero_extend", Int::zext)
    }

    fn sext(self, width: u32) -> Self {
        self.resize(width, "sign_extend", Int::sext)
    }

    fn equals(self, other: Self) -> Self {
        self.test("=", other, Int::equals)
    }

    fn ult(self, other: Self) -> Self {
        self.test("bvult", other, Int::ult)
    }

    fn slt(self, other: Self) -> Self {
        self.test("bvslt", other, Int::slt)
    }

    fn product_overflows(self, other: Self, signed: bool) -> Self {
        let widen = |a: Self| if signed { a.sext(2 * a.width) } else { a.zext(2 * a.width) };
        let exact = widen(self) * widen(other);
        !exact.equals(widen(exact.zext(self.width)))
    }

    fn select(self, then: Self, otherwise: Self) -> Self {
        match self.as_constant() {
            Some(condition) if condition.is_zero() => otherwise,
            None if !then.is_identical(otherwise) => {
                self.apply(then.width, "(ite (= $0 #b1) $1 $2)", &[self, then, otherwise])
            }
            _ => then,
        }
    }
}

/// A model may be spurious where x87 or `frem` takes part, since their results are left open.
impl Floats for Symbolic<'_> {
    fn arithmetic(self, op: Op, other: Self, format: Format) -> Self {
        let (a, b) = (format!("({} $0)", to_fp(format)), format!("({} $1)", to_fp(format)));
        let operands =
            if op.commuted().is_some() && other.id < self.id { [other, self] } else { [self, other] };
        if op == Op::FRem {
            return self.script.add(self.width, Definition::Opaque("frem".into()), &operands);
        }
        let template = format!("(fp.{} RNE {a} {b})", &op.name()[1..]);
        self.float([format; 2], &template, &operands)
    }

    fn multiply_add(self, factor: Self, addend: Self, format: Format) -> Self {
        // With both signs on one factor, the solver sees at once that negations cancel.
        let sign = factor & self.constant(Int::signed_min(self.width));
        let (a, b) = (self ^ sign, format.magnitude(factor));
        let template = format!("(fp.fma RNE ({0} $0) ({0} $1) ({0} $2))", to_fp(format));
        self.float([format; 2], &template, &[a, b, addend])
    }

    fn square_root(self, format: Format) -> Self {
        self.float([format; 2], &format!("(fp.sqrt RNE ({} $0))", to_fp(format)), &[self])
    }

    fn round(self, direction: Round, format: Format) -> Self {
        let mode = match direction {
            Round::NearestTiesToEven => "RNE",
            Round::NearestTiesToAway => "RNA",
            Round::TowardPositive => "RTP",
            Round::TowardNegative => "RTN",
            Round::TowardZero => "RTZ",
        };
        self.float([format; 2], &format!("(fp.roundToIntegral {mode} ({} $0))", to_fp(format)), &[self])
    }

    fn convert(self, from: Format, to: Format) -> Self {
        self.float([from, to], &format!("({} RNE ({} $0))", to_fp(to), to_fp(from)), &[self])
    }

    fn to_float(self, signed: bool, format: Format) -> Self {
        let integer = if signed { self.sext(self.width + 1) } else { self.zext(self.width + 1) };
        self.float([format; 2], &format!("({} RNE $0)", to_fp(format)), &[integer])
    }

    fn to_integer(self, format: Format, signed: bool, width: u32) -> (Self, Self) {
        let whole = format!("(fp.roundToIntegral RTZ ({} $0))", to_fp(format));
        let power = f64::from(width - u32::from(signed)).exp2();
        let above = format!("({} RNE {power:.1})", to_fp(format));
        let least = if signed { format!("(fp.neg {above})") } else { format!("({} RNE 0.0)", to_fp(format)) };
        let fits =
            format!("(and (not (fp.isInfinite {whole})) (fp.leq {least} {whole}) (fp.lt {whole} {above}))");
        let conversion = if signed { "fp.to_sbv" } else { "fp.to_ubv" };
        let define = |width, equation| {
            let stated = format != Format::X87;
            let definition =
                if stated { Definition::Satisfies(equation) } else { Definition::Opaque(equation) };
            self.script.add(width, definition, &[self])
        };
        (
            define(width, format_compact!("(=> {fits} (= $r ((_ {conversion} {width}) RTZ {whole})))")),
            define(1, format_compact!("(= (= $r #b1) {fits})")),
        )
    }
}

fn to_fp(format: Format) -> String {
    format!("(_ to_fp {} {})", format.exponent_width(), format.fraction_width() + 1)
}
