//! Keeps debug records true when the values that they name are gone.
//!
//! A removed instruction remembers its operands, so a debugger can be told to compute it from values that
//! are left. Those hold at the record what they held at the instruction, since they dominate both.
//!
//! DWARF computes in words as wide as an address. The bits of a word above a narrower value are
//! arbitrary here, as in a register, and are set only for the operators that read them.

use crate::analysis::address;
use crate::analysis::dominators::Dominators;
use crate::ir::DebugWord::{Number, Operator};
use crate::ir::{Context, DebugOperand, DebugRecord, DebugWord, Function, Int, Op, Predicate, Value};

/// The most instructions that are tried for one value of a record. Each adds a few words, so many more
/// would not fit in an expression.
const MAX_STEPS: usize = 24;
/// The first LLVM that takes comparisons in an expression.
const COMPARES_SINCE: u32 = 17;

/// Restates each record in values that are available where it stands, or else marks it as lost.
/// No pass can tell that this has run.
pub fn salvage_debug_records(func: &mut Function, cx: &Context) {
    let places = func.debug_places();
    if !places.is_empty() {
        func.work().clone().waive(|| restate_all(func, cx, places));
    }
}

fn restate_all(func: &mut Function, cx: &Context, places: Vec<Value>) {
    let dom = Dominators::new(func);
    for place in places {
        let mut records = func.take_debug_records(place);
        let point = Restater { func, cx, dom: &dom, place };
        for record in &mut records {
            if !record.is_lost {
                record.is_lost = point.restate(record, DebugOperand::Contents).is_none();
            }
            // An address that is gone is printed as poison in any case.
            point.restate(record, DebugOperand::Address);
        }
        func.add_debug_records(place, records);
    }
}

/// Restates variables by what is available just before an instruction.
struct Restater<'a> {
    func: &'a Function,
    cx: &'a Context,
    dom: &'a Dominators,
    place: Value,
}

impl Restater<'_> {
    fn restate(&self, record: &mut DebugRecord, operand: DebugOperand) -> Option<()> {
        let Some(span) = record.span_of(operand) else { return Some(()) };
        let values = &mut record.values[span];
        let mut programs = Vec::new();
        for &value in &*values {
            let mut program = Program { point: self, words: Vec::new(), steps: 0 };
            if program.push(value).is_none() {
                program.read(self.upcoming(value)?);
            }
            programs.push(program.words);
        }
        if programs.iter().any(|words| words.len() > 1) {
            *record = record.computed_by(operand, &programs)?;
        } else {
            for (value, words) in values.iter_mut().zip(programs) {
                if let [DebugWord::Value(heir)] = words[..] {
                    *value = heir;
                }
            }
        }
        Some(())
    }

    fn is_available(&self, value: Value) -> bool {
        let func = self.func;
        // Records are printed after the phis and the pad of their block.
        let heads_block =
            || (func[value].op == Op::Phi || func[value].op.is_pad()) && self.shares_block(value);
        func.exists(value) && (heads_block() || self.dom.is_available(func, value, self.place))
    }

    /// What stands for `value` further down the block. The back end lets the record wait for it.
    fn upcoming(&self, value: Value) -> Option<Value> {
        self.func
            .survivor(value)
            .filter(|&heir| self.shares_block(heir) && self.func[heir].ty == self.func[value].ty)
    }

    fn shares_block(&self, value: Value) -> bool {
        self.func.block_of(value) == self.func.block_of(self.place)
    }
}

/// A DWARF program under construction.
struct Program<'a> {
    point: &'a Restater<'a>,
    words: Vec<DebugWord>,
    steps: usize,
}

impl Program<'_> {
    /// Adds the words that push `value`, or else none.
    fn push(&mut self, value: Value) -> Option<()> {
        let (point, start) = (self.point, self.words.len());
        let heirs =
            || point.func.heirs(value).filter(move |&heir| point.func[heir].ty == point.func[value].ty);
        if let Some(heir) = heirs().find(|&heir| point.is_available(heir)) {
            self.read(heir);
            return Some(());
        }
        for heir in heirs() {
            if self.compute(heir).is_some() {
                return Some(());
            }
            self.words.truncate(start);
        }
        None
    }

    fn read(&mut self, value: Value) {
        match self.point.func.int(value) {
            Some(constant) if !self.words.is_empty() => {
                self.words.extend([Operator("constu"), Number(constant.unsigned() as u64)])
            }
            _ => self.words.push(DebugWord::Value(value)),
        }
    }

    fn compute(&mut self, inst: Value) -> Option<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return None;
        }
        let (func, width) = (self.point.func, self.width(inst)?);
        match (func[inst].op, func.last_operands(inst)) {
            (Op::BitCast | Op::Freeze, &[operand]) => {
                self.width(operand)?;
                self.push(operand)?
            }
            (Op::ZExt | Op::IntToPtr | Op::PtrToInt | Op::PtrToAddr, &[operand]) => {
                self.push_extended(operand, false)?
            }
            (Op::SExt, &[operand]) => self.push_extended(operand, true)?,
            (Op::Trunc, &[operand]) => {
                self.width(operand)?;
                self.push(operand)?;
                self.mask(width);
                return Some(());
            }
            (Op::Gep(_), _) => self.address(inst)?,
            (Op::ICmp(predicate), &[left, right]) => return self.compare(predicate, left, right),
            (op, &[left, right]) => self.arithmetic(op, left, right)?,
            _ => return None,
        }
        // A debugger reads whole bytes.
        if width % 8 != 0 {
            self.mask(width);
        }
        Some(())
    }

    fn arithmetic(&mut self, op: Op, left: Value, right: Value) -> Option<()> {
        if let (Op::Add | Op::Sub, Some(step)) = (op, self.point.func.int(right)) {
            let step = step.signed() as i64;
            self.push(left)?;
            self.offset(if op == Op::Add { step } else { step.wrapping_neg() });
            return Some(());
        }
        // DWARF's division is signed, so an unsigned one needs a spare bit.
        let has_spare_bit = self.width(left)? < self.word_width();
        let remainder = &["over", "over", "div", "mul", "minus"][..];
        let (operators, signed) = match op {
            Op::Add => (&["plus"][..], None),
            Op::Sub => (&["minus"][..], None),
            Op::Mul => (&["mul"][..], None),
            Op::And => (&["and"][..], None),
            Op::Or => (&["or"][..], None),
            Op::Xor => (&["xor"][..], None),
            Op::Shl => (&["shl"][..], Some(false)),
            Op::LShr => (&["shr"][..], Some(false)),
            Op::AShr => (&["shra"][..], Some(true)),
            Op::SDiv => (&["div"][..], Some(true)),
            Op::SRem => (remainder, Some(true)),
            Op::UDiv if has_spare_bit => (&["div"][..], Some(false)),
            Op::URem if has_spare_bit => (remainder, Some(false)),
            _ => return None,
        };
        for (operand, signed) in [(left, if op == Op::Shl { None } else { signed }), (right, signed)] {
            match signed {
                Some(signed) => self.push_extended(operand, signed)?,
                None => self.push(operand)?,
            }
        }
        self.words.extend(operators.iter().copied().map(Operator));
        Some(())
    }

    fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Option<()> {
        if self.point.cx.dialect.version < COMPARES_SINCE {
            return None;
        }
        // DWARF's order is signed. Flipping both sign bits gives the unsigned one.
        let flips =
            !predicate.is_signed() && !predicate.is_equality() && self.width(left)? == self.word_width();
        for operand in [left, right] {
            self.push_extended(operand, predicate.is_signed())?;
            if flips {
                self.apply("xor", 1 << (self.word_width() - 1));
            }
        }
        self.words.push(Operator(predicate.name().trim_start_matches(['u', 's'])));
        Some(())
    }

    fn address(&mut self, gep: Value) -> Option<()> {
        let Restater { func, cx, .. } = *self.point;
        let (Op::Gep(source), [base, indices @ ..]) = (func[gep].op, func.last_operands(gep)) else {
            return None;
        };
        let width = cx.index_width(func[gep].ty).filter(|&width| Some(width) == self.width(gep))?;
        let (offset, strides) =
            address::offsets(cx, source, indices.iter().map(|&index| func.int(index)), width)?;
        self.push(*base)?;
        for (position, stride) in strides {
            self.push_extended(indices[position], true)?;
            if stride != 1 {
                self.apply("mul", stride);
            }
            self.words.push(Operator("plus"));
        }
        self.offset(offset.signed() as i64);
        Some(())
    }

    /// Pushes a value with the rest of the word set to zero, or to its sign.
    fn push_extended(&mut self, value: Value, signed: bool) -> Option<()> {
        let (width, word) = (self.width(value)?, self.word_width());
        if let Some(constant) = self.point.func.int(value)
            && !self.words.is_empty()
        {
            let extended = if signed { constant.sext(word) } else { constant };
            self.words.extend([Operator("constu"), Number(extended.unsigned() as u64)]);
            return Some(());
        }
        self.push(value)?;
        if signed && width < word {
            self.apply("shl", (word - width).into());
            self.apply("shra", (word - width).into());
        } else {
            self.mask(width);
        }
        Some(())
    }

    fn mask(&mut self, width: u32) {
        let mask = Int::all_ones(width).unsigned() as u64;
        if width < self.word_width()
            && !self.words.ends_with(&[Operator("constu"), Number(mask), Operator("and")])
        {
            self.apply("and", mask);
        }
    }

    fn offset(&mut self, amount: i64) {
        match amount {
            0 => {}
            1.. => self.words.extend([Operator("plus_uconst"), Number(amount.unsigned_abs())]),
            _ => self.apply("minus", amount.unsigned_abs()),
        }
    }

    fn apply(&mut self, operator: &'static str, constant: u64) {
        self.words.extend([Operator("constu"), Number(constant), Operator(operator)]);
    }

    /// That of an integer or a pointer which fits a word.
    fn width(&self, value: Value) -> Option<u32> {
        let ty = self.point.func[value].ty;
        let width = if ty.is_ptr() { self.point.cx.bit_size(ty)?.try_into().ok() } else { ty.int_width() };
        width.filter(|&width| !ty.is_vector() && (1..=self.word_width()).contains(&width))
    }

    fn word_width(&self) -> u32 {
        self.point.cx.layout.pointer(0).width.min(u64::BITS)
    }
}
