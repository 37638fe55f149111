//! A rule in the making, with the example that it came from.

use smallvec::SmallVec;

use crate::ir::{Flags, Int, Op, Type};
use crate::rules::{Builtin, Form, Kind, Literal, Rewrite, Sort, Term, Variable};
use crate::semantics::{self, Scalar};

#[derive(Clone)]
pub struct Draft {
    /// Its variables have no names yet, and some may be unused.
    pub rewrite: Rewrite,
    /// Where the rule is the example.
    pub example: Point,
}

/// One instance of a rule.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Point {
    /// For each sort.
    pub types: Vec<Scalar>,
    /// For each variable. Mostly only those of constants mean anything.
    pub values: Vec<Int>,
}

pub fn leaf(sort: usize, form: Form) -> Term {
    Term { sort, shape: 0, form }
}

pub fn number(sort: usize, value: i128) -> Term {
    leaf(sort, Form::Literal(Literal::Int(value)))
}

/// The literal that is most likely to mean the same at other widths.
pub fn integer(sort: usize, bits: Int) -> Term {
    let literal = match bits.width() {
        1 => Literal::Int(bits.signed()),
        width if bits == Int::signed_min(width) => Literal::SignedMin,
        width if bits == Int::signed_max(width) && width > 2 => Literal::SignedMax,
        _ => Literal::Int(bits.signed()),
    };
    leaf(sort, Form::Literal(literal))
}

pub fn apply(op: Op, sort: usize, operands: impl Into<Vec<Term>>) -> Term {
    leaf(
        sort,
        Form::Apply { op, flags: Flags::empty(), same: false, lends: false, operands: operands.into() },
    )
}

pub fn builtin(builtin: Builtin, sort: usize, operand: Term) -> Term {
    leaf(sort, Form::Builtin(builtin, Box::new(operand)))
}

/// Changes each part of `term`, from the root down.
pub fn edit(term: &mut Term, change: &mut dyn FnMut(&mut Term)) {
    change(term);
    for operand in term.operands_mut() {
        edit(operand, change);
    }
}

pub fn set_flags(term: &mut Term, new: Flags) {
    if let Form::Apply { flags, .. } = &mut term.form {
        *flags = new;
    }
}

pub fn without_flags(term: &Term) -> Term {
    let mut bare = term.clone();
    edit(&mut bare, &mut |part| set_flags(part, Flags::empty()));
    bare
}

/// The parts that pass `test`, each once, and the larger before those inside them.
pub fn distinct_parts(term: &Term, test: &dyn Fn(&Term) -> bool) -> Vec<Term> {
    let parts: indexmap::IndexSet<&Term> = term.parts().filter(|part| test(part)).collect();
    let mut parts: Vec<Term> = parts.into_iter().cloned().collect();
    parts.sort_by_cached_key(|part| std::cmp::Reverse(part.parts().count()));
    parts
}

impl Draft {
    pub fn new() -> Draft {
        let (conditions, variables, sorts, shapes) = Default::default();
        let [left, right] = [(); 2].map(|()| leaf(0, Form::Poison));
        let rewrite = Rewrite { kind: Kind::Refinement, left, right, conditions, variables, sorts, shapes };
        let mut draft = Draft { rewrite, example: Point::default() };
        draft.add_sort(Sort::Exactly(Type::bool()), Scalar::Int(1));
        draft
    }

    /// The sort of `i1`.
    pub const BOOL: usize = 0;

    /// The index of a sort, which is added unless the example has it at this type already.
    pub fn add_sort(&mut self, sort: Sort, ty: Scalar) -> usize {
        let mut known = self.rewrite.sorts.iter().zip(&self.example.types);
        known.position(|known| known == (&sort, &ty)).unwrap_or_else(|| {
            self.rewrite.sorts.push(sort);
            self.example.types.push(ty);
            self.rewrite.sorts.len() - 1
        })
    }

    /// A new variable. It stands for a constant if the example has a value for it.
    pub fn add_variable(&mut self, sort: usize, value: Option<Int>) -> Term {
        self.rewrite.variables.push(Variable { name: "".into(), constant: value.is_some(), per_edge: false });
        self.example.values.push(value.unwrap_or(Int::bool(false)));
        leaf(sort, Form::Variable(self.rewrite.variables.len() - 1))
    }

    /// Changes each part of both sides and of the conditions.
    pub fn edit(&mut self, change: &mut dyn FnMut(&mut Term)) {
        let Rewrite { left, right, conditions, .. } = &mut self.rewrite;
        edit(left, change);
        edit(right, change);
        for condition in conditions {
            edit(condition, change);
        }
    }

    /// Puts `new` wherever `old` stands, with any flags.
    pub fn replace(&mut self, old: &Term, new: &Term) {
        let old = without_flags(old);
        // The walk goes on into what has just been put in, which must stay as it is.
        let (op, mut skipped) = (old.op(), 0);
        self.edit(&mut |part| {
            if skipped > 0 {
                skipped -= 1;
            } else if part.op() == op && part.sort == old.sort && without_flags(part) == old {
                *part = new.clone();
                skipped = new.parts().count() - 1;
            }
        });
    }

    /// Whether the left side binds every variable that is used.
    pub fn is_closed(&self) -> bool {
        let is_bound = |part: &Term| self.rewrite.left.parts().any(|own| own == part);
        self.rewrite.left.op().is_some()
            && self.rewrite.parts().filter(|part| part.is_variable()).all(is_bound)
    }

    /// Whether it names nothing that only a refinement may.
    pub fn could_be_identity(&self) -> bool {
        let is_about_poison =
            |part: &Term| matches!(part.form, Form::Builtin(Builtin::NoUndef | Builtin::NoPoison, _));
        !self
            .rewrite
            .parts()
            .any(|part| part.form.is_beyond_bits() || part.form.has_parts_apart() || is_about_poison(part))
    }

    pub fn as_kind(&self, kind: Kind) -> Draft {
        Draft { rewrite: Rewrite { kind, ..self.rewrite.clone() }, example: self.example.clone() }
    }

    /// Lets each type of the left side but `i1` be any of its kind.
    pub fn free_types(&mut self) {
        for part in self.rewrite.left.parts().filter(|part| part.sort != Draft::BOOL) {
            self.rewrite.sorts[part.sort] = match self.example.types[part.sort] {
                Scalar::Int(_) => Sort::Integer,
                Scalar::Float(_) => Sort::Float,
                Scalar::Pointer(_) => Sort::Pointer,
            };
        }
    }

    /// Fixes the sorts that no term has any longer, which the prover would otherwise vary.
    pub fn fix_idle_sorts(&mut self) {
        for sort in 0..self.rewrite.sorts.len() {
            if self.rewrite.parts().all(|part| part.sort != sort) {
                self.rewrite.sorts[sort] = Sort::Exactly(Type::bool());
            }
        }
    }
}

impl Point {
    /// The bits of a term on integers, under the total operators. What does not fit its type wraps.
    pub fn bits(&self, term: &Term) -> Int {
        let width = self.types[term.sort].width();
        match &term.form {
            &Form::Variable(index) => self.values[index],
            &Form::Literal(Literal::Int(value)) => Int::from_signed(width, value),
            Form::Literal(Literal::SignedMin) => Int::signed_min(width),
            Form::Literal(Literal::SignedMax) => Int::signed_max(width),
            Form::Builtin(Builtin::Width, operand) => {
                Int::new(width, self.types[operand.sort].width().into())
            }
            Form::Apply { op, .. } => semantics::evaluate(*op, &self.operands(term), width),
            _ => Int::zero(width),
        }
    }

    /// Whether such a term is neither poison nor undefined behaviour.
    pub fn is_defined(&self, term: &Term) -> bool {
        match &term.form {
            Form::Apply { op: Op::Select, operands, .. } => {
                let arm = if self.bits(&operands[0]).is_one() { 1 } else { 2 };
                self.is_defined(&operands[0]) && self.is_defined(&operands[arm])
            }
            Form::Apply { op, flags, operands, .. } => {
                let bits = self.operands(term);
                operands.iter().all(|operand| self.is_defined(operand))
                    && !semantics::is_poison(*op, *flags, &bits, self.types[term.sort].width())
                    && !semantics::is_undefined(*op, &bits)
            }
            _ => true,
        }
    }

    fn operands(&self, term: &Term) -> SmallVec<[Int; 3]> {
        term.operands().iter().map(|operand| self.bits(operand)).collect()
    }
}
