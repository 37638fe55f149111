//! From an s-expression to a term, with shorthands written out.

use compact_str::format_compact;
use smallvec::SmallVec;

use super::syntax::{List, Syntax};
use super::typing::{
    Bound, Clash, FLOAT, INTEGER, POINTER, SCALAR, Types, Unknown, VECTOR, boolean, sort_named,
};
use super::words::{self, Head, take_flags};
use super::{Builtin, Field, Form, Literal, MAX_FIELDS, RuleError, Sort, Term, Variable};
use crate::ir::{Flags, FloatPredicate, Op, Predicate, Type};

/// Reads the terms of one rule. Their sorts and shapes are [`Unknown`]s.
#[derive(Default)]
pub struct Parser<'a> {
    pub types: Types,
    pub variables: Vec<Variable>,
    pub variable_types: SmallVec<[[Unknown; 2]; 8]>,
    pub has_same: bool,
    pub has_parts_apart: bool,
    named_types: SmallVec<[(&'a str, [Unknown; 2]); 2]>,
    fields: Vec<&'a str>,
    is_left: bool,
    is_in_phi: bool,
}

impl<'a> Parser<'a> {
    pub fn left(&mut self, syntax: &'a Syntax, parent: &List) -> Result<Term, RuleError> {
        self.is_left = true;
        let term = self.term(syntax, parent);
        self.is_left = false;
        term
    }

    pub fn term(&mut self, syntax: &'a Syntax, parent: &List) -> Result<Term, RuleError> {
        let (word, place) = match syntax {
            Syntax::Word(word) => (word.as_str(), parent),
            Syntax::List(list) => (
                list.head().ok_or_else(|| list.error(format!("`{syntax}` must start with an operator")))?,
                list,
            ),
        };
        let (name, suffixes) =
            word.split_at(word.bytes().position(|byte| byte == b':').unwrap_or(word.len()));
        let term = match syntax {
            Syntax::Word(_) => self.leaf(name).map_err(|message| place.error(message))?,
            Syntax::List(list) => self.application(name, list)?,
        };
        let Some(suffixes) = suffixes.strip_prefix(':') else { return Ok(term) };
        for suffix in suffixes.split(':') {
            let [sort, shape] = self.declared(suffix).ok_or_else(|| {
                place.error(format!(
                    "`{suffix}` is not a type; write one such as i8, double, fp, ptr, any or T"
                ))
            })?;
            self.types.unify(term.sort, sort).and_then(|()| self.types.unify(term.shape, shape)).map_err(
                |Clash(found, wanted)| {
                    place.error(format!("`{syntax}` is {found}, but is declared {wanted}"))
                },
            )?;
        }
        Ok(term)
    }

    fn declared(&mut self, suffix: &'a str) -> Option<[Unknown; 2]> {
        let bounds = match suffix {
            _ if suffix.starts_with(|first: char| first.is_ascii_uppercase()) => {
                return Some(self.named(suffix));
            }
            "scalar" => [Bound::Free, SCALAR],
            "vector" => [Bound::Free, VECTOR],
            _ => [Bound::Is(sort_named(suffix)?), Bound::Free],
        };
        self.types.has_shapes |= bounds[1] != Bound::Free;
        Some(bounds.map(|bound| self.types.fresh(bound)))
    }

    fn leaf(&mut self, word: &str) -> Result<Term, String> {
        let (form, bound) = match word {
            _ if word.len() > 1 && word.starts_with(['?', '#']) => return Ok(self.variable(word)),
            "undef" => (Form::Undef, Bound::Free),
            "poison" => (Form::Poison, Bound::Free),
            "self" => {
                let [sort, shape] = self.named("self");
                return Ok(Term { sort, shape, form: Form::Itself });
            }
            "true" | "false" => (Form::Literal(Literal::Int((word == "true").into())), boolean()),
            _ => match words::literal(word) {
                Some(literal @ Literal::Null) => (Form::Literal(literal), POINTER),
                Some(literal @ Literal::Float(_)) => (Form::Literal(literal), FLOAT),
                Some(literal) => (Form::Literal(literal), INTEGER),
                None if word == "same" || Flags::from_keyword(word).is_some() => {
                    return Err(format!("the flag `{word}` must come right after its operator"));
                }
                None => {
                    return Err(format!("`{word}` is neither a literal nor a variable such as `?x` or `#c`"));
                }
            },
        };
        Ok(self.types.term(form, bound))
    }

    /// The sort and shape of the type that has this name.
    fn named(&mut self, name: &'a str) -> [Unknown; 2] {
        let known = self.named_types.iter().find(|known| known.0 == name).map(|known| known.1);
        known.unwrap_or_else(|| {
            let ty = [(); 2].map(|()| self.types.fresh(Bound::Free));
            self.named_types.push((name, ty));
            ty
        })
    }

    fn variable(&mut self, name: &str) -> Term {
        let index = self.variables.iter().position(|known| known.name == name).unwrap_or_else(|| {
            let (constant, per_edge) = (name.starts_with('#'), name.ends_with('*'));
            self.variables.push(Variable { name: name.into(), constant, per_edge });
            self.variable_types.push([(); 2].map(|()| self.types.fresh(Bound::Free)));
            self.variables.len() - 1
        });
        let [sort, shape] = self.variable_types[index];
        Term { sort, shape, form: Form::Variable(index) }
    }

    fn application(&mut self, name: &str, list: &'a List) -> Result<Term, RuleError> {
        let mut rest = &list.items[1..];
        let (mut flags, mut same) = (Flags::empty(), false);
        take_flags(&mut rest, &mut flags, &mut same);
        let head = Head::read(name, &mut rest).map_err(|message| list.error(message))?;
        take_flags(&mut rest, &mut flags, &mut same);
        if !head.flags().contains(flags) || (same && head.flags().is_empty()) {
            let flag = (flags - head.flags()).iter_names().next().map_or("same", |(flag, _)| flag);
            return Err(list.error(format!("`{name}` cannot carry the flag `{}`", flag.to_lowercase())));
        }
        self.has_same |= same;

        let was_in_phi = self.is_in_phi;
        self.is_in_phi |= head == Head::Phi;
        let operands = self.operands(head, rest, list)?;
        self.is_in_phi = was_in_phi;
        if !head.arity().contains(&operands.len()) {
            let (least, most) = head.arity().into_inner();
            let noun = if least == 1 { "operand" } else { "operands" };
            let more = if most > least { " or more" } else { "" };
            return Err(
                list.error(format!("`{name}` takes {least} {noun}{more}, but has {}", operands.len()))
            );
        }
        self.build(head, flags, same, operands).map_err(|Clash(found, wanted)| {
            list.error(format!("`{list}` is ill-typed: {found} meets {wanted}"))
        })
    }

    fn operands(&mut self, head: Head, items: &'a [Syntax], list: &List) -> Result<Vec<Term>, RuleError> {
        let (items, last) = match (head, items) {
            (Head::Operator(Op::Call), [callee, arguments @ ..]) => {
                let name = callee.word().and_then(|word| word.strip_prefix('@'));
                let name =
                    name.ok_or_else(|| list.error("`call` must be followed by a name such as `@f`"))?;
                (arguments, Some(Form::Callee(name.into())))
            }
            (Head::Operator(Op::ExtractValue(_) | Op::InsertValue(_)), [values @ .., field]) => {
                let field = self.field(field).map_err(|message| list.error(message))?;
                (values, Some(Form::Field(field)))
            }
            _ => (items, None),
        };
        let mut operands = Vec::with_capacity(items.len().max(2));
        for item in items {
            operands.push(self.term(item, list)?);
        }
        // Neither a field nor a callee is a value, so any fixed type will do.
        operands.extend(last.map(|form| Term {
            sort: self.types.fresh(boolean()),
            shape: self.types.fresh(SCALAR),
            form,
        }));
        Ok(operands)
    }

    fn field(&mut self, syntax: &'a Syntax) -> Result<Field, String> {
        let word = syntax.word().unwrap_or_default();
        match self.fields.iter().position(|&known| known == word) {
            Some(index) => Ok(Field::Named(index)),
            None if let Ok(number) = word.parse() => Ok(Field::Number(number)),
            None if !word.starts_with('.') => Err(format!("`{syntax}` is no field, such as `0` or `.i`")),
            None if !self.is_left => Err(format!("`{word}` does not occur on the left")),
            None if self.fields.len() == MAX_FIELDS => {
                Err(format!("a rule may name at most {MAX_FIELDS} fields"))
            }
            None => {
                self.fields.push(word);
                Ok(Field::Named(self.fields.len() - 1))
            }
        }
    }

    fn build(
        &mut self,
        head: Head,
        flags: Flags,
        same: bool,
        mut operands: Vec<Term>,
    ) -> Result<Term, Clash> {
        let Term { sort, shape, .. } = operands[0];
        let literal = |literal| Term { sort, shape, form: Form::Literal(literal) };
        let op = match head {
            Head::Operator(op) => op,
            Head::Recast => Op::BitCast,
            Head::Not => {
                operands.push(literal(Literal::Int(-1)));
                Op::Xor
            }
            Head::Neg => {
                operands.insert(0, literal(Literal::Int(0)));
                Op::Sub
            }
            Head::Pow2 => {
                operands = vec![self.plain(Op::CtPop, operands)?, literal(Literal::Int(1))];
                Op::ICmp(Predicate::Eq)
            }
            Head::Finite => {
                operands =
                    vec![self.plain(Op::FAbs, operands)?, literal(Literal::Float(f64::INFINITY.to_bits()))];
                Op::FCmp(FloatPredicate(FloatPredicate::LESS))
            }
            Head::Splat => return self.splat(operands.remove(0)),
            Head::Phi => return self.phi(operands),
            Head::Builtin(builtin) => return self.builtin(builtin, operands.remove(0)),
        };
        // LLVM writes the number of a lane as an `i64`.
        if matches!(op, Op::ExtractElement | Op::InsertElement)
            && !self.is_left
            && let Some(index) = operands.last()
            && index.is_literal()
        {
            self.types.require(index.sort, Bound::Is(Sort::Exactly(Type::int(64)))).ok();
        }
        let [sort, shape] = if head == Head::Recast {
            self.types.opaque(&operands)?
        } else {
            self.types.apply(op, &operands)?
        };
        if matches!(op, Op::Select | Op::Call) && !flags.is_empty() {
            self.types.require(sort, FLOAT)?;
        }
        let form = Form::Apply { op, flags, same, lends: false, operands };
        self.has_parts_apart |= form.has_parts_apart();
        Ok(Term { sort, shape, form })
    }

    fn plain(&mut self, op: Op, operands: Vec<Term>) -> Result<Term, Clash> {
        self.build(Head::Operator(op), Flags::empty(), false, operands)
    }

    fn phi(&mut self, alternatives: Vec<Term>) -> Result<Term, Clash> {
        let Term { sort, shape, .. } = alternatives[0];
        alternatives.iter().try_for_each(|other| self.types.unify_terms(&alternatives[0], other))?;
        let has_itself = alternatives.iter().any(|term| term.parts().any(|part| part.form == Form::Itself));
        let phi = Term { sort, shape, form: Form::Phi(alternatives) };
        if has_itself && self.is_left {
            let itself = self.named("self");
            self.types.unify(sort, itself[0])?;
            self.types.unify(shape, itself[1])?;
        }
        Ok(phi)
    }

    fn builtin(&mut self, builtin: Builtin, operand: Term) -> Result<Term, Clash> {
        use Builtin::*;
        match builtin {
            ZeroFit | SignFit => self.types.require(operand.sort, INTEGER)?,
            NoNull => self.types.require(operand.sort, POINTER)?,
            Lane => self.types.require(operand.shape, VECTOR)?,
            _ => {}
        }
        self.types.has_shapes |= matches!(builtin, Count | Lane);
        let sort = self.types.fresh(if matches!(builtin, NoNull | NoUndef | NoPoison) {
            boolean()
        } else {
            INTEGER
        });
        let shape = if matches!(builtin, Width | Count | NoNull) {
            self.types.fresh(Bound::Free)
        } else {
            operand.shape
        };
        Ok(Term { sort, shape, form: Form::Builtin(builtin, Box::new(operand)) })
    }

    /// The shuffle of lane 0. What it ignores is anything on the left, and poison on the right.
    fn splat(&mut self, value: Term) -> Result<Term, Clash> {
        let [below, beside] = [(); 2].map(|()| match self.is_left {
            true => self.variable(&format_compact!(
                "?ignored:{}{}",
                self.variables.len(),
                if self.is_in_phi { "*" } else { "" }
            )),
            false => self.types.term(Form::Poison, Bound::Free),
        });
        let [index, mask] = [(); 2].map(|()| self.types.term(Form::Literal(Literal::Int(0)), INTEGER));
        if !self.is_left {
            self.types.unify(below.shape, mask.shape)?;
        }
        let inserted = self.plain(Op::InsertElement, vec![below, value, index])?;
        self.plain(Op::ShuffleVector, vec![inserted, beside, mask])
    }
}

/// Marks the terms of a left side whose common flags `same` stands for.
pub fn lend_flags(root: &mut Term) {
    let is_hollow = matches!(root.op(), Some(Op::Phi | Op::ExtractElement | Op::ShuffleVector));
    for mut term in if is_hollow { root.operands_mut() } else { std::slice::from_mut(root) } {
        while let Form::Apply { op, lends, operands, .. } = &mut term.form {
            *lends = true;
            term = &mut operands[0];
            if !matches!(op, Op::Gep(_)) || term.op() != Some(*op) {
                break;
            }
        }
    }
}
